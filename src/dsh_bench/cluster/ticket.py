"""One trial on a cluster, as the client follows it. However often Dask runs it, it has one result."""

import threading
from collections.abc import Callable
from dataclasses import replace

from dsh_bench.agents.base import Fault
from dsh_bench.agents.retrying import Pause
from dsh_bench.cluster.messages import Report
from dsh_bench.reasons import Reason
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.trial.progress import Activity, Ended, Graded, Message, Retried
from dsh_bench.trial.spec import TrialResult


class ClusterTicket:
    def __init__(self, number: int, post: Callable[[Message], None], send: Callable[["ClusterTicket"], None]) -> None:
        self._number, self._post, self._send = number, post, send
        self._attempts: list[str] = []
        self._worker = ""
        self._spent_usd = self._spending_usd = 0.0
        """What the attempt in hand has been seen to cost: in its own retries, and since."""
        self._lost: list[Retry] = []
        self._graded: TrialResult | None = None
        self._posting = threading.RLock()
        self.has_ended = False

    def start(self) -> None:
        self._send(self)

    def cancel(self) -> None:
        self.end()

    @property
    def has_begun(self) -> bool:
        return bool(self._attempts)

    def report(self, report: Report) -> None:
        with self._posting:
            if self.has_ended or report.attempt in self._attempts[:-1]:
                return
            if report.attempt not in self._attempts:
                self._lose_attempt()
                self._attempts.append(report.attempt)
                self._worker = report.worker
            if isinstance(report.progress, Activity):
                self._spending_usd = report.progress.cost_usd or 0.0
            elif isinstance(report.progress, Retried):
                self._spent_usd, self._spending_usd = self._spent_usd + self._spending_usd, 0.0
            elif isinstance(report.progress, Graded):
                self._graded = report.progress.result
            self._post(report.progress)

    def tell(self, reason: Reason) -> None:
        """Why it is held up."""
        with self._posting:
            if not self.has_ended:
                self._post(Retried(reason, Pause(0)))

    def finish(self, result: TrialResult) -> None:
        """What the lost attempts spent counts too."""
        with self._posting:
            if not self.has_ended:
                retries = [*self._lost, *result.trial.retries]
                self._post(replace(result, trial=result.trial.model_copy(update={"retries": retries})))
            self.end()

    def fail(self, fault: Fault) -> None:
        """As an error, which a resume tries again. One that had been graded loses only its review."""
        with self._posting:
            if self._graded:
                self.finish(self._graded)
                return
            cost_usd = self._spent_usd + self._spending_usd
            trial = Trial(number=self._number, outcome="error", reason=fault.reason, started_at=now())
            self.finish(TrialResult(trial.model_copy(update={"cost_usd": cost_usd or None}), fault=fault))

    def end(self, error: BaseException | None = None) -> None:
        with self._posting:
            if not self.has_ended:
                self.has_ended = True
                self._post(Ended(error))

    def _lose_attempt(self) -> None:
        if self._attempts:
            reason = Reason("worker-lost", name=self._worker)
            self._lost.append(Retry(reason=reason, cost_usd=self._spent_usd + self._spending_usd or None))
            self._spent_usd = self._spending_usd = 0.0
            self._graded = None
            self.tell(reason)
