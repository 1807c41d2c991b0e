"""Grades an attempt: it gathers the facts from which `outcome.py` decides, and records the work."""

import json
from collections.abc import Sequence
from dataclasses import replace

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.base import Submission
from dsh_bench.checks.command import ShellAssertion
from dsh_bench.checks.health import trace_metrics
from dsh_bench.checks.tool_names import with_declared
from dsh_bench.reasons import Reason
from dsh_bench.redaction import clip
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, Trial
from dsh_bench.results.trace import Trace
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.control import control_failures
from dsh_bench.trial.outcome import Facts, decide, with_outcome
from dsh_bench.trial.prepare.installed import Installed
from dsh_bench.trial.recording import record_work
from dsh_bench.trial.setup import submission_of
from dsh_bench.trial.spec import PlaySolution, RestoreStored, RunAgent, TrialResult, TrialSpec
from dsh_bench.trial.worker import ReadyAgent, TrialContext, Worker

_STAYS_IN_SANDBOX = "stays-in-sandbox"


def grade(spec: TrialSpec, worker: Worker, sandbox: Sandbox, attempt: Attempt, trial: Trial) -> TrialResult:
    """End the attempt's processes, record what it changed, run the assertions, and give the trial its outcome."""
    context, file_limit = worker.context(spec.conditions), worker.project.settings.max_artifact_bytes
    facts = Facts(attempt.fault.reason if attempt.fault else None, trial.agent_failure)
    with worker.checks_lock.shared():
        sandbox.end_agent_phase()
        artifacts = spec.work.artifacts if isinstance(spec.work, RestoreStored) else None
        if isinstance(spec.work, RunAgent) and context.agent:
            _complete_report(attempt, context.agent)
            artifacts = record_work(spec.case, attempt, sandbox.workspace, context.redact, file_limit)
            trial.answer = clip(artifacts.answer, limits.ANSWER_CHARS)
        if not attempt.fault:
            submission = _submission(spec.case, context, sandbox, attempt, trial)
            results = _run_assertions(spec, context, submission, trial)
            facts = replace(facts, assertions=results)
            artifacts = artifacts and _with_logs(artifacts, submission, file_limit)
        if spec.keep_as:
            trial.sandbox_dir = sandbox.keep_workspace(*spec.keep_as)
    if decide(facts).outcome == "fail":
        facts = _with_facts_of_failure(facts, spec, worker, sandbox, attempt)
    facts = replace(facts, unrepeated=_unrepeated(spec, facts.assertions) - facts.controls.keys())
    for index in facts.unrepeated:
        trial.metrics.pop(spec.case.assertions[index].metric or "", None)
    trial = with_outcome(trial, facts)
    return TrialResult(trial, artifacts, attempt.fault or _judge_fault(trial, context), attempt.reported)


def _complete_report(attempt: Attempt, agent: ReadyAgent) -> None:
    """Have the runtime's report name the user's own files, and in PTC mode the tools that a program can call."""
    reported = attempt.reported
    if reported.system_prompt:
        reported.system_prompt = agent.with_original_paths(reported.system_prompt)
        if reported.tools:
            reported.tools = with_declared(reported.tools, reported.system_prompt)
    if attempt.trace and reported.tools is not None:
        attempt.trace.offered = reported.tools


def _submission(case: Case, context: TrialContext, sandbox: Sandbox, attempt: Attempt, trial: Trial) -> Submission:
    return replace(
        submission_of(case, context, sandbox),
        answer=attempt.answer,
        answer_cut=attempt.answer_cut,
        trace=attempt.trace,
        usage=trial.usage,
        cost_usd=trial.cost_usd,
        duration_ms=trial.duration_ms,
    )


