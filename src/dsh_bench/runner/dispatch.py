"""Hands trials to an executor in order, and has the next ones made ready while the current ones work."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from dsh_bench.reasons import Reason
from dsh_bench.runner.executor import Executor
from dsh_bench.trial.progress import Ended, Message, TrialProgress
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.thread import Ticket

_TRANSIENT_FAULTS_IN_A_ROW = 3
_WAKE_SECONDS = 0.2


@dataclass(frozen=True)
class Halt:
    """Why trials were left undone."""

    cause: Literal["interrupted", "budget", "fault"]
    reason: Reason


INTERRUPTED = Halt("interrupted", Reason("interrupted"))


@dataclass
class Budget:
    limit_usd: float | None = None
    spent_usd: float = 0.0
    usage_missing: bool = False
    """Something was spent that has no known cost."""

    @property
    def halt(self) -> Halt | None:
        if self.limit_usd is None:
            return None
        if self.spent_usd >= self.limit_usd:
            return Halt("budget", Reason("budget-spent", limit=f"{self.limit_usd:g}"))
        if self.usage_missing:
            return Halt("budget", Reason("budget-uncounted", limit=f"{self.limit_usd:g}"))
        return None


@dataclass(frozen=True)
class Job:
    spec: TrialSpec
    listen: Callable[[TrialProgress | TrialResult], None]


class Dispatch:
    """Schedules trials. They only post messages: all scheduling, and every listener, runs on the caller's thread."""

    def __init__(self, executor: Executor, width: int, stop: threading.Event, budget: Budget) -> None:
        self._executor, self._width, self._stop, self._budget = executor, width, stop, budget
        self._inbox: queue.SimpleQueue[tuple[Job, Message]] = queue.SimpleQueue()
        self._ready: deque[Ticket] = deque()
        self._working = self._open = self._faults_in_a_row = 0
        self._has_news = True
        """Asking for another job may get one."""
        self._halt: Halt | None = None
        self._error: BaseException | None = None

    def run(self, next_job: Callable[[], Job | None], *, ahead: bool) -> Halt | None:
        """Run jobs until there are no more. It returns or raises only once every sandbox is gone.

        With `ahead`, trials are made ready before there is room for them. Without, `next_job` is asked only when
        there is room, so that it can choose by the results so far, and again after each result.
        """
        while True:
            try:
                self._advance(next_job, self._width if ahead else 0)
                if not self._open:
                    break
                # Signal handlers run only while this thread is awake, and a signal that another takes won't wake it.
                self._receive(*self._inbox.get(timeout=_WAKE_SECONDS))
            except queue.Empty:
                continue
            except BaseException as error:  # A listener failed, or Ctrl-C reached a caller that does not handle it.
                self._fail(error)
        if self._error:
            raise self._error
        return INTERRUPTED if self._stop.is_set() else self._halt

    def _advance(self, next_job: Callable[[], Job | None], ahead: int) -> None:
        while True:
            if self._ready:
                self._halt = self._halt or self._budget.halt
            if self._halt or self._stop.is_set():
                while self._ready:
                    self._ready.popleft().cancel()
                return
            if self._ready and self._working < self._width:
                self._working += 1
                self._ready.popleft().start()
            elif self._has_news and self._working + len(self._ready) < self._width + ahead:
                job = next_job()
                self._has_news = job is not None
                if job and self._budget.halt:
                    self._halt = self._budget.halt
                elif job:
                    self._submit(job)
            else:
                return

    def _submit(self, job: Job) -> None:
        self._ready.append(self._executor.submit(job.spec, lambda message: self._inbox.put((job, message))))
        self._open += 1

    def _receive(self, job: Job, message: Message) -> None:
        if isinstance(message, Ended):
            self._open -= 1
            if message.error:
                self._fail(message.error)
            return
        if isinstance(message, TrialResult):
            self._count(message)
        job.listen(message)

    def _count(self, result: TrialResult) -> None:
        self._working, self._has_news = self._working - 1, True
        self._budget.spent_usd += result.trial.spent_usd
        self._budget.usage_missing |= result.trial.usage_missing or result.judge_usage_missing
        scope = result.fault.scope if result.fault else None
        self._faults_in_a_row = self._faults_in_a_row + 1 if scope == "transient" else 0
        if scope == "run" or self._faults_in_a_row >= _TRANSIENT_FAULTS_IN_A_ROW:
            self._halt = self._halt or Halt("fault", result.trial.reason)

    def _fail(self, error: BaseException) -> None:
        self._error = self._error or error
        self._stop.set()
