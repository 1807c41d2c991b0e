"""Turns DSH's notifications into a trace that does not depend on DSH."""

import json
import re
from typing import Any

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Fault, OnActivity
from dsh_bench.agents.dsh.failed_calls import SHORT_WAIT_SECONDS, FailedCall, has_bad_arguments, status_of
from dsh_bench.agents.dsh.own_sandbox import NO_BACKEND
from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor
from dsh_bench.results.trace import Entry, Session, Trace, Usage

_DSH_MARGIN_TOKENS = 4096
_SHELL_REFUSED = re.compile(r"no sandbox backend", re.IGNORECASE)


class TraceBuilder:
    """Fills in an `Attempt`, with its trace, usage and faults, as notifications arrive."""

    def __init__(self, root: str, redact: Redactor) -> None:
        self.trace = Trace(sessions=[Session(id=root)])
        self.attempt = Attempt(trace=self.trace, usage=Usage())
        self.on_activity: OnActivity = lambda _entry, _usage: None
        self._redact = redact
        self._sessions = {root: self.trace.root}
        self._open_calls: dict[tuple[str, str], Entry] = {}
        self._awaiting_approval: dict[str, Entry | None] = {}
        self._announced: dict[str, set[str]] = {}
        self._chars = 0
        self._provider: str | None = None
        self._context_window: int | None = None
        self._replies = 0
        self._retry_after_s = 0.0
        self._wrote_bad_arguments: dict[str, bool] = {}
        """By session: whether its latest failed model call held tool arguments that are no JSON object."""

    def handle(self, method: str, payload: dict[str, Any]) -> None:
        """Record a notification. An unknown shape raises a `LookupError`, `TypeError` or `AttributeError`."""
        if method == "subagent.started":
            child = self._session(payload["childSessionId"])
            child.parent, child.status, child.stop_reason = payload["parentSessionId"], None, None
            self._add(Entry(kind="subagent", session=payload["parentSessionId"], text=child.id))
        elif method == "subagent.finished":
            child = self._session(payload["childSessionId"])
            child.status, child.stop_reason = payload["status"], payload.get("stopReason")
        elif method == "bench.retryAfter":
            self._retry_after_s = float(payload["seconds"])
        elif method == "session.event":
            self._on_event(self._session(payload["sessionId"]), payload["event"]["type"], payload["event"].get("data"))

    def _on_event(self, session: Session, kind: str, data: Any) -> None:
        in_root, reported = session is self.trace.root, self.attempt.reported
        match kind:
            case "system/message" if in_root and reported.system_prompt is None:
                reported.system_prompt = _text(data["message"]["content"])
            case "request/header" if in_root and reported.tools is None:
                self._provider = data["header"]["config"].get("provider")
                reported.effort = data["header"]["config"].get("reasoningEffort")
                reported.tools = sorted(tool["name"] for tool in data["header"].get("tools") or ())
            case "request/context" if in_root:
                self._context_window = data.get("contextWindow")
            case "user/message" if data.get("source", {}).get("kind") == "user":
                self._add(Entry(kind="user", session=session.id, text=self._clipped(_text(data["content"]))))
            case "assistant/message":
                self._on_message(session, data)
            case "assistant/attempt":
                chunks = [record.get("chunk", {}) for record in data.get("stream") or ()]
                self._wrote_bad_arguments[session.id] = has_bad_arguments(chunks)
                self._count_model_call(
                    session, next((c["usage"] for c in reversed(chunks) if c.get("type") == "usage"), None)
                )
            case "compaction/summary" if data.get("usage"):  # A model call that is paid for like any other.
                self._count_reply(session, data["usage"])
            case "tool/call":
                self._on_call(session, data["callId"], data["name"], data["arguments"])
            case "tool/result":
                message = data["message"]
                result = message if "toolCallId" in message else message["content"][0]  # As 0.1.5 has it.
                self._on_result(
                    session, result["toolCallId"], result["content"], data.get("error") or result.get("isError")
                )
            case "tool/ptc-dispatch-start" | "tool/code-dispatch-start":  # A call made by the agent's own program.
                self._on_call(session, data["subCallId"], data["name"], json.dumps(data["arguments"]))
            case "tool/ptc-dispatch" | "tool/code-dispatch":
                self._on_result(session, data["subCallId"], data["content"], data.get("isError"))
            case "approval/asked":
                self._awaiting_approval[data["id"]] = self._open_calls.get((session.id, data.get("callId", "")))
            case "approval/decided" if call := self._awaiting_approval.pop(data["id"], None):
                call.declined = data["outcome"] == "rejected"
            case "llm/retry":
                self._on_retry(session, data)
            case "step/end":
                session.steps += 1
            case "turn/end":
                self._on_turn_end(session, data["reason"])
            case _ if kind.startswith("tool/"):
                self.trace.flaw = Reason("trace-unknown-event", kind=kind)

    def _on_message(self, session: Session, data: dict[str, Any]) -> None:
        content = data["message"]["content"]
        self._count_reply(session, data.get("usage"))
        self._replies, self._retry_after_s = self._replies + 1, 0.0
        self._announced.setdefault(session.id, set()).update(b["id"] for b in content if "tool" in b["type"])
        text = _text(content)
        if session is self.trace.root:
            self.attempt.answer = text
        if text:
            self._add(Entry(kind="assistant", session=session.id, text=self._clipped(text)))

    def _on_call(self, session: Session, call_id: str, name: str, arguments: str) -> None:
        self._announced.get(session.id, set()).discard(call_id)
        self._chars += len(arguments)
        if self._chars > 2 * limits.TRACE_CHARS:
            self.trace.flaw, arguments = Reason("trace-too-large"), ""
        call = Entry(kind="tool", session=session.id, tool=name, arguments=arguments, status="unpaired")
        if self._add(call):
            self._open_calls[session.id, call_id] = call

    def _on_result(self, session: Session, call_id: str, content: Any, failed: object) -> None:
        if not (call := self._open_calls.pop((session.id, call_id), None)):
            self.trace.flaw = self.trace.flaw or Reason("trace-orphan-result")
            return
        text = _text(content)
        call.status, call.text = "error" if failed else "succeeded", self._clipped(text)
        if failed and call.tool in ("bash", "pwsh") and _SHELL_REFUSED.search(text):
            self.attempt.fault = Fault(Reason("shell-refused", hint=NO_BACKEND), "run")
        self._publish(call)

    def _on_retry(self, session: Session, data: dict[str, Any]) -> None:
        call = self._failed_call(session, data["failure"])
        failure = self._clipped(call.message)
        self._add(
            Entry(kind="notice", session=session.id, text=Reason("retrying", reason=failure), retried_after=failure)
        )
        if call.retry_after_s > max(SHORT_WAIT_SECONDS, data.get("delayMs", 0) / 1000):  # DSH would ask too soon.
            self.attempt.fault = self.attempt.fault or call.fault
        self._retry_after_s = 0.0

    def _on_turn_end(self, session: Session, reason: dict[str, Any]) -> None:
        session.finish = reason["kind"]
        if self._announced.pop(session.id, None) and session.finish == "completed":
            self.trace.flaw = Reason("trace-hidden-call")
        failure, fault = None, None
        if session.finish == "error":
            call = self._failed_call(session, reason.get("error") or {})
            failure = call.agent_failure
            fault = None if failure else call.fault
        elif session.finish == "max-tokens":
            failure, fault = Reason("agent-out-of-tokens"), self._no_room_to_reply()
        elif session.finish != "completed":
            failure = Reason("agent-turn-ended", ending=session.finish)
        if fault:  # In any session: a child's 401 leaves the root content.
            self.attempt.fault = self.attempt.fault or fault
        elif failure and session is self.trace.root:
            self.attempt.failure = failure

    def _failed_call(self, session: Session, error: dict[str, Any]) -> FailedCall:
        return FailedCall(
            code=str(error.get("code") or "error"),
            message=str(error.get("message", "")),
            status=status_of(error),
            retry_after_s=error.get("providerRetryAfterMs", 0) / 1000 or self._retry_after_s,
            provider=self._provider,
            is_first=not self._replies,
            in_subagent=session is not self.trace.root,
            has_bad_arguments=self._wrote_bad_arguments.get(session.id, False),
        )

    def _no_room_to_reply(self) -> Fault | None:
        """Return a fault if the first request all but filled the context, so that DSH asked for a tiny reply."""
        window, usage = self._context_window, self.attempt.usage
        if self._replies == 1 and window and usage and usage.total + _DSH_MARGIN_TOKENS >= window:
            return Fault(Reason("no-room-to-reply", count=window))
        return None

    def _session(self, session_id: str) -> Session:
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(id=session_id)
            self.trace.sessions.append(self._sessions[session_id])
        return self._sessions[session_id]

    def _count_reply(self, session: Session, usage: dict[str, Any] | None) -> None:
        """Count a reply's tokens. Zero means that the endpoint gave no counts, so the usage becomes unknown."""
        if not Usage.model_validate(usage or {}).total:
            self.attempt.usage, self.attempt.usage_missing = None, True
        self._count_model_call(session, usage)

    def _count_model_call(self, session: Session, usage: dict[str, Any] | None) -> None:
        session.model_calls += 1
        if usage and self.attempt.usage:
            self.attempt.usage += Usage.model_validate(usage)

    def _clipped(self, text: str) -> str:
        """Return a text redacted and cut to fit the trace, and count it against the trace's size limit."""
        clipped = self._redact.clip(text, limits.TRACE_TEXT_CHARS) if self._chars < limits.TRACE_CHARS else "[… cut …]"
        self._chars += len(clipped)
        return clipped

    def _add(self, entry: Entry) -> bool:
        """Append an entry and publish it. Return False if the trace is full."""
        if len(self.trace.entries) >= limits.TRACE_ENTRIES:
            self.trace.flaw = Reason("trace-too-long", count=limits.TRACE_ENTRIES)
            return False
        entry.number = len(self.trace.entries)
        self.trace.entries.append(entry)
        self._publish(entry)
        return True

    def _publish(self, entry: Entry) -> None:
        self.on_activity(entry.redacted(self._redact), self.attempt.usage or Usage())


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(b["text"] for b in content if b["type"] == "text")
