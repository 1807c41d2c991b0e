"""Handles the signals that ask the process to stop, for the command line and the terminal UI."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from typing import Literal

StopCause = Literal["ctrl-c", "terminated", "hang-up"]
_CAUSES: dict[str, StopCause] = {"SIGINT": "ctrl-c", "SIGTERM": "terminated", "SIGHUP": "hang-up"}


@contextlib.contextmanager
def on_stop_signals(stop: Callable[[StopCause], None]) -> Iterator[None]:
    """Call `stop` on Ctrl-C, SIGTERM or a hang-up.

    A signal that the parent process ignores, as nohup does a hang-up, stays ignored. Ctrl-C never is.
    """
    terminals = list(filter(os.isatty, (1, 2)))

    def handle(number: int, _frame: object) -> None:
        cause = _CAUSES[signal.Signals(number).name]
        if cause == "hang-up":  # The terminal has gone, and writing to it would fail.
            for descriptor in terminals:
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        stop(cause)

    known = [getattr(signal, name) for name in _CAUSES if hasattr(signal, name)]
    wanted = [number for number in known if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
