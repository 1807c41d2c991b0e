"""The assertion on which tools the agent used."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from dsh_bench.checks import json_values
from dsh_bench.checks.base import Assertion, Finding, Submission, all_hold
from dsh_bench.documents.schema import Document, Names, Words, invalid
from dsh_bench.documents.yaml_values import typed
from dsh_bench.i18n import _
from dsh_bench.results.trace import Entry


class ArgumentRule(Document):
    name: Words
    contains: Annotated[dict[str, Any], BeforeValidator(typed)]


class ToolBehavior(Assertion):
    """Rules for tool calls. Only a call that succeeded satisfies `required` or `arguments`."""

    reads = "trace"

    kind: Literal["tool-behavior"]
    scope: Literal["root", "tree"] = "tree"
    """`tree` includes the calls of subagents."""
    allowed: Names | None = None
    required: Names = ()
    forbidden: Names = ()
    maximum_calls: dict[Words, NonNegativeInt] = Field(default_factory=dict)
    arguments: tuple[ArgumentRule, ...] = ()
    sequence: Names | None = None
    """These occur in order within one session. Other calls may lie between them."""

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        rules = self.required or self.forbidden or self.maximum_calls or self.arguments
        if not rules and self.allowed is None and self.sequence is None:
            hint = _("give allowed, required, forbidden, maximumCalls, arguments or sequence")
            raise invalid(_("is empty, so it would check nothing"), hint)
        return self

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        calls = submission.whole_trace().calls(self.scope)
        all_hold(f"dsh.tool.{self.scope}.", list(self._findings(calls)), metrics)
        return f"the {len(calls)} tool calls keep the rules"

    def _findings(self, calls: list[Entry]) -> Iterator[Finding]:
        made = Counter(call.tool for call in calls)
        succeeded = [call for call in calls if call.status == "succeeded"]
        if self.allowed is not None:
            others = sorted(made.keys() - set(self.allowed))
            yield Finding("allowed", not others, f"{', '.join(others)} was called but is not allowed")
        for name in self.required:
            objection = f"every call of {name} failed" if made[name] else f"{name} was never called"
            yield Finding(f"required.{name}", any(call.tool == name for call in succeeded), objection)
        for name in self.forbidden:
            yield Finding(f"forbidden.{name}", not made[name], f"{name} is forbidden, and has {made[name]} calls")
        for name, most in self.maximum_calls.items():
            yield Finding(f"maximumCalls.{name}", made[name] <= most, f"{name} has {made[name]} calls (at most {most})")
        for index, rule in enumerate(self.arguments):
            holds = any(call.tool == rule.name and _has_arguments(call, rule.contains) for call in succeeded)
            yield Finding(
                f"arguments.{rule.name}.{index}", holds, f"no call of {rule.name} succeeded with {rule.contains}"
            )
        if self.sequence is not None:
            holds = any(_in_order(self.sequence, calls, session) for session in {call.session for call in calls})
            yield Finding("sequence", holds, f"no session called {' then '.join(self.sequence) or 'a tool'}")


def _has_arguments(call: Entry, wanted: dict[str, Any]) -> bool:
    try:
        return json_values.contains(json_values.parse(call.arguments), wanted)
    except ValueError:
        return False


def _in_order(names: tuple[str, ...], calls: list[Entry], session: str) -> bool:
    remaining = (call.tool for call in calls if call.session == session)
    return all(name in remaining for name in names)
