"""A run, a confirmation or `why` on a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_bench.i18n import _
from dsh_bench.runner.events import Emit, Event
from dsh_bench.tui.progress import Progress

if TYPE_CHECKING:
    from dsh_bench.compare.explanation import Explanation
    from dsh_bench.runner.request import RunRequest
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.run import RunResult


class Work:
    """Runs a job on a thread, and queues its events so that a slow or vanished terminal never holds up an agent.

    Textual's workers are cancelled with the app, while this must outlive it to save its trials.
    """

    def __init__(
        self,
        job: "Callable[[Emit, threading.Event], RunResult | Compared | Explanation]",
        stop: threading.Event,
        request: "RunRequest | None" = None,
        *,
        compared: "Compared | None" = None,
        explains: str | None = None,
    ) -> None:
        self.request = request
        """None for a confirmation, and for `why`."""
        self._compared = compared
        self.progress = Progress(explains=explains)
        self.stop = stop
        self.active = True
        self.result: RunResult | Compared | Explanation | None = None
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
        if self.progress.explains:
            return _("finding out why")
        if self.progress.roles or not self.request:
            return _("confirming")
        if not self.progress.runs:
            return _("Starting…")
        return _("running {done}/{planned}", done=self.progress.done, planned=self.progress.planned)

    @property
    def compared(self) -> "Compared | None":
        """The comparison that it works on now, as that stood before any rerun."""
        return next(reversed(self._comparisons()), None)

    def start(self) -> None:
        self._thread.start()

    def works_on(self, compared: "Compared") -> bool:
        """Whether it confirms or explains a comparison of these two runs, however they were opened."""
        return run_ids(compared) in map(run_ids, self._comparisons())

    def settled(self, compared: "Compared") -> "Compared | None":
        """What it has made of that comparison, once it has ended."""
        from dsh_bench.workflows.compare import Compared
        from dsh_bench.workflows.run import RunResult

        made = self.result.comparisons if isinstance(self.result, RunResult) else [self.result]
        return next((each for each in made if isinstance(each, Compared) and run_ids(each) == run_ids(compared)), None)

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

    def _comparisons(self) -> "list[Compared]":
        from dsh_bench.workflows.compare import Compared

        if self._compared:
            return [self._compared]
        return [Compared(gate.comparison, gate.baseline, gate.candidate, gate.gate_on) for gate in self.progress.gates]

    def _run(self) -> None:
        try:
            self.result = self._job(self._events.append, self.stop)
        except BaseException as error:  # The app shows it, or raises it again.
            self.error = error


def run_ids(compared: "Compared") -> tuple[str, str, str]:
    return compared.comparison.suite_id, compared.baseline.card.run_id, compared.candidate.card.run_id
