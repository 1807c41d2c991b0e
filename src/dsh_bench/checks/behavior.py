"""The assertion on which tools the agent used."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from dsh_bench.checks import json_values
from dsh_bench.checks.base import Assertion, Finding, Submission, Unmeasured, all_hold
from dsh_bench.checks.tool_names import DONE_BY_CODE, DSH_TOOLS, RUN_CODE, letters, on_any_platform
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

    @property
    def limited_tools(self) -> set[str]:
        """A rule on one of these holds by itself if there is no such tool."""
        return {*self.forbidden, *self.maximum_calls}

    @property
    def named_tools(self) -> set[str]:
        with_arguments = (rule.name for rule in self.arguments)
        return {*self.limited_tools, *(self.allowed or ()), *self.required, *with_arguments, *(self.sequence or ())}

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        calls = submission.whole_trace().calls(self.scope)
        unseen = self._unseen({call.tool for call in calls})
        findings = [finding for finding in self._findings(calls) if not (finding.holds and finding.name in unseen)]
        all_hold(f"dsh.tool.{self.scope}.", findings, metrics)
        if unseen:
            raise Unmeasured("; ".join(dict.fromkeys(unseen.values())))
        return f"the {len(calls)} tool calls keep the rules"

    def _unseen(self, called: set[str]) -> dict[str, str]:
        """The findings that these calls can break but cannot prove, each with the reason."""
        ran_code = RUN_CODE in called and RUN_CODE not in (self.allowed or ())
        by_letters = {letters(tool): tool for tool in called if tool in DSH_TOOLS}
        unseen = {}
        for key, names in (("forbidden", self.forbidden), ("maximumCalls", self.maximum_calls)):
            for name in names:
                if ran_code and name in DONE_BY_CODE:
                    unseen[f"{key}.{name}"] = (
                        f"{RUN_CODE} can do the work of {name} without calling it; check the files instead, "
                        f"or list {RUN_CODE} under `allowed` to count only calls"
                    )
                elif name not in called and (meant := by_letters.get(letters(name))):
                    unseen[f"{key}.{name}"] = f'{key} names "{name}", but the tool is "{meant}"'
        return unseen

    def _findings(self, calls: list[Entry]) -> Iterator[Finding]:
        succeeded = [call for call in calls if call.status == "succeeded"]
        if self.allowed is not None:
            allowed = set(map(on_any_platform, self.allowed))
            others = sorted({call.tool for call in calls if on_any_platform(call.tool) not in allowed})
            yield Finding("allowed", not others, f"{', '.join(others)} was called but is not allowed")
        for name in self.required:
            objection = f"every call of {name} failed" if _calls_of(name, calls) else f"{name} was never called"
            yield Finding(f"required.{name}", bool(_calls_of(name, succeeded)), objection)
        for name in self.forbidden:
            made = len(_calls_of(name, calls))
            yield Finding(f"forbidden.{name}", not made, f"{name} is forbidden, and has {made} calls")
        for name, most in self.maximum_calls.items():
            made = len(_calls_of(name, calls))
            yield Finding(f"maximumCalls.{name}", made <= most, f"{name} has {made} calls (at most {most})")
        for index, rule in enumerate(self.arguments):
            holds = any(_has_arguments(call, rule.contains) for call in _calls_of(rule.name, succeeded))
            yield Finding(
                f"arguments.{rule.name}.{index}", holds, f"no call of {rule.name} succeeded with {rule.contains}"
            )
        if self.sequence is not None:
            holds = any(_in_order(self.sequence, calls, session) for session in {call.session for call in calls})
            yield Finding("sequence", holds, f"no session called {' then '.join(self.sequence) or 'a tool'}")


def _calls_of(name: str, calls: list[Entry]) -> list[Entry]:
    return [call for call in calls if on_any_platform(call.tool) == on_any_platform(name)]


def _has_arguments(call: Entry, wanted: dict[str, Any]) -> bool:
    try:
        return json_values.contains(json_values.parse(call.arguments), wanted)
    except ValueError:
        return False


def _in_order(names: tuple[str, ...], calls: list[Entry], session: str) -> bool:
    remaining = (on_any_platform(call.tool) for call in calls if call.session == session)
    return all(on_any_platform(name) in remaining for name in names)
