"""From what an agent left to a trial's outcome."""

import json
import os
from pathlib import Path

from dsh_bench import limits
from dsh_bench.agents.base import Attempt
from dsh_bench.cases.model import Case
from dsh_bench.checks.base import Submission
from dsh_bench.checks.health import trace_metrics
from dsh_bench.judge.asking import Judge
from dsh_bench.redaction import Redactor
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, Trial
from dsh_bench.results.trace import Trace
from dsh_bench.sandbox.sandbox import Sandbox


def submission_of(
    case: Case, sandbox: Sandbox, redact: Redactor, judge: Judge | None, attempt: Attempt, trial: Trial
) -> Submission:
    return Submission(
        sandbox=sandbox,
        redact=redact,
        fixture=case.fixture,
        expect=case.expect,
        hidden=case.hidden,
        task=case.task,
        answer=attempt.answer,
        answer_cut=attempt.answer_cut,
        trace=attempt.trace,
        usage=trial.usage,
        cost_usd=trial.cost_usd,
        duration_ms=trial.duration_ms,
        judge=judge,
    )


def grade(case: Case, submission: Submission, trial: Trial, extra: list[AssertionResult]) -> None:
    """Run every assertion in the order written, and fill in the trial."""
    trial.assertions = [assertion.result(submission, trial.metrics) for assertion in case.assertions] + extra
    trial.judge_cost_usd += submission.judge_cost_usd
    if submission.trace:
        trial.metrics = trace_metrics(submission.trace) | trial.metrics
    workspace = submission.sandbox.workspace.root + os.sep  # Paths in output read better without it.
    for result in trial.assertions:
        result.subject = submission.redact.clip(result.subject, limits.DETAIL_CHARS)
        result.detail = submission.redact.clip(result.detail.replace(workspace, ""), limits.DETAIL_CHARS)
    decide(trial)


def decide(trial: Trial) -> None:
    """A check that could not be made outranks a failed one, since a missing build tool fails those after it.

    The judge is the exception: a trial that has failed without it has failed.
    """
    unmet = [result for result in trial.assertions if not result.passed]
    unmet.sort(key=lambda result: (result.judged, result.error if result.judged else not result.error))
    if trial.agent_failure:
        trial.outcome, trial.reason = "fail", trial.agent_failure
    elif unmet:
        trial.outcome, trial.reason = "error" if unmet[0].error else "fail", str(unmet[0])
    else:
        trial.outcome, trial.reason = "pass", ""


def review(case: Case, judge: Judge | None, trial: Trial, artifacts: Artifacts) -> bool:
    """Add the judge's advisory opinion to a measured trial. Returns whether it was asked."""
    if not (case.review and judge) or trial.outcome == "error":
        return False
    trial.review, cost_usd = case.review.ask(judge, case.task, artifacts)
    trial.judge_cost_usd += cost_usd
    return True


def trespasses(trace: Trace | None, suite_folder: Path) -> list[AssertionResult]:
    """Where nothing hides the answers, looking at them fails the trial."""
    spellings = (str(suite_folder), json.dumps(str(suite_folder))[1:-1])
    for call in trace.calls() if trace else ():
        if any(spelling in call.arguments or spelling in call.text for spelling in spellings):
            detail = f"a {call.tool} call reached into {suite_folder}"
            return [AssertionResult(kind="stays-in-sandbox", passed=False, detail=detail)]
    return []
