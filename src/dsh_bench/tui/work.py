"""A run or a confirmation on a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_bench.i18n import _
from dsh_bench.runner.events import Emit, Event
from dsh_bench.tui.progress import Progress

if TYPE_CHECKING:
    from dsh_bench.runner.request import RunRequest
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.run import RunResult


class Work:
    """Runs a job on a thread, and queues its events so that a slow or vanished terminal never holds up an agent.

    Textual's workers are cancelled with the app, while this must outlive it to save its trials.
    """

    def __init__(
        self,
        job: "Callable[[Emit, threading.Event], RunResult | Compared]",
        stop: threading.Event,
        request: "RunRequest | None" = None,
        *,
        compared: "Compared | None" = None,
    ) -> None:
        self.request = request
        """None for a confirmation."""
        self._compared = compared
        self.progress = Progress()
        self.stop = stop
        self.active = True
        self.result: RunResult | Compared | None = None
        self.error: BaseException | None = None
        self._job = job
        self._events: deque[Event] = deque()
        self._thread = threading.Thread(target=self._run, name="bench-work", daemon=True)

    @property
    def status(self) -> str:
        """A few words on how it is going, for the title bar."""
        if not self.active:
            return ""
        if self.stop.is_set():
            return _("stopping…")
        if self.progress.roles or not self.request:
            return _("confirming")
        if not self.progress.runs:
            return _("Starting…")
        return _("running {done}/{planned}", done=self.progress.done, planned=self.progress.planned)

    def start(self) -> None:
        self._thread.start()

    def confirms(self, compared: "Compared") -> bool:
        """Whether it is a confirmation of these two runs, however they were opened."""
        own = self._compared
        return own is not None and _run_ids(own) == _run_ids(compared)

    def take_events(self) -> bool:
        """Take in the queued events. Returns whether anything changed."""
        ended = not self._thread.is_alive()
        waiting = len(self._events)
        for _index in range(waiting):
            self.progress.take(self._events.popleft())
        if ended:
            self.active = False
            self.progress.live.clear()
        return ended or waiting > 0

    def wind_down(self) -> None:
        """Stop the agents, and wait until what is done is saved."""
        if self._thread.is_alive():
            self.stop.set()
            self._thread.join()

    def _run(self) -> None:
        try:
            self.result = self._job(self._events.append, self.stop)
        except BaseException as error:  # The app shows it, or raises it again.
            self.error = error


def _run_ids(compared: "Compared") -> tuple[str, str, str]:
    return compared.comparison.suite_id, compared.baseline.card.run_id, compared.candidate.card.run_id
