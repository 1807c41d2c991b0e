"""Sets up a command's process: its project, its user namespace and its answer to Ctrl-C."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import replace

from dsh_bench.errors import Exit
from dsh_bench.files.git import is_partial
from dsh_bench.i18n import set_language
from dsh_bench.sandbox.scratch import enter_user_namespace, kill_open_scratch_folders
from dsh_bench.sandbox.visibility import git_folders
from dsh_bench.settings.project import Project
from dsh_bench.signals import StopCause, on_stop_signals
from dsh_bench.trial.prepare.store import has_unfinished_prepare


def open_project(start: str = ".", cluster: str | None = None) -> Project:
    """Open the project around `start`, and switch to the language that it sets."""
    project = Project.open(start)
    if project.settings.language:
        set_language(project.settings.language)
    return replace(project, cluster=cluster)


def enter_shared_namespace(project: Project) -> None:
    """Enter one user namespace for all trials, which makes their mounts cheap and confines them just the same.

    The command must own its process, and have started no thread yet.

    Two things work only outside a user namespace, so a command that may need one stays there: ending a `prepare`
    line that another bench left running, and fetching with ssh, which refuses system files that do not seem root's.
    """
    if project.cluster:  # Its trials run elsewhere.
        return
    if not has_unfinished_prepare() and not any(map(is_partial, git_folders(project.root))):
        enter_user_namespace(project.sandbox_root)


@contextlib.contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Yield an event that the first Ctrl-C sets, so that the run stops and saves. The second kills at once."""
    stop = threading.Event()

    def handle(cause: StopCause) -> None:
        if stop.is_set() and cause == "ctrl-c":
            kill_open_scratch_folders()
            os._exit(Exit.INTERRUPTED)
        stop.set()

    with on_stop_signals(handle):
        yield stop
