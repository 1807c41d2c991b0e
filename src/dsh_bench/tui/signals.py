"""Ending well when the process is told to, or its terminal goes away."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

from dsh_bench.errors import Exit
from dsh_bench.signals import StopCause, on_stop_signals

_GRACE_SECONDS = 3


@contextlib.contextmanager
def leaving_on_signal(leave: Callable[[], None], wind_down: Callable[[], None]) -> Iterator[None]:
    """On a signal, call `leave` to close the app. `wind_down` returns once the work in hand is stopped and saved."""

    def exit_regardless() -> None:
        """Save and exit by force, since the app may wait for ever on a terminal that has vanished."""
        wind_down()
        time.sleep(_GRACE_SECONDS)
        os._exit(Exit.INTERRUPTED)

    def stopping(cause: StopCause) -> None:
        if cause == "hang-up":
            threading.Thread(target=exit_regardless, daemon=True).start()
        leave()

    with on_stop_signals(stopping):
        yield
