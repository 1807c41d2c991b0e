"""Decides a trial's outcome. It is a pure function of what was found, and the only place where that is decided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from dsh_bench.reasons import NO_REASON, Reason, joined
from dsh_bench.results.scorecard import AssertionResult, Trial, TrialOutcome


@dataclass(frozen=True)
class SolutionFails:
    """A command fails on the case's own solution too."""

    detail: Reason


@dataclass(frozen=True)
class LackedFromStart:
    """A command lacks the same program or library on the untouched files of a case that has no solution."""

    lack: Reason


ControlFailure = SolutionFails | LackedFromStart


@dataclass(frozen=True)
class Facts:
    """All that bears on a trial's outcome. Assertions are named by their index."""

    fault: Reason | None = None
    """Why nothing was measured."""
    agent_failure: Reason | None = None
    """The agent ran out of time, tokens or context, or wrote a tool call that cannot be read."""
    assertions: Sequence[AssertionResult] = ()
    controls: Mapping[int, ControlFailure] = field(default_factory=dict)
    """The failed commands that also failed in a control run, which had no agent."""
    unrepeated: Collection[int] = ()
    """In a regrade without the trial's ignored files, the commands that did not repeat their stored result."""
    refusal: Reason | None = None
    """The sandbox refused the trial something that it could have had on the user's own machine."""
    left_running: Reason | None = None
    """The background commands that were ended before grading."""


@dataclass(frozen=True)
class Grade:
    outcome: TrialOutcome
    reason: Reason
    assertions: list[AssertionResult]
    """With each one that says nothing about the agent marked as an error."""


def decide(facts: Facts) -> Grade:
    """Decide between a pass, a failure of the agent's, and an error that measured nothing."""
    if facts.fault is not None:
        return Grade("error", facts.fault, [])
    assertions = [_discounted(index, result, facts) for index, result in enumerate(facts.assertions)]
    deciding = min((result for result in assertions if not result.passed), key=_rank, default=None)
    if facts.agent_failure:
        reason = facts.agent_failure
    elif deciding is None:
        return Grade("pass", NO_REASON, assertions)
    elif deciding.error:
        return Grade("error", deciding.reason, assertions)
    else:
        reason = deciding.reason
    if facts.refusal:
        return Grade("error", joined("\n", [facts.refusal, reason]), assertions)
    return Grade("fail", joined("\n", [reason, facts.left_running or ""]), assertions)


def with_outcome(trial: Trial, facts: Facts) -> Trial:
    """Return a copy of the trial, with the outcome that follows from the facts."""
    return trial.model_copy(update=vars(decide(facts)))


def _discounted(index: int, result: AssertionResult, facts: Facts) -> AssertionResult:
    """Turn a result into an error if something other than the agent's work may explain it."""
    match facts.controls.get(index):
        case SolutionFails(detail):
            cause = Reason("solution-fails", detail=detail)
        case LackedFromStart(lack):
            cause = Reason("lack-without-solution", lack=lack)
        case _ if index in facts.unrepeated:
            cause = Reason("not-regraded-doubtful", reason=Reason("ignored-not-stored"))
        case _:
            return result
    return result.model_copy(update={"passed": False, "error": True, "detail": cause})


def _rank(result: AssertionResult) -> int:
    """Order the unmet assertions. The first one decides.

    A check that could not be made outranks a failed one, since a missing build tool fails those after it. The judge is
    the exception: a trial that has failed without it has failed.
    """
    if result.judged:
        return 3 if result.error else 2
    return 0 if result.error else 1
