"""Ending well when the process is told to, or its terminal goes away."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

from dsh_bench.errors import Exit

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE_SECONDS = 3


@contextlib.contextmanager
def leaving_on_signal(leave: Callable[[], None], wind_down: Callable[[], None]) -> Iterator[None]:
    """On a signal, call `leave` to close the app. `wind_down` returns once the work in hand is stopped and saved."""
    terminals = list(filter(os.isatty, (1, 2)))

    def exit_regardless() -> None:
        """Save and exit by force, since the app may wait for ever on a terminal that has vanished."""
        wind_down()
        time.sleep(_GRACE_SECONDS)
        os._exit(Exit.INTERRUPTED)

    def handle(number: int, _frame: object) -> None:
        if number not in (signal.SIGINT, signal.SIGTERM):
            for descriptor in terminals:
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            threading.Thread(target=exit_regardless, daemon=True).start()
        leave()

    wanted = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