def _run_assertions(
    spec: TrialSpec, context: TrialContext, submission: Submission, trial: Trial
) -> list[AssertionResult]:
    """Run every assertion in the order written. Their metrics and the judge's cost are added to the trial."""
    results = [assertion.result(submission, trial.metrics) for assertion in spec.case.assertions]
    results += _reached_for_answers(spec, context, submission.trace)
    trial.judge_cost_usd += submission.judge_cost_usd
    if submission.trace:
        trial.metrics = trace_metrics(submission.trace) | trial.metrics
    for result in results:
        result.subject = submission.redact.clip(result.subject, limits.DETAIL_CHARS)
        result.detail = submission.as_stored(result.detail)
    return results


def _reached_for_answers(spec: TrialSpec, context: TrialContext, trace: Trace | None) -> list[AssertionResult]:
    """Fail a trial that looked into its suite's folder, where no sandbox hides that."""
    if isinstance(spec.work, RestoreStored):
        return [result for result in spec.work.trial.assertions if result.kind == _STAYS_IN_SANDBOX]
    if context.confinement.policy or not trace:
        return []
    folder = spec.conditions.suite_folder
    spellings = (str(folder), json.dumps(str(folder))[1:-1])
    for call in trace.calls():
        if any(spelling in call.arguments or spelling in call.text for spelling in spellings):
            detail = Reason("reached-outside", tool=call.tool, folder=folder)
            return [AssertionResult(kind=_STAYS_IN_SANDBOX, passed=False, detail=detail)]
    return []


def _with_logs(artifacts: Artifacts, submission: Submission, limit: int) -> Artifacts:
    logs = {submission.redact(line): submission.as_stored(log, limit) for line, log in submission.logs.items()}
    return artifacts.model_copy(update={"logs": logs})


def _unrepeated(spec: TrialSpec, results: Sequence[AssertionResult]) -> set[int]:
    """Find the commands that may have a new result only because the stored work lacks its ignored files."""
    if not (isinstance(spec.work, RestoreStored) and spec.work.artifacts.lacks_only_ignored_files):
        return set()
    stored = {(each.kind, each.subject, each.passed) for each in spec.work.trial.assertions if not each.error}
    return {
        index
        for index, (assertion, result) in enumerate(zip(spec.case.assertions, results, strict=False))
        if isinstance(assertion, ShellAssertion)
        and not result.error
        and (result.kind, result.subject, result.passed) not in stored
    }


def _with_facts_of_failure(facts: Facts, spec: TrialSpec, worker: Worker, sandbox: Sandbox, attempt: Attempt) -> Facts:
    """Add the facts that matter only to a trial that would fail. A control run is too slow to make for every trial."""
    context = worker.context(spec.conditions)
    if refusal := _refusal(facts, spec.case, context, sandbox, attempt.trace):
        return replace(facts, refusal=refusal)
    if attempt.left_running:
        commands = context.redact.clip("; ".join(attempt.left_running), limits.DETAIL_CHARS)
        facts = replace(facts, left_running=Reason("left-running", commands=commands))
    if isinstance(spec.work, PlaySolution) and spec.case.solution:  # It is a control run itself.
        return facts
    return replace(facts, controls=control_failures(worker, spec.case, spec.conditions, facts.assertions))


def _refusal(facts: Facts, case: Case, context: TrialContext, sandbox: Sandbox, trace: Trace | None) -> Reason | None:
    """Tell from a trial's output whether the sandbox refused it something that it needed."""
    outputs = [call.text for call in trace.calls()] if trace else []
    sandbox.slash_tmp.notice_refusals(*outputs)
    if sandbox.slash_tmp.was_refused:
        return Reason("tmp-refused")
    installed = context.dependencies.installed(case)
    if isinstance(installed, Installed) and installed.refused_a_download([*outputs, decide(facts).reason.outside_text]):
        return Reason("download-refused")
    return None


def _judge_fault(trial: Trial, context: TrialContext) -> Fault | None:
    """Stop the run if the trial lacks only a verdict of the judge, and no later trial could get one either."""
    lacks_only_the_judge = {result.judged for result in trial.assertions if result.error} == {True}
    if trial.outcome == "error" and lacks_only_the_judge and context.judge and context.judge.permanent_failure:
        return Fault(trial.reason, "run")
    return None
