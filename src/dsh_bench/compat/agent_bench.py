"""Converts the scorecards of dsh-agent-bench into ours."""

from typing import Any

from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Review, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.summary import summarize

AGENT_BENCH = "dsh-agent-bench"
AGENT_BENCH_SCHEMA = f"{AGENT_BENCH}/scorecard"


def from_agent_bench(data: dict[str, Any]) -> Scorecard:
    """Convert a scorecard, and redact it, since that tool stored output as it came."""
    redact = Redactor()
    cases = [
        CaseResult(id=case["id"], title=case.get("title") or "", trials=[_trial(case, redact)])
        for case in data["cases"]
    ]
    judges = {review.judge for case in cases if (review := case.trials[0].review) and review.judge}
    return Scorecard(
        run_id=data["runId"],
        suite_id=data["suiteId"],
        suite_title=data.get("suiteTitle") or "",
        started_at=data["startedAt"],
        finished_at=data["finishedAt"],
        complete=True,
        imported=True,
        setup=Setup(target=AGENT_BENCH, judge=", ".join(sorted(judges)) or None),
        summary=summarize(cases),
        cases=cases,
    )


def _trial(case: dict[str, Any], redact: Redactor) -> Trial:
    trial = Trial(
        outcome="pass", started_at=case.get("startedAt") or "", duration_ms=round(case.get("durationMs") or 0)
    )
    trial.assertions = [
        AssertionResult(
            kind=each["kind"],
            subject=each.get("path") or "",
            passed=each["passed"],
            detail=redact(each.get("detail") or ""),
        )
        for each in case.get("assertions") or ()
    ]
    agent = case.get("agent") or {}
    error = Reason.text(redact(case.get("error") or agent.get("error") or Reason("agent-did-not-run")))
    if error.startswith("timeout"):
        trial.outcome, trial.reason, trial.agent_failure = "fail", error, error
    elif case.get("error") or agent.get("ok") is False:  # That tool called this a failure, though nothing was measured.
        trial.outcome, trial.reason = "error", error
    elif not case["passed"]:
        unmet = (each.reason for each in trial.assertions if not each.passed)
        trial.outcome, trial.reason = "fail", next(unmet, Reason("ending-unknown"))
    if llm := case.get("llm"):
        reason = redact(llm.get("reason") or llm.get("error") or "")
        trial.review = Review(
            score=llm.get("score"),
            approved=llm.get("approved"),
            min_score=llm.get("minScore", 0.7),
            reason=reason,
            judge=llm.get("reviewerModel") or "",
        )
    return trial
