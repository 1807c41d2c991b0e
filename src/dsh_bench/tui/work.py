"""Runs a run, a confirmation or `why` on a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable

from dsh_bench.compare.explanation import Explanation
from dsh_bench.i18n import _
from dsh_bench.runner.events import Emit, Event
from dsh_bench.runner.progress import Progress
from dsh_bench.runner.request import RunRequest
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.run import RunResult


class Work:
    """Runs a job on a thread, and queues its events so that a slow or vanished terminal never holds up an agent.

    Textual's workers are cancelled with the app, while this must outlive it to save its trials.
    """

    def __init__(
        self,
        job: Callable[[Emit, threading.Event], RunResult | Compared | Explanation],
        stop: threading.Event,
        request: RunRequest | None = None,
        *,
        compared: Compared | None = None,
        why_case: str | None = None,
    ) -> None:
        self.request = request
        """None for a confirmation, and for `why`."""
        self._compared = compared
        self.why_case = why_case
        """The case that `why` looks into."""
        self.progress = Progress()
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
        if self.why_case:
            return _("finding out why")
        if self.progress.has_reruns or not self.request:
            return _("confirming")
        if not self.progress.runs:
            return _("Starting…")
        return _("running {done}/{planned}", done=self.progress.done, planned=self.progress.planned)

    @property
    def rerun_sentence(self) -> str:
        count = self.progress.reruns_done
        if self.why_case:
            return _("Finding out why {case} got worse. Trials done: {count}.", case=self.why_case, count=count)
        return _("Confirming. Reruns done: {count}.", count=count)

    @property
    def compared(self) -> Compared | None:
        """The comparison that it works on now, as that stood before any rerun."""
        return next(reversed(self._comparisons()), None)

    def start(self) -> None:
        self._thread.start()

    def works_on(self, compared: Compared) -> bool:
        """Return whether it confirms or explains a comparison of these two runs, however they were opened."""
        return run_ids(compared) in map(run_ids, self._comparisons())

    def final_comparison(self, compared: Compared) -> Compared | None:
        """Return the comparison of the same two runs that the work ended with."""
        made = self.result.comparisons if isinstance(self.result, RunResult) else [self.result]
        return next((each for each in made if isinstance(each, Compared) and run_ids(each) == run_ids(compared)), None)

    def process_events(self) -> bool:
        """Pass the queued events to `progress`. Return whether anything changed."""
        ended = not self._thread.is_alive()
        waiting = len(self._events)
        for _index in range(waiting):
            self.progress.update(self._events.popleft())
        if ended:
            self.active = False
            self.progress.drop_live_trials()
        return ended or waiting > 0

    def stop_and_wait(self) -> None:
        """Stop the agents, and wait until what is done is saved."""
        if self._thread.is_alive():
            self.stop.set()
            self._thread.join()

    def _comparisons(self) -> list[Compared]:
        if self._compared:
            return [self._compared]
        return [Compared(gate.comparison, gate.baseline, gate.candidate, gate.gate_on) for gate in self.progress.gates]

    def _run(self) -> None:
        try:
            self.result = self._job(self._events.append, self.stop)
        except BaseException as error:  # The app shows it, or raises it again.
            self.error = error


def run_ids(compared: Compared) -> tuple[str, str, str]:
    return compared.comparison.suite_id, compared.baseline.card.run_id, compared.candidate.card.run_id
