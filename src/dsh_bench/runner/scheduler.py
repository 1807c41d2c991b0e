"""Running trials in order, with the next ones made ready while the current ones work."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from dsh_bench.agents.base import Fault
from dsh_bench.errors import Interrupted
from dsh_bench.results.scorecard import Trial
from dsh_bench.runner.events import Emit
from dsh_bench.runner.trial import Job, Turn, run_trial

INTERRUPTED = "interrupted"
_PASSING_FAULTS_IN_A_ROW = 3
_WAKE_SECONDS = 0.2


@dataclass
class Budget:
    limit_usd: float | None = None
    spent_usd: float = 0.0

    @property
    def exhausted(self) -> str | None:
        if self.limit_usd is None or self.spent_usd < self.limit_usd:
            return None
        return f"the budget of ${self.limit_usd:g} is spent"


@dataclass
class _Ticket:
    called: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False

    def wait(self) -> None:
        self.called.wait()
        if self.cancelled:
            raise Interrupted


class Scheduler:
    """Each trial has a thread of its own, which the kernel ties to the processes that it starts.

    Those threads only post to `_inbox`. All scheduling, and every event, happens on the caller's thread.
    """

    def __init__(self, width: int, emit: Emit, stop: threading.Event, budget: Budget) -> None:
        self._width, self._emit, self._stop, self._budget = width, emit, stop, budget
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._ready: deque[_Ticket] = deque()
        self._working = self._threads = self._faults_in_a_row = 0
        self._halt: str | None = None
        self._error: BaseException | None = None

    def run(self, jobs: Iterable[Job]) -> str | None:
        """Returns why it stopped early, if it did. It returns or raises only once every sandbox is gone."""
        pending = deque(jobs)
        while True:
            try:
                self._advance(pending)
                if not self._threads:
                    break
                self._next_message()()
            except BaseException as error:  # A subscriber failed, or Ctrl-C reached a caller that does not handle it.
                self._fail(error)
        if self._error:
            raise self._error
        return INTERRUPTED if self._stop.is_set() else self._halt

    def _next_message(self) -> Callable[[], None]:
        """Signal handlers run only while this thread is awake, and a signal that another thread takes won't wake it."""
        try:
            return self._inbox.get(timeout=_WAKE_SECONDS)
        except queue.Empty:
            return lambda: None

    def _advance(self, pending: deque[Job]) -> None:
        if pending or self._ready:
            self._halt = self._halt or self._budget.exhausted
        if self._halt or self._stop.is_set():
            pending.clear()
            while self._ready:
                ticket = self._ready.popleft()
                ticket.cancelled = True
                ticket.called.set()
        while True:
            if self._ready and self._working < self._width:
                self._working += 1
                self._ready.popleft().called.set()
            elif pending and len(self._ready) < self._width:
                self._start(pending.popleft())
            else:
                return

    def _start(self, job: Job) -> None:
        ticket = _Ticket()
        turn = Turn(
            wait=ticket.wait,
            end=lambda trial, fault: self._inbox.put(lambda: self._ended(job, trial, fault)),
            emit=lambda event: self._inbox.put(lambda: self._emit(event)),
        )

        def work() -> None:
            try:
                job.lane.confinement.fence_thread()
                run_trial(job, turn)
            except Interrupted:
                pass
            except BaseException as error:
                self._inbox.put(partial(self._fail, error))
            finally:
                self._inbox.put(self._thread_ended)

        threading.Thread(target=work, name=f"trial-{job.case.id}", daemon=True).start()
        self._threads += 1
        self._ready.append(ticket)

    def _ended(self, job: Job, trial: Trial, fault: Fault | None) -> None:
        self._working -= 1
        self._budget.spent_usd += trial.spent_usd - (job.earlier.spent_usd if job.earlier else 0)
        self._faults_in_a_row = self._faults_in_a_row + 1 if fault and fault.scope == "passing" else 0
        if fault and (fault.scope == "run" or self._faults_in_a_row >= _PASSING_FAULTS_IN_A_ROW):
            self._halt = self._halt or trial.reason

    def _fail(self, error: BaseException) -> None:
        self._error = self._error or error
        self._stop.set()

    def _thread_ended(self) -> None:
        self._threads -= 1
