"""Presents a transcript's tool calls as an agent's own interface would show them."""

from collections.abc import Iterable
from dataclasses import dataclass

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Code, Tone, one_line
from dsh_bench.results.artifacts import hunks
from dsh_bench.results.steps import Step, step_of
from dsh_bench.results.trace import Entry


@dataclass(frozen=True)
class ShownStep:
    verb: str
    subject: str
    remark: str
    """A short note on the result, such as an exit code."""
    tone: Tone
    body: tuple[Code, ...]

    @property
    def line(self) -> str:
        return f"{self.verb} {self.subject}" + (f"  ({self.remark})" if self.remark else "")


def shown_steps(entries: Iterable[Entry]) -> dict[int, ShownStep]:
    """Return how each tool call is shown, by its number.

    A write is a diff against what the agent last saw of the file.
    """
    known: dict[str, str] = {}
    shown = {}
    for call in (entry for entry in entries if entry.kind == "tool"):
        step = step_of(call)
        shown[call.number] = _shown(call, step, known.get(step.subject))
        if call.status != "succeeded":
            continue
        if step.kind == "write" or (step.kind == "read" and step.new):
            known[step.subject] = step.new
        elif step.kind == "edit" and step.subject in known:
            known[step.subject] = known[step.subject].replace(step.old, step.new, 1)
    return shown


def _shown(call: Entry, step: Step, seen: str | None) -> ShownStep:
    body = [Code(step.output.rstrip())] if step.output.strip() else []
    verb, remark = call.tool, ""
    if step.kind == "read" and step.lines:
        remark = _("lines {span}", span=step.lines) if "-" in step.lines else _("{count} lines", count=step.lines)
    elif step.kind in ("write", "edit"):
        diff = _diff(step, seen)
        added, removed = (sum(line.startswith(sign) for line in diff) for sign in "+-")
        remark, body = f"+{added} -{removed}", [Code("\n".join(diff), "diff"), *body] if diff else body
    elif step.kind == "command":
        verb, remark = "$", "" if step.exit_code is None else _("exit {code}", code=step.exit_code)
        if one_line(step.subject, 160) != step.subject.strip():
            body.insert(0, Code(step.subject.strip()))
    if call.status == "error":
        remark = _("declined") if call.declined else _("failed")
    tone: Tone = "bad" if call.status == "error" else "warn" if step.exit_code else "plain"
    return ShownStep(verb, one_line(step.subject, 160), remark, tone, tuple(body))


def _diff(step: Step, seen: str | None) -> list[str]:
    if step.kind == "write":
        return hunks(seen or "", step.new)
    if seen and step.old in seen:
        return hunks(seen, seen.replace(step.old, step.new, 1))
    return [line for line in hunks(step.old, step.new) if not line.startswith("@@")]  # Its place is not known.
