"""Defines the assertion on which tools the agent used."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from dsh_bench.checks import json_values
from dsh_bench.checks.base import Assertion, RuleResult, Submission, Unmeasured, all_hold, quoted
from dsh_bench.checks.tool_names import DONE_BY_CODE, DSH_TOOLS, RUN_CODE, canonical_name, folded_name
from dsh_bench.documents.schema import Document, Names, NonBlankText, NonEmptyText, invalid
from dsh_bench.documents.yaml_values import typed
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason, joined
from dsh_bench.redaction import was_cut
from dsh_bench.results.trace import Entry


class ArgumentRule(Document):
    name: NonBlankText
    contains: Annotated[dict[str, Any], BeforeValidator(typed)]


class ResultRule(Document):
    name: NonBlankText
    contains: NonEmptyText
    is_error: bool = False
    """The call must have failed with this text, not succeeded."""


class ToolBehavior(Assertion):
    """Rules for tool calls. Only a call that succeeded satisfies `required`, `arguments` or `results`."""

    reads = "trace"

    kind: Literal["tool-behavior"]
    scope: Literal["root", "tree"] = "tree"
    """`tree` includes the calls of subagents."""
    allowed: Names | None = None
    required: Names = ()
    forbidden: Names = ()
    maximum_calls: dict[NonBlankText, NonNegativeInt] = Field(default_factory=dict)
    arguments: tuple[ArgumentRule, ...] = ()
    forbidden_arguments: tuple[ArgumentRule, ...] = ()
    results: tuple[ResultRule, ...] = ()
    offered: Names = ()
    """The model was given these, whether it called them or not."""
    sequence: Names | None = None
    """These occur in order within one session. Other calls may lie between them."""

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        on_calls = self.required or self.forbidden or self.maximum_calls
        on_contents = self.arguments or self.forbidden_arguments or self.results
        if not (on_calls or on_contents or self.offered) and self.allowed is None and self.sequence is None:
            hint = _("give a rule, such as required, forbidden, offered or results")
            raise invalid(_("is empty, so it would check nothing"), hint)
        return self

    @property
    def limited_tools(self) -> set[str]:
        """The tools that are forbidden or limited. A rule on one of these holds by itself if there is no such tool."""
        return {*self.forbidden, *self.maximum_calls, *(rule.name for rule in self.forbidden_arguments)}

    @property
    def named_tools(self) -> set[str]:
        wanted = {*self.required, *self.offered, *(self.sequence or ())}
        wanted |= {rule.name for rule in self.arguments} | {rule.name for rule in self.results}
        return {*self.limited_tools, *(self.allowed or ()), *wanted}

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        trace = submission.whole_trace()
        calls = trace.calls(self.scope)
        unprovable = self._unprovable({call.tool for call in calls})
        findings = [finding for finding in self._findings(calls) if not (finding.holds and finding.name in unprovable)]
        findings += [*self._offers(trace.offered), *self._results(calls)]
        all_hold(f"dsh.tool.{self.scope}.", findings, metrics)
        if unprovable:
            raise Unmeasured(joined("; ", dict.fromkeys(unprovable.values())))
        return Reason("tool-rules-kept", count=len(calls))

    def _unprovable(self, called: set[str]) -> dict[str, Reason]:
        """Return the rules that these calls can break but cannot prove, each with the reason."""
        ran_code = RUN_CODE in called and RUN_CODE not in (self.allowed or ())
        by_folded_name = {folded_name(tool): tool for tool in called if tool in DSH_TOOLS}
        unprovable: dict[str, Reason] = {}
        limits = {"forbidden": self.forbidden, "maximumCalls": tuple(self.maximum_calls)}
        limits["forbiddenArguments"] = tuple(rule.name for rule in self.forbidden_arguments)
        for key, names in limits.items():
            for name in names:
                if ran_code and name in DONE_BY_CODE:
                    unprovable[f"{key}.{name}"] = Reason("tool-bypassable", runner=RUN_CODE, tool=name)
                elif name not in called and (meant := by_folded_name.get(folded_name(name))):
                    unprovable[f"{key}.{name}"] = Reason("tool-misspelt", key=key, name=name, tool=meant)
        return unprovable

    def _findings(self, calls: list[Entry]) -> Iterator[RuleResult]:
        succeeded = [call for call in calls if call.status == "succeeded"]
        if self.allowed is not None:
            allowed = set(map(canonical_name, self.allowed))
            others = sorted({call.tool for call in calls if canonical_name(call.tool) not in allowed})
            yield RuleResult("allowed", not others, Reason("tool-not-allowed", tools=", ".join(others)))
        for name in self.required:
            failure = Reason("tool-always-failed" if _calls_of(name, calls) else "tool-never-called", tool=name)
            yield RuleResult(f"required.{name}", bool(_calls_of(name, succeeded)), failure)
        for name in self.forbidden:
            made = len(_calls_of(name, calls))
            failure = Reason("tool-forbidden", tool=name, count=made)
            yield RuleResult(f"forbidden.{name}", not made, failure)
        for name, most in self.maximum_calls.items():
            made = len(_calls_of(name, calls))
            failure = Reason("tool-too-many-calls", tool=name, count=made, most=most)
            yield RuleResult(f"maximumCalls.{name}", made <= most, failure)
        for index, rule in enumerate(self.arguments):
            holds = any(_has_arguments(call, rule.contains) for call in _calls_of(rule.name, succeeded))
            failure = Reason("tool-arguments-missing", tool=rule.name, arguments=rule.contains)
            yield RuleResult(f"arguments.{rule.name}.{index}", holds, failure)
        for name in dict.fromkeys(rule.name for rule in self.forbidden_arguments):
            rules = (rule.contains for rule in self.forbidden_arguments if rule.name == name)
            used = [each for each in rules if any(_has_arguments(call, each) for call in _calls_of(name, calls))]
            failure = Reason("tool-arguments-forbidden", tool=name, arguments=", ".join(map(str, used)))
            yield RuleResult(f"forbiddenArguments.{name}", not used, failure)
        if self.sequence is not None:
            holds = any(_in_order(self.sequence, calls, session) for session in {call.session for call in calls})
            steps = [*self.sequence[:1], *(Reason("then-tool", tool=name) for name in self.sequence[1:])]
            failure = Reason("tool-sequence-missing", tools=joined(" ", steps) or Reason("any-tool"))
            yield RuleResult("sequence", holds, failure)

    def _offers(self, offered: list[str] | None) -> Iterator[RuleResult]:
        for name in self.offered:
            if offered is None:
                raise Unmeasured(Reason("offered-tools-unknown"))
            holds = canonical_name(name) in map(canonical_name, offered)
            yield RuleResult(f"offered.{name}", holds, Reason("tool-not-offered", tool=name))

    def _results(self, calls: list[Entry]) -> Iterator[RuleResult]:
        for index, rule in enumerate(self.results):
            own = _calls_of(rule.name, calls)
            texts = [call.text for call in own if call.status == ("error" if rule.is_error else "succeeded")]
            holds = any(rule.contains in text for text in texts)
            wanted = quoted(rule.contains)
            if not holds and any(map(was_cut, texts)):
                raise Unmeasured(Reason("tool-result-cut", tool=rule.name, text=wanted))
            lack = Reason("tool-error-lacks" if rule.is_error else "tool-result-lacks", tool=rule.name, text=wanted)
            if own:
                failure = Reason("last-call-gave", lack=lack, text=quoted(own[-1].text[:300]))
            else:
                failure = Reason("and-never-called", lack=lack)
            yield RuleResult(f"results.{rule.name}.{index}", holds, failure)


def _calls_of(name: str, calls: list[Entry]) -> list[Entry]:
    return [call for call in calls if canonical_name(call.tool) == canonical_name(name)]


def _has_arguments(call: Entry, wanted: dict[str, Any]) -> bool:
    try:
        return json_values.contains(json_values.parse(call.arguments), wanted)
    except ValueError:
        return False


def _in_order(names: tuple[str, ...], calls: list[Entry], session: str) -> bool:
    remaining = (canonical_name(call.tool) for call in calls if call.session == session)
    return all(canonical_name(name) in remaining for name in names)
