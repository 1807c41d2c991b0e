"""One trial's private folders, and the only place that starts processes in them."""

import contextlib
import errno
import logging
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from dsh_bench.files.overlay import Overlay
from dsh_bench.files.tree import Tree, remove
from dsh_bench.files.workspace import Workspace
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.output import Finished, collect
from dsh_bench.sandbox.scratch import kept_folder
from dsh_bench.sandbox.strays import MARKER, end_trial_processes

log = logging.getLogger(__name__)

_GIT_IDENTITY = b"[user]\n\tname = dsh-bench\n\temail = dsh-bench@localhost\n"


class Sandbox:
    """Processes can write to the workspace, `HOME`, `TMPDIR` and `DSH_HOME`, but not to the folder around them,
    where a file could change how the workspace is graded without counting as a change."""

    def __init__(self, confinement: Confinement, fixture: Tree | None) -> None:
        self.confinement = confinement
        self.stop = confinement.scratch.stop
        self.folder = str(confinement.scratch.new_folder())
        self.home, self.tmp, self.dsh_home = (os.path.join(self.folder, name) for name in ("home", "tmp", "dsh"))
        self._children: list[subprocess.Popen[Any]] = []
        self._ruleset: int | None = None
        self._exit_steps: list[Callable[[], None]] = []
        for folder in (self.home, self.tmp, self.dsh_home):
            os.mkdir(folder, 0o700)
        self._write_git_identity()
        self.workspace = Workspace(os.path.join(self.folder, "workspace"), fixture)
        self.overlay = Overlay(self.workspace.root, os.path.join(self.folder, "aside"))
        if confinement.policy:
            writable = (self.workspace.root, self.home, self.tmp, self.dsh_home)
            self._ruleset = confinement.policy.ruleset([self.folder], writable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        self.close()
        self.delete()

    def close(self) -> None:
        self.end_processes()
        while self._exit_steps:
            self._exit_steps.pop()()
        if self._ruleset is not None:
            os.close(self._ruleset)
            self._ruleset = None

    def delete(self) -> None:
        with contextlib.suppress(OSError):  # What is left goes with the scratch folder.
            remove(self.folder)

    def on_exit(self, step: Callable[[], None]) -> None:
        """Call this when the trial is over and its processes are dead."""
        self._exit_steps.append(step)

    def spawn(self, command: str | Sequence[str], env: Mapping[str, str], **options: Any) -> subprocess.Popen[Any]:
        """Start a confined process in a session of its own. A string goes to the shell."""
        cwd = options.setdefault("cwd", self.workspace.root)
        folders = dict.fromkeys(("HOME", "USERPROFILE"), self.home) | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self.tmp)
        start = partial(
            subprocess.Popen,
            command,
            shell=isinstance(command, str),
            env={**self.confinement.environment, **folders, "DSH_HOME": self.dsh_home, **env}
            | {"PWD": cwd, MARKER: self.folder},
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        log.debug("starting %s in %s, with %s besides the inherited variables", command, cwd, sorted(env))
        if self._ruleset is None:
            process = start()
        else:
            from dsh_bench.sandbox.landlock import call_confined

            process = call_confined(self._ruleset, start)
        self._children.append(process)
        return process

    def run(
        self, command: str | Sequence[str], timeout_s: float, env: Mapping[str, str] = {}, stdin: str | None = None
    ) -> Finished:
        """Run a command. When this returns, it and all that it started are dead."""
        with contextlib.ExitStack() as stack:
            source: IO[bytes] | int = subprocess.DEVNULL
            if stdin is not None:  # From a file, so that a process that never reads it blocks nothing.
                path = Path(self.folder, "stdin")
                path.write_bytes(stdin.encode())
                source = stack.enter_context(path.open("rb", buffering=0))
            process = stack.enter_context(self.spawn(command, env, stdin=source, bufsize=0))
            stack.callback(self.end_processes)
            return collect(process, timeout_s, self.stop)

    def end_processes(self) -> None:
        if not self._children:
            return
        end_trial_processes(self.folder, [child.pid for child in self._children])
        while self._children:
            child = self._children.pop()
            child.kill()
            child.wait()

    def settle(self) -> None:
        """End the agent's part: kill its processes, record its changes, and wipe all that it left elsewhere.

        Commands then find no credentials, and no start-up file in the home that could change their result.
        """
        self.end_processes()
        disk = shutil.disk_usage(self.folder)
        if disk.total and not disk.free:  # The agent could not write, so its work would be misjudged.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.confinement.scratch.root))
        self.workspace.record_changes()
        for folder in (self.home, self.tmp, self.dsh_home):
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove(folder)
                os.mkdir(folder)
            os.chmod(folder, 0o700)
            for name in os.listdir(folder):
                remove(os.path.join(folder, name))
        self._write_git_identity()

    def keep_workspace(self, run_id: str, suite_id: str, name: str) -> str:
        """Move the workspace to where it outlives the run."""
        kept = kept_folder(self.confinement.scratch.root, run_id) / suite_id
        for folder in (kept.parent, kept):
            folder.mkdir(mode=0o700, exist_ok=True)
        remove(str(kept / name))
        os.rename(self.workspace.root, kept / name)
        return str(kept / name)

    def _write_git_identity(self) -> None:
        with open(os.path.join(self.home, ".gitconfig"), "wb", buffering=0) as file:
            file.write(_GIT_IDENTITY)
