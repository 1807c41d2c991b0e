"""From what an agent left to a trial's result."""

import json
from dataclasses import replace
from pathlib import Path

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.base import Submission
from dsh_bench.checks.health import trace_metrics
from dsh_bench.checks.tool_names import with_declared
from dsh_bench.i18n import say
from dsh_bench.redaction import Redactor, clip
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, Trial
from dsh_bench.results.trace import Trace
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.changed_files import store_changes
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.worker import Prepared

_STAYS_IN_SANDBOX = "stays-in-sandbox"


def conclude(
    spec: TrialSpec, prepared: Prepared, sandbox: Sandbox, attempt: Attempt, trial: Trial, file_limit: int
) -> TrialResult:
    """End the agent's processes, record what it changed, and grade that."""
    sandbox.settle()
    _complete_report(attempt, prepared)
    artifacts = spec.stored.artifacts if spec.stored else None
    if prepared.ready:
        artifacts = _artifacts(spec.case, attempt, prepared.redact, file_limit)
        store_changes(sandbox.workspace, artifacts, prepared.redact, file_limit)
        trial.answer = clip(artifacts.answer, limits.ANSWER_CHARS)
    fault, judge = attempt.fault, prepared.judge
    if not fault:
        submission = _submission(spec.case, prepared, sandbox, attempt, trial)
        _grade(spec.case, submission, trial, _trespasses(spec, prepared, attempt.trace))
        if artifacts:
            logs = {
                prepared.redact(line): submission.as_stored(log, file_limit) for line, log in submission.logs.items()
            }
            artifacts = artifacts.model_copy(update={"logs": logs})
        only_unjudged = all(result.judged for result in trial.assertions if result.error)
        if trial.outcome == "error" and only_unjudged and judge and judge.lasting_failure:
            fault = Fault(trial.reason, "run")
    if spec.keep_as:
        trial.sandbox_dir = sandbox.keep_workspace(*spec.keep_as)
    return TrialResult(trial, artifacts, fault, attempt.reported)


def _complete_report(attempt: Attempt, prepared: Prepared) -> None:
    """It names the user's own files, and in PTC mode also the tools that a program can call."""
    reported = attempt.reported
    if reported.system_prompt:
        reported.system_prompt = prepared.unmoved(reported.system_prompt)
        if reported.tools:
            reported.tools = with_declared(reported.tools, reported.system_prompt)
    if attempt.trace and reported.tools is not None:
        attempt.trace.offered = reported.tools


def _artifacts(case: Case, attempt: Attempt, redact: Redactor, file_limit: int) -> Artifacts:
    artifacts = Artifacts(answer=redact.clip(attempt.answer, file_limit))
    if attempt.answer_cut or artifacts.answer != attempt.answer:
        artifacts.altered["answer"] = say("the answer was cut or redacted")
    if attempt.trace:
        entries = [entry.redacted(redact) if entry.kind == "tool" else entry for entry in attempt.trace.entries]
        artifacts.trace = attempt.trace.model_copy(update={"entries": entries})
        if entries != attempt.trace.entries:
            artifacts.altered["trace"] = say("tool arguments were cut or redacted")
    else:
        artifacts.task = [redact.clip(task, limits.TRACE_TEXT_CHARS) for task in case.turns]
    return artifacts


def submission_of(case: Case, prepared: Prepared, sandbox: Sandbox) -> Submission:
    """With the workspace alone."""
    return Submission(
        sandbox=sandbox,
        redact=prepared.redact,
        fixture=case.fixture,
        expect=case.expect,
        hidden=case.hidden,
        task=case.task,
        judge=prepared.judge,
        solution=case.solution,
        is_from_commit=case.commit is not None,
        outdated=case.outdated,
    )


def _submission(case: Case, prepared: Prepared, sandbox: Sandbox, attempt: Attempt, trial: Trial) -> Submission:
    return replace(
        submission_of(case, prepared, sandbox),
        answer=attempt.answer,
        answer_cut=attempt.answer_cut,
        trace=attempt.trace,
        usage=trial.usage,
        cost_usd=trial.cost_usd,
        duration_ms=trial.duration_ms,
    )


def _grade(case: Case, submission: Submission, trial: Trial, extra: list[AssertionResult]) -> None:
    """Run every assertion in the order written, and fill in the trial."""
    trial.assertions = [assertion.result(submission, trial.metrics) for assertion in case.assertions] + extra
    trial.judge_cost_usd += submission.judge_cost_usd
    if submission.trace:
        trial.metrics = trace_metrics(submission.trace) | trial.metrics
    for result in trial.assertions:
        result.subject = submission.redact.clip(result.subject, limits.DETAIL_CHARS)
        result.detail = submission.as_stored(result.detail)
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


def _trespasses(spec: TrialSpec, prepared: Prepared, trace: Trace | None) -> list[AssertionResult]:
    """Where nothing hides the answers, looking at them fails the trial."""
    if spec.stored:
        return [result for result in spec.stored.trial.assertions if result.kind == _STAYS_IN_SANDBOX]
    if prepared.confinement.policy or not trace:
        return []
    folder: Path = spec.conditions.suite_folder
    spellings = (str(folder), json.dumps(str(folder))[1:-1])
    for call in trace.calls():
        if any(spelling in call.arguments or spelling in call.text for spelling in spellings):
            detail = say("a {tool} call reached into {folder}", tool=call.tool, folder=folder)
            return [AssertionResult(kind=_STAYS_IN_SANDBOX, passed=False, detail=detail)]
    return []
