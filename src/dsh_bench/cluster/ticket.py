"""Follows one trial on a cluster. However often Dask runs it, it has one result."""

import os
from collections.abc import Callable
from dataclasses import replace

from dsh_bench.agents.base import Fault
from dsh_bench.agents.retrying import Pause
from dsh_bench.cluster.messages import Report
from dsh_bench.reasons import Reason
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.trial.outcome import Facts, with_outcome
from dsh_bench.trial.progress import Activity, Ended, Graded, Message, Retried
from dsh_bench.trial.spec import TrialResult


class ClusterTicket:
    """Turns the reports of a trial's attempts into its messages. Once started, it is used only on the event loop."""

    def __init__(self, number: int, post: Callable[[Message], None], send: Callable[["ClusterTicket"], object]) -> None:
        self.id = os.urandom(8).hex()
        self._number, self._post, self._send = number, post, send
        self._attempts: list[str] = []
        self._worker = ""
        self._spent_usd = self._spending_usd = 0.0
        """What the current attempt has been seen to cost: in its own retries, and since."""
        self._lost: list[Retry] = []
        self._graded: TrialResult | None = None
        self._has_ended = False

    def start(self) -> None:
        self._send(self)

    def cancel(self) -> None:
        self.end()

    @property
    def has_begun(self) -> bool:
        return bool(self._attempts)

    def report(self, report: Report) -> None:
        """Pass progress on. A report of a new attempt means that the one before was lost."""
        if self._has_ended or report.attempt in self._attempts[:-1]:
            return
        if report.attempt not in self._attempts:
            if self._attempts:
                self._record_lost_attempt()
            self._attempts.append(report.attempt)
            self._worker = report.worker
        if isinstance(report.progress, Activity):
            self._spending_usd = report.progress.cost_usd or 0.0
        elif isinstance(report.progress, Retried):
            self._spent_usd, self._spending_usd = self._spent_usd + self._spending_usd, 0.0
        elif isinstance(report.progress, Graded):
            self._graded = report.progress.result
        self._post(report.progress)

    def report_delay(self, reason: Reason) -> None:
        if not self._has_ended:
            self._post(Retried(reason, Pause(0)))

    def finish(self, result: TrialResult) -> None:
        """Post the result, with the lost attempts and their cost among its retries."""
        if not self._has_ended:
            retries = [*self._lost, *result.trial.retries]
            self._post(replace(result, trial=result.trial.model_copy(update={"retries": retries})))
        self.end()

    def fail(self, fault: Fault) -> None:
        """Finish as an error, which a resume tries again. A trial that had been graded loses only its review."""
        ungraded = Trial(number=self._number, outcome="error", started_at=now(), cost_usd=self._cost_usd)
        self.finish(self._graded or TrialResult(with_outcome(ungraded, Facts(fault.reason)), fault=fault))

    def end(self, error: BaseException | None = None) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._post(Ended(error))

    @property
    def _cost_usd(self) -> float | None:
        return self._spent_usd + self._spending_usd or None

    def _record_lost_attempt(self) -> None:
        reason = Reason("worker-lost", name=self._worker)
        self._lost.append(Retry(reason=reason, cost_usd=self._cost_usd))
        self._spent_usd = self._spending_usd = 0.0
        self._graded = None
        self.report_delay(reason)
