"""Whether a trial that measured nothing is tried again, and after how long."""

from dataclasses import dataclass

from dsh_bench.agents.base import Fault
from dsh_bench.i18n import say

RETRY_PAUSES_SECONDS = (1.0, 4.0)
OUTAGE_PAUSES_SECONDS = (1.0, 4.0, 15.0, 30.0, 60.0)
"""The last one is repeated."""


@dataclass(frozen=True)
class Pause:
    seconds: float
    patience_s: float | None = None
    """In an outage, how much longer the trial will wait at most, this pause included."""


class RetryPolicy:
    """One trial's retries. An endpoint that is busy or down is waited for, and any other passing fault gets two."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._waited_s = 0.0
        self._outages = self._others = 0

    def pause_after(self, fault: Fault | None) -> Pause | None:
        """None if the attempt that ended with this fault is the last."""
        if not fault or fault.scope != "transient":
            return None
        if fault.outage:
            return self._wait_out(fault.outage.retry_after_s)
        if self._others == len(RETRY_PAUSES_SECONDS):
            return None
        self._others += 1
        return Pause(RETRY_PAUSES_SECONDS[self._others - 1])

    def last_word(self, fault: Fault | None) -> Fault | None:
        """The last attempt's fault. An outage that could not be waited out stops the run."""
        if not (fault and fault.outage):
            return fault
        asked_s = fault.outage.retry_after_s
        waited = say("gave up on the model endpoint after waiting {seconds} s", seconds=f"{self._waited_s:.0f}")
        if asked_s:
            waited = say("{waited}, and it asks for {seconds} s more", waited=waited, seconds=f"{asked_s:.0f}")
        values = {"waited": waited, "seconds": f"{self._patience_s:g}", "reason": fault.reason}
        return Fault(say("{waited} (`outageWaitSeconds` is {seconds}): {reason}", **values), "run")

    def _wait_out(self, asked_s: float) -> Pause | None:
        left_s = self._patience_s - self._waited_s
        if left_s <= 0 or asked_s > left_s:
            return None
        own_s = OUTAGE_PAUSES_SECONDS[min(self._outages, len(OUTAGE_PAUSES_SECONDS) - 1)]
        seconds = min(max(asked_s, own_s), left_s)
        self._outages += 1
        self._waited_s += seconds
        return Pause(seconds, left_s)
