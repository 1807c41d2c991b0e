"""Makes one trial's private folders, and is the only place that starts processes in them."""

import contextlib
import errno
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from dsh_bench.files.overlay import Overlay
from dsh_bench.files.tree import Tree
from dsh_bench.files.workspace import Workspace
from dsh_bench.files.writer import empty, remove
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.home import populate_home, restore_start_up_files, start_up_files
from dsh_bench.sandbox.output import Finished, collect
from dsh_bench.sandbox.processes import MARKER, end_trial_processes
from dsh_bench.sandbox.scratch import kept_folder
from dsh_bench.sandbox.trial_tmp import TrialTmp
from dsh_bench.sandbox.visibility import TMP

log = logging.getLogger(__name__)

_LONGEST_TMPDIR = 56  # Programs make sockets below it, whose whole path must fit in 104 bytes.
_OWN_FOLDERS = ("workspace", "home", "tmp", "dsh")


class Sandbox:
    """One trial's folders and processes.

    Processes can write to the workspace, `HOME`, `TMPDIR` and `DSH_HOME`, but not to the folder around them, where a
    file could change how the workspace is graded without counting as a change.
    """

    def __init__(
        self, confinement: Confinement, fixture: Tree | None, readable: Sequence[Path] = (), folder: Path | None = None
    ) -> None:
        """Make the folders, in `folder` or else in the run's scratch folder. Processes may read `readable` too."""
        self.confinement = confinement
        self.environment = dict(confinement.environment)
        self.stop = confinement.scratch.stop
        self.folder = str(folder or confinement.scratch.new_folder())
        self.home, self.tmp, self.dsh_home = (os.path.join(self.folder, name) for name in ("home", "tmp", "dsh"))
        self._children: list[subprocess.Popen[Any]] = []
        self._ruleset: int | None = None
        self._exit_steps: list[Callable[[], None]] = []
        self.paused_s = 0.0
        """Time that is not the agent's: the machine stood still, or the bench waited in vain."""
        self._private_folder = f"{self.folder}-own"
        """For what the trial must not reach by its path."""
        self._stdin = Path(self._private_folder, "stdin")
        for own in (self.home, self.tmp, self.dsh_home, self._private_folder):
            os.mkdir(own, 0o700)
        populate_home(self.home)
        self.workspace = Workspace(os.path.join(self.folder, "workspace"), fixture)
        self.overlay = Overlay(self.workspace.root, os.path.join(self._private_folder, "aside"))
        writable = [self.workspace.root, self.home, self.tmp, self.dsh_home]
        self.slash_tmp = TrialTmp(confinement, os.path.join(self._private_folder, "tmp"), self.folder, readable)
        if self.slash_tmp.namespace:
            writable.append(self.slash_tmp.folder)
            os.chmod(self.folder, 0o500)  # Below that /tmp, Landlock would let it be written.
        self._tmpdir = self._short_tmpdir()
        self._start_up_files = start_up_files(self.home)
        self._stdin.touch()
        if confinement.policy:
            self._ruleset = confinement.policy.ruleset([self.folder, str(self._stdin), *map(str, readable)], writable)

    def _short_tmpdir(self) -> str:
        """Return the trial's temp folder, through a link in /tmp if its own path is too long."""
        if len(os.fsencode(self.tmp)) <= _LONGEST_TMPDIR or os.name == "nt":
            return self.tmp
        name = f"dsh-bench-{os.urandom(6).hex()}"
        link = Path(self.slash_tmp.folder, name)
        try:
            link.symlink_to(self.tmp)
        except OSError:
            return self.tmp
        self.on_exit(partial(remove, str(link)))
        return f"{TMP / name}/"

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
        self.slash_tmp.close()

    def delete(self) -> None:
        with contextlib.suppress(OSError):  # What is left goes with the scratch folder.
            os.chmod(self.folder, 0o700)
            remove(self.folder)
            remove(self._private_folder)

    def new_private_folder(self) -> str:
        """Make a folder that the trial's processes cannot reach."""
        return tempfile.mkdtemp(dir=self._private_folder)

    def on_exit(self, step: Callable[[], None]) -> None:
        """Register a step to run when the trial is over and its processes are dead."""
        self._exit_steps.append(step)

    def spawn(self, command: str | Sequence[str], env: Mapping[str, str], **options: Any) -> subprocess.Popen[Any]:
        """Start a confined process in a session of its own. A string goes to the shell."""
        cwd = options.setdefault("cwd", self.workspace.root)
        folders = dict.fromkeys(("HOME", "USERPROFILE"), self.home) | dict.fromkeys(
            ("TMPDIR", "TMP", "TEMP"), self._tmpdir
        )
        variables = {**self.environment, **folders, "DSH_HOME": self.dsh_home, **env, "PWD": cwd, MARKER: self.folder}
        if env.get("PYTHONPATH") and (own := self.environment.get("PYTHONPATH")) and own not in env["PYTHONPATH"]:
            variables["PYTHONPATH"] += os.pathsep + own  # An agent's own modules come before the workspace's.
        options.setdefault("stderr", subprocess.PIPE)
        start = partial(
            subprocess.Popen,
            command,
            shell=isinstance(command, str),
            env=variables,
            start_new_session=True,
            stdout=subprocess.PIPE,
            **options,
        )
        log.debug("starting %s in %s, with %s besides the inherited variables", command, cwd, sorted(env))
        if self._ruleset is None:
            process = start()
        else:
            from dsh_bench.sandbox.landlock import start_confined  # Linux only.

            process = start_confined(self._ruleset, self.slash_tmp.namespace, cwd, start)
        self._children.append(process)
        return process

    def run(
        self,
        command: str | Sequence[str],
        timeout_s: float,
        env: Mapping[str, str] = {},
        stdin: str | None = None,
        *,
        merge_stderr: bool = False,
    ) -> Finished:
        """Run a command. When this returns, it and all that it started are dead.

        With `merge_stderr`, stderr goes to stdout, of which far more is kept.
        """
        errors = subprocess.STDOUT if merge_stderr else subprocess.PIPE
        with contextlib.ExitStack() as stack:
            source: IO[bytes] | int = subprocess.DEVNULL
            if stdin is not None:  # From a file, so that a process that never reads it blocks nothing.
                with self._stdin.open("r+b") as file:  # ext4 sends a file to the disk at once if it was emptied.
                    file.write(stdin.encode())
                    file.truncate()
                source = stack.enter_context(self._stdin.open("rb", buffering=0))
            process = stack.enter_context(self.spawn(command, env, stdin=source, stderr=errors, bufsize=0))
            stack.callback(self.end_processes)
            finished = collect(process, timeout_s, self.stop)
        self.paused_s += finished.paused_s
        self.slash_tmp.notice_refusals(finished.stderr.text, finished.stdout.text)
        return finished

    def end_processes(self) -> None:
        if not self._children:
            return
        end_trial_processes(self.folder, [child.pid for child in self._children])
        while self._children:
            child = self._children.pop()
            child.kill()
            child.wait()

    def accept_setup(self) -> None:
        """Count what is here now as what the agent starts from."""
        self.workspace.accept_setup()
        self._start_up_files = start_up_files(self.home)

    def end_agent_phase(self) -> None:
        """End the agent's part: kill its processes, record its changes, and wipe its `DSH_HOME`.

        Commands then find no credentials, and no start-up file of the agent's that could change their result.
        """
        self.end_processes()
        self.require_disk_space()
        os.chmod(self.folder, 0o700)
        self.workspace.record_changes()
        for folder in (self.home, self.tmp, self.dsh_home):
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove(folder)
                os.mkdir(folder)
            os.chmod(folder, 0o700)
        empty(self.dsh_home)
        empty(self.folder, but=_OWN_FOLDERS)
        self.slash_tmp.remove_configuration()
        if self.slash_tmp.namespace:
            os.chmod(self.folder, 0o500)
        try:
            restore_start_up_files(self.home, self._start_up_files)
        except PermissionError:  # The agent has locked a folder on the way.
            empty(self.home)
            restore_start_up_files(self.home, self._start_up_files)

    def require_disk_space(self, least_bytes: int = 1) -> None:
        """Raise `OSError` if the disk is full, since work would then be misjudged."""
        disk = shutil.disk_usage(self.folder)
        if disk.total and disk.free < least_bytes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.confinement.scratch.root))

    def keep_workspace(self, run_id: str, suite_id: str, name: str) -> str:
        """Move the workspace to where it outlives the run."""
        kept = kept_folder(self.confinement.scratch.root, run_id) / suite_id
        for folder in (kept.parent, kept):
            folder.mkdir(mode=0o700, exist_ok=True)
        remove(str(kept / name))
        os.chmod(self.folder, 0o700)
        os.rename(self.workspace.root, kept / name)
        return str(kept / name)
