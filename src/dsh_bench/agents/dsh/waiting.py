"""Decides whose fault a timeout is: the agent's, or that of an endpoint that was failing or silent."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_bench.reasons import Reason

HEARTBEAT_PLUGIN = Path(__file__).with_name("heartbeat.mjs")
_LOST_SHARE = 0.25
_SLOW_START_SECONDS = 30  # A healthy endpoint may take this long over its first token.


@dataclass
class _Call:
    """A model call that has not ended."""

    asked_at: float
    heard_at: float
    failing: bool = False
    between_steps: bool = False
    """It is a compaction that no step surrounds."""


class ModelWaits:
    """Tracks the time that a trial's model calls spend failing or silent."""

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}
        self._lost: list[tuple[float, float]] = []
        self._last_failure = ""

    def handle(self, method: str, payload: dict[str, Any]) -> None:
        now = time.monotonic()
        if method == "bench.heartbeat" and (call := self._calls.get(payload["sessionId"])):
            call.heard_at, call.failing = now, False
        elif method == "session.event":
            self._on_event(payload["sessionId"], payload["event"]["type"], payload["event"].get("data"), now)

    def _on_event(self, session: str, kind: str, data: Any, now: float) -> None:
        call = self._calls.get(session)
        if kind == "step/start":
            self._calls[session] = _Call(now, now)
        elif kind == "compaction/start":
            self._calls[session] = _Call(now, now, between_steps=call is None)
        elif call and kind == "compaction/end" and call.between_steps:
            del self._calls[session]
        elif call and kind == "compaction/end":  # The step's own call is made again.
            self._calls[session] = _Call(now, now)
        elif call and kind == "llm/retry":
            call.failing, self._last_failure = True, str(data["failure"].get("code"))
        elif call and kind == "llm/retry-started":
            self._lost.append((call.asked_at, now))
            call.asked_at = call.heard_at = now
        elif call and kind in ("assistant/message", "step/end", "turn/end"):
            del self._calls[session]

    def outage(self, timeout_s: float) -> Reason | None:
        """Return why the endpoint is to blame, if rate limits, outages or a stalled stream took much of the time."""
        now = time.monotonic()
        lost_s = _union_length([*self._lost, *((call.asked_at, now) for call in self._calls.values() if call.failing)])
        if lost_s > timeout_s * _LOST_SHARE:
            return Reason(
                "endpoint-kept-failing", lost=f"{lost_s:.0f}", seconds=f"{timeout_s:g}", problem=self._last_failure
            )
        silent_s = max((now - call.heard_at for call in self._calls.values()), default=0)
        if silent_s > max(timeout_s * _LOST_SHARE, min(timeout_s / 2, _SLOW_START_SECONDS)):
            return Reason("endpoint-silent", silent=f"{silent_s:.0f}", seconds=f"{timeout_s:g}")
        return None


def _union_length(spans: list[tuple[float, float]]) -> float:
    """Return the length of the union of the spans, so that time which several sessions lost together counts once."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
