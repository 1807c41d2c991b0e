"""Sets up a command's process: its project, and its answer to Ctrl-C."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import replace

from dsh_bench.errors import Exit
from dsh_bench.i18n import set_language
from dsh_bench.sandbox.scratch import kill_open_scratch_folders
from dsh_bench.settings.project import Project
from dsh_bench.signals import StopCause, on_stop_signals


def open_project(start: str = ".", cluster: str | None = None) -> Project:
    """Open the project around `start`, and switch to the language that it sets."""
    project = Project.open(start)
    if project.settings.language:
        set_language(project.settings.language)
    return replace(project, cluster=cluster)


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
