"""Whose fault a timeout is: the agent's, or that of an endpoint that was failing or silent."""

import time
from typing import Any

_LOST_SHARE = 0.25
_SILENT_SHARE = 0.5


class ModelWaits:
    def __init__(self) -> None:
        self._asked_at: dict[str, float] = {}
        self._failing: dict[str, str] = {}
        self._last_failure = ""
        self._lost_s = 0.0
        self._last_output_at = 0.0

    def see(self, session: str, kind: str, data: Any) -> None:
        now = time.time()
        if kind == "step/start":
            self._asked_at[session] = now
        elif kind == "llm/retry":
            self._last_failure = self._failing[session] = str(data["failure"].get("code"))
        elif kind == "llm/retry-started":
            self._lost_s += now - self._asked_at.get(session, now)
            self._asked_at[session] = now
        elif kind in ("assistant/message", "turn/end"):
            self._asked_at.pop(session, None)
            self._failing.pop(session, None)
        if kind in ("assistant/message", "assistant/attempt"):
            self._last_output_at = max([self._last_output_at, *map(_last_delta_at, data.get("stream") or ())])

    def outage(self, timeout_s: float) -> str | None:
        """Set when rate limits or outages took much of the time."""
        now = time.time()
        lost_s = self._lost_s + sum(now - self._asked_at.get(session, now) for session in list(self._failing))
        if lost_s > timeout_s * _LOST_SHARE:
            return f"{lost_s:.0f} of the {timeout_s:g} s went on retrying the model endpoint ({self._last_failure})"
        return None

    def long_wait(self, timeout_s: float) -> bool:
        """One model call has been open for most of the time."""
        return any(time.time() - asked > timeout_s * _SILENT_SHARE for asked in list(self._asked_at.values()))

    def was_silent(self, timeout_s: float) -> bool:
        """Ask once the open calls are cancelled, since only then does DSH tell what they had streamed."""
        return time.time() - self._last_output_at > timeout_s * _SILENT_SHARE


def _last_delta_at(record: dict[str, Any]) -> float:
    """Deltas are packed as the time of the first and the gaps between the rest, in milliseconds."""
    if "time0" in record:
        return float(record["time0"] + sum(record.get("dt") or ())) / 1000
    return float(record.get("time", 0)) / 1000 if "delta" in str(record.get("chunk", {}).get("type")) else 0.0
