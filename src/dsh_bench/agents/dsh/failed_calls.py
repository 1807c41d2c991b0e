"""Classifies a failed model call as the agent's failure, an outage, or a wrong setting."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_bench.agents.base import Fault, Outage
from dsh_bench.reasons import Reason
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK

RETRY_AFTER_PLUGIN = Path(__file__).with_name("retry_after.mjs")
SHORT_WAIT_SECONDS = 10
"""The longest `Retry-After` that is waited out within the trial, by DSH or by `retry_after.mjs`."""

_OVERFLOW = "CONTEXT_WINDOW_EXCEEDED"
_TRANSIENT = {"RATE_LIMIT", "SERVER", "TRANSPORT", "STREAM_CLOSED", "TIMEOUT", "EMPTY_RESPONSE"}
_FATAL = re.compile(r"AUTH|QUOTA|\w*CREDENTIAL|ACCOUNT_\w+")
_DOWN = {502, 503, 504, 529}  # Not 500, which some servers give to one request however often it is sent.
_NO_SUCH_ROUTE = {404, 405}


@dataclass(frozen=True)
class FailedCall:
    code: str
    message: str
    status: int | None
    retry_after_s: float
    provider: str | None
    is_first: bool
    """The model had not yet replied in this trial, so the agent had done nothing."""
    in_subagent: bool
    has_bad_arguments: bool

    @property
    def agent_failure(self) -> Reason | None:
        """Why the call failed, if the agent is to blame."""
        if self.code == "MALFORMED_RESPONSE" and self.has_bad_arguments:
            return Reason("bad-tool-arguments")
        if self.code == _OVERFLOW and not self.is_first:
            return Reason("agent-out-of-context")
        return None

    @property
    def fault(self) -> Fault:
        """The fault to record, for a call that is not the agent's failure."""
        said = f"{self.code}: {self.message}"
        if self.is_first and self.status in _NO_SUCH_ROUTE:
            answered = Reason("endpoint-answered", status=self.status, hint=self._url_hint)
            return Fault(answered.with_output(said), "run")
        reason = Reason("subagent-model-call-failed" if self.in_subagent else "model-call-failed", problem=said)
        if self.code in _TRANSIENT:
            is_outage = self.code == "RATE_LIMIT" or self.status in _DOWN or self.retry_after_s > 0
            return Fault(reason, "transient", Outage(self.retry_after_s) if is_outage else None)
        if _FATAL.fullmatch(self.code):
            return Fault(reason, "run")
        if self.is_first and (self.code in (_OVERFLOW, "INVALID_REQUEST") or self.status == 422):
            return Fault(Reason("first-request-refused", hint=self._request_hint).with_output(said))
        return Fault(reason)

    @property
    def _url_hint(self) -> Reason:
        if self.provider in (DEEPSEEK, ACCOUNT):
            return Reason("hint-openai-url")
        return Reason("hint-base-url")

    @property
    def _request_hint(self) -> Reason:
        if self.provider in (DEEPSEEK, ACCOUNT):
            return Reason("hint-deepseek-request")
        if self.code == _OVERFLOW:
            return Reason("hint-context-window")
        return Reason("hint-request-settings")


def status_of(error: dict[str, Any]) -> int | None:
    """Return an error's HTTP status. Providers other than DeepSeek's give it only at the start of the message."""
    if isinstance(status := error.get("status"), int):
        return status
    match = re.match(r"[45]\d\d\b", str(error.get("message", "")))
    return int(match[0]) if match else None


def has_bad_arguments(chunks: list[dict[str, Any]]) -> bool:
    """Tell whether a reply's stream holds a finished tool call whose arguments are no JSON object."""
    blocks = (chunk["block"] for chunk in chunks if chunk.get("type") == "block-end")
    return any(not _is_object(block["arguments"]) for block in blocks if block["type"] == "tool-call")


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
