"""Defines the trace: what an agent did, in terms that belong to no one runtime."""

import json
from typing import Literal

from pydantic import Field

from dsh_bench import limits
from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor, clip
from dsh_bench.results.record import Record, RecordWithReasons

_SUBJECTS = ("command", "file_path", "pattern", "path", "description")


class Usage(Record):
    input_tokens: int = 0
    """Without cache reads and writes."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class Entry(Record):
    """One line of the transcript."""

    kind: Literal["user", "assistant", "tool", "subagent", "notice"]
    session: str
    number: int = 0
    """Its place in the trace."""
    text: str = ""
    """The message, a tool's result, or the id of the session that a subagent entry starts."""
    tool: str = ""
    arguments: str = ""
    """JSON text, as the model wrote it."""
    status: Literal["succeeded", "error", "unpaired"] | None = None
    declined: bool = Field(default=False, exclude_if=lambda declined: not declined)
    """The call needed an approval, which the case does not give."""
    retried_after: str | None = Field(default=None, exclude_if=lambda failure: failure is None)
    """In the notice of a retried model call, what the endpoint had said."""

    @property
    def headline(self) -> str:
        """One short line: a call's tool and what it acts on, or the start of a message."""
        text = self.text
        if self.kind == "tool":
            try:
                arguments = json.loads(self.arguments)
                text = next(str(arguments[key]) for key in _SUBJECTS if key in arguments)
            except (ValueError, TypeError, StopIteration, RecursionError):
                text = self.arguments
            text = f"{self.tool} {text}"
        line = " ".join(text[:400].split())
        line = Reason("call-failed", call=line) if self.status == "error" else line
        return line if len(line) <= 160 else line[:159] + "…"

    @property
    def worded_text(self) -> str:
        """The text, translated if it is the notice of a retry."""
        return self.text if self.retried_after is None else Reason("retrying", reason=self.retried_after).worded()

    def redacted(self, redact: Redactor) -> "Entry":
        """Return a copy that is fit to store and show.

        Checks need the arguments whole, so they alone are not redacted on arrival.
        """
        arguments = clip(redact.json(self.arguments), limits.TRACE_TEXT_CHARS)
        return self.model_copy(update={"arguments": arguments, "tool": redact(self.tool)})


class Session(Record):
    id: str
    parent: str | None = None
    finish: str | None = None
    """Why its last turn ended."""
    status: str | None = None
    stop_reason: str | None = None
    """With `status`, how a subagent ended. Both are unset if it never did."""
    steps: int = 0
    model_calls: int = 0


class Trace(RecordWithReasons):
    reason_fields = ("flaw",)

    sessions: list[Session]
    """The root comes first."""
    entries: list[Entry] = Field(default_factory=list)
    offered: list[str] | None = Field(default=None, exclude_if=lambda tools: tools is None)
    """The tools of the root's first request."""
    flaw: Reason | None = None
    """Why tool calls may be missing. A flawed trace can prove nothing about them."""

    @property
    def root(self) -> Session:
        return self.sessions[0]

    def calls(self, scope: Literal["root", "tree"] = "tree") -> list[Entry]:
        root = self.root.id
        return [entry for entry in self.entries if entry.kind == "tool" and (scope == "tree" or entry.session == root)]
