"""Manages the private folder that holds one run's sandboxes, and cleans up after runs that were killed."""

import contextlib
import itertools
import os
import re
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import psutil
from filelock import FileLock, Timeout

from dsh_bench.errors import refuse
from dsh_bench.files.writer import remove
from dsh_bench.i18n import _
from dsh_bench.sandbox.processes import end_processes_under
from dsh_bench.sandbox.visibility import TMP, git_folders

_NAME = re.compile(r"dsh-bench-run-(\d+)-\w+")
_open_scratch_folders: set[Path] = set()
_cleaned_roots: set[Path] = set()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("dsh-bench")


def kept_folder(root: Path, run_id: str) -> Path:
    """Return the folder in which `--keep` puts a run's workspaces."""
    return root / f"dsh-bench-kept-{run_id}"


def sandbox_root(configured: Path | None, project: Path) -> Path:
    """Choose a folder outside the project and any repository, whose instructions and history would reach the agent."""
    choices = [configured] if configured else [Path(tempfile.gettempdir()), Path("/var/tmp"), cache_folder()]
    if not configured and _shares_tmp():
        choices.sort(key=lambda choice: choice.resolve().is_relative_to(TMP))
    for root in (choice.resolve() for choice in choices):
        inside_project = root.is_relative_to(project) and project != Path(project.anchor)
        if not inside_project and not git_folders(root) and _can_hold_sandboxes(root):
            return root
    raise refuse(
        f"sandboxRoot {choices[0]}",
        _("sandboxes must lie outside the project and outside any git repository, where programs can be run"),
        _("set sandboxRoot in bench.yaml to another folder, or remove it"),
    )


def _shares_tmp() -> bool:
    """Tell whether confined trials get the real /tmp, in which they would see each other's sandboxes."""
    if sys.platform != "linux":
        return False
    from dsh_bench.sandbox import landlock, private_tmp  # Linux only.

    return landlock.abi_version() > 0 and not private_tmp.is_possible()


def enter_user_namespace(root: Path) -> None:
    """Enter a user namespace if mounting needs one.

    The processes of killed runs are ended first, since from inside they cannot be told from any others.
    """
    if sys.platform != "linux":
        return
    from dsh_bench.sandbox import landlock, private_tmp  # Linux only.

    if landlock.abi_version() and root.is_dir():
        _clear_dead_scratch_folders(root)
        if private_tmp.enter_user_namespace():
            _cleaned_roots.add(root)


def _can_hold_sandboxes(root: Path) -> bool:
    present = next(folder for folder in (root, *root.parents) if folder.exists())
    if root == Path("/var/tmp").resolve() and not os.access(root, os.W_OK):
        return False
    return sys.platform != "linux" or not os.statvfs(present).f_flag & os.ST_NOEXEC


class Scratch:
    """A run's scratch folder. It is locked while the run lives, so one that can be locked belongs to a dead run."""

    def __init__(self, root: Path, stop: threading.Event) -> None:
        self.stop = stop
        """Once set, every wait in its sandboxes ends with `Interrupted`."""
        root.mkdir(parents=True, exist_ok=True)
        if root not in _cleaned_roots:
            _clear_dead_scratch_folders(root)
        self.root = root
        self.path = Path(tempfile.mkdtemp(prefix=f"dsh-bench-run-{os.getpid()}-", dir=root))
        self._lock = FileLock(self.path / "lock", thread_local=False)
        self._lock.acquire()
        self._numbers = itertools.count(1)
        self.package_json = self.path / "package.json"
        """Node looks for this file in every folder above a script. Ours ends the search."""
        self.package_json.write_text("{}\n")
        _open_scratch_folders.add(self.path)
        self.unconfined = ThreadPoolExecutor(1, "unconfined")
        """A trial's thread cannot mount, nor can one that it starts. So this one is started now."""
        self.unconfined.submit(int).result()

    def new_folder(self) -> Path:
        folder = self.path / str(next(self._numbers))
        folder.mkdir()
        return folder

    def close(self) -> None:
        _open_scratch_folders.discard(self.path)
        self.unconfined.shutdown()
        self._lock.release()
        with contextlib.suppress(OSError):  # What is left is cleared by the next run.
            remove(str(self.path))


def kill_open_scratch_folders() -> None:
    """End this process's agents and delete their copied credentials, just before exiting at once."""
    for path in list(_open_scratch_folders):
        end_processes_under(str(path))
        for copy in path.glob("*/dsh/.credentials.yaml"):
            copy.unlink(missing_ok=True)


def _clear_dead_scratch_folders(root: Path) -> None:
    for name in os.listdir(root):
        if not (match := _NAME.fullmatch(name)):
            continue
        path = root / name
        with contextlib.suppress(OSError, Timeout):
            if path.is_symlink() or (hasattr(os, "getuid") and path.stat().st_uid != os.getuid()):
                continue
            if not (path / "package.json").exists() and psutil.pid_exists(int(match[1])):
                continue  # It is about to take its lock.
            with FileLock(path / "lock", timeout=0):
                end_processes_under(str(path))
            remove(str(path))
