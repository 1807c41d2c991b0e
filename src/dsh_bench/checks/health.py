"""Defines the assertions on how the run went, and the metrics that every trace publishes."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, model_validator

from dsh_bench.checks.base import Assertion, Failed, RuleResult, Submission, Unmeasured, all_hold
from dsh_bench.checks.tool_names import canonical_name
from dsh_bench.documents.schema import Document, Names, NonBlankText, invalid
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason, joined
from dsh_bench.results.prices import Dollars
from dsh_bench.results.trace import Session, Trace

_PREFIX = "dsh.health."


class SubagentAllowance(Document):
    """It fits when each field that it gives is equal, so an empty one allows every failure."""

    session_id: NonBlankText | None = None
    stop_reason: NonBlankText | None = None

    def fits(self, session: Session) -> bool:
        return self.session_id in (None, session.id) and self.stop_reason in (None, session.stop_reason)


class ExecutionHealth(Assertion):
    """The root completed, every call got a result, no tool failed, and every subagent completed."""

    kind: Literal["execution-health"]
    allow_tool_errors: Names = ()
    allow_subagent_failures: tuple[SubagentAllowance, ...] = ()
    only_if_traced: bool = False
    """Pass for a command target, which has no trace."""

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if self.only_if_traced and not submission.trace:
            return Reason("healthy-without-trace")
        all_hold(_PREFIX, self.findings(submission.whole_trace()), metrics)
        return Reason("healthy")

    def findings(self, trace: Trace) -> list[RuleResult]:
        calls = trace.calls()
        unpaired = sorted({call.tool for call in calls if call.status == "unpaired"})
        allowed = set(map(canonical_name, self.allow_tool_errors))
        failed = (call for call in calls if call.status == "error" and not call.declined)
        errors = [call.headline for call in failed if canonical_name(call.tool) not in allowed]
        children = [
            child.stop_reason or Reason("never-finished") for child in trace.sessions[1:] if not self._is_fine(child)
        ]
        return [
            RuleResult(
                "rootCompleted",
                trace.root.finish == "completed",
                Reason("root-ended", ending=trace.root.finish or Reason("ending-unknown")),
            ),
            RuleResult("pairedTools", not unpaired, Reason("call-unanswered", tools=", ".join(unpaired))),
            RuleResult("toolErrors", not errors, Reason("tool-errors", calls=joined(", ", errors[:3]))),
            RuleResult("subagents", not children, Reason("subagents-incomplete", endings=joined(", ", children[:5]))),
        ]

    def _is_fine(self, child: Session) -> bool:
        if child.status is None:
            return False
        completed = (child.status, child.stop_reason) == ("ok", "completed")
        return completed or any(allowance.fits(child) for allowance in self.allow_subagent_failures)


class Limits(Assertion):
    """The trial stayed within these figures, subagents included. They are checked once the agent has ended."""

    kind: Literal["limits"]
    max_steps: NonNegativeInt | None = None
    max_tokens: NonNegativeInt | None = None
    max_cost_usd: Dollars | None = None
    max_latency_ms: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if {self.max_steps, self.max_tokens, self.max_cost_usd, self.max_latency_ms} == {None}:
            raise invalid(
                _("is empty, so it would check nothing"), _("give maxSteps, maxTokens, maxCostUsd or maxLatencyMs")
            )
        return self

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        steps = sum(session.steps for session in submission.trace.sessions) if submission.trace else None
        counted = submission.usage is not None and submission.usage.total > 0  # Some endpoints report no usage.
        figures = [
            (Reason("unit-steps"), steps, self.max_steps),
            (Reason("unit-tokens"), submission.usage.total if submission.usage and counted else None, self.max_tokens),
            (Reason("unit-dollars"), submission.cost_usd if counted else None, self.max_cost_usd),
            (Reason("unit-ms"), submission.duration_ms, self.max_latency_ms),
        ]
        found, exceeded = [], False
        for unit, used, most in figures:
            if most is not None:
                if used is None:
                    raise Unmeasured(Reason("limit-unknown", unit=unit))
                found.append(Reason("limit-used", used=f"{used:.10g}", unit=unit, most=f"{most:.10g}"))
                exceeded |= used > most
        if exceeded:
            raise Failed(joined(", ", found))
        return joined(", ", found)


def trace_metrics(trace: Trace) -> dict[str, float]:
    """Return a trace's metrics, with no allowances. An `execution-health` assertion replaces those on health."""
    root, sessions = trace.root, trace.sessions
    health = ExecutionHealth(kind="execution-health").findings(trace)
    return {_PREFIX + finding.name: float(finding.holds) for finding in health} | {
        "dsh.root.steps": root.steps,
        "dsh.root.modelCalls": root.model_calls,
        "dsh.root.toolCalls": len(trace.calls("root")),
        "dsh.tree.sessions": len(sessions),
        "dsh.tree.steps": sum(session.steps for session in sessions),
        "dsh.tree.modelCalls": sum(session.model_calls for session in sessions),
        "dsh.tree.toolCalls": len(trace.calls()),
    }
