"""Decides whether work that met a fault is tried again, and after how long. Trials and the judge both use it."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bench.agents.base import Fault
from dsh_bench.reasons import Reason

RETRY_PAUSES_SECONDS = (1.0, 4.0)
OUTAGE_PAUSES_SECONDS = (1.0, 4.0, 15.0, 30.0, 60.0)


@dataclass(frozen=True)
class Pause:
    seconds: float
    patience_s: float | None = None
    """In an outage, how much longer the wait will last at most, this pause included."""


@dataclass
class OutageWait:
    """Paces the wait for an endpoint that says it is busy or down."""

    patience_s: float
    """The most time to wait in all."""
    backoff_s: Sequence[float]
    """The shortest pauses, in order. The last one is repeated."""
    waited_s: float = 0.0
    _pauses: int = 0

    def next_pause(self, asked_s: float) -> Pause | None:
        """Return a pause at least as long as the endpoint asked for, or None if there is no time left for that."""
        left_s = self.patience_s - self.waited_s
        if left_s <= 0 or asked_s > left_s:
            return None
        backoff_s = self.backoff_s[min(self._pauses, len(self.backoff_s) - 1)]
        seconds = min(max(asked_s, backoff_s), left_s)
        self._pauses += 1
        self.waited_s += seconds
        return Pause(seconds, left_s)


class RetryPolicy:
    """Paces one trial's retries. An outage is waited out, and any other transient fault gets two retries."""

    def __init__(self, patience_s: float) -> None:
        self._outage = OutageWait(patience_s, OUTAGE_PAUSES_SECONDS)
        self._other_pauses = map(Pause, RETRY_PAUSES_SECONDS)

    def pause_after(self, fault: Fault) -> Pause | None:
        """Return the pause before the next attempt, or None if the one that ended with this fault is the last."""
        if fault.scope != "transient":
            return None
        if fault.outage:
            return self._outage.next_pause(fault.outage.retry_after_s)
        return next(self._other_pauses, None)

    def giving_up(self, fault: Fault) -> Fault:
        """Return the fault to record for the last attempt. An outage that could not be waited out stops the run."""
        if not fault.outage:
            return fault
        waited = Reason("outage-waited", seconds=f"{self._outage.waited_s:.0f}")
        if asked_s := fault.outage.retry_after_s:
            waited = Reason("outage-asks-more", waited=waited, seconds=f"{asked_s:.0f}")
        patience = f"{self._outage.patience_s:g}"
        return Fault(Reason("outage-gave-up", waited=waited, seconds=patience, reason=fault.reason), "run")
