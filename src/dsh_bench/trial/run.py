"""The steps of one trial: a function from a `TrialSpec` to a `TrialResult`. It saves nothing."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Conversation, Fault, Task
from dsh_bench.errors import Interrupted
from dsh_bench.i18n import joined, say
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.control import excuse_broken_commands, obstacle_ahead
from dsh_bench.trial.grading import conclude
from dsh_bench.trial.prepare.installed import Installed
from dsh_bench.trial.progress import Activity, Graded, Preparing, Retried, Started, TrialProgress
from dsh_bench.trial.replay import Played, Restored
from dsh_bench.trial.retrying import RetryPolicy
from dsh_bench.trial.setup import open_sandbox, set_up
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.worker import Prepared, Worker

_DOWNLOAD_REFUSED = say("it could not add a Go module or a crate to those that `prepare` shares between trials")
_TMP_REFUSED = say("it was refused a file in /tmp: move the project and the sandboxes out of /tmp (see `bench doctor`)")


@dataclass(frozen=True)
class Hooks:
    """How an executor follows a trial, and overlaps its slow ends with other trials."""

    report: Callable[[TrialProgress], None] = lambda _progress: None
    wait_to_start: Callable[[], None] = lambda: None
    """Called once the agent has booted."""
    clean_up: Callable[[Callable[[], None]], object] = lambda step: step()
    """Given the deletion of the sandbox, which may wait until the result has been delivered."""


def run_trial(spec: TrialSpec, worker: Worker, hooks: Hooks = Hooks()) -> TrialResult:
    prepared = worker.prepare(spec.conditions)
    with prepared.checkouts.opened(spec.case) as case:
        return _run_checked_out(spec.with_case(case), worker, prepared, hooks)


def _run_checked_out(spec: TrialSpec, worker: Worker, prepared: Prepared, hooks: Hooks) -> TrialResult:
    """Only a fault that measured nothing is retried, so a failure never turns into a pass."""
    policy = RetryPolicy(worker.project.settings.outage_wait_seconds)
    retries: list[Retry] = []
    while True:
        sandbox = open_sandbox(spec.case, prepared, lambda: hooks.report(Preparing()))
        try:
            trial, attempt = _attempt(spec, prepared, sandbox, hooks)
            trial.retries += retries
            pause = policy.pause_after(attempt.fault)
            if not pause:
                attempt.fault = policy.last_word(attempt.fault)
            if attempt.fault:
                trial.reason = prepared.redact.clip(prepared.unmoved(attempt.fault.reason), limits.DETAIL_CHARS)
            if not pause:
                file_limit = worker.project.settings.max_artifact_bytes
                with prepared.checking.alongside():
                    result = conclude(spec, prepared, sandbox, attempt, trial, file_limit)
                _place_blame(spec, prepared, sandbox, result)
                if trial.outcome == "fail" and attempt.left_running:
                    commands = prepared.redact.clip("; ".join(attempt.left_running), limits.DETAIL_CHARS)
                    ended = say(
                        "ended before grading, since the agent had left it running: {commands}", commands=commands
                    )
                    trial.reason = joined("\n", [trial.reason, ended])
                break
        finally:
            sandbox.close()
            hooks.clean_up(sandbox.delete)
        hooks.report(Retried(trial.reason, pause))
        if sandbox.stop.wait(pause.seconds):
            raise Interrupted
        retries.append(Retry(reason=trial.reason, cost_usd=trial.cost_usd))
    result = _reviewed(spec, prepared, result, hooks)
    return replace(result, judge_lost_count=bool(prepared.judge and prepared.judge.lost_count))


def _attempt(spec: TrialSpec, prepared: Prepared, sandbox: Sandbox, hooks: Hooks) -> tuple[Trial, Attempt]:
    """Set the workspace up, and let the agent, or what stands in for it, do its work."""
    obstacle = obstacle_ahead(spec.case, prepared) if prepared.ready else None
    obstacle = obstacle or set_up(sandbox, spec.case, prepared) or _changed_in_place(prepared, list(spec.case.turns))
    conversation = None if obstacle else _start(spec, prepared, sandbox)
    hooks.wait_to_start()
    hooks.report(Started())
    trial, started = Trial(number=spec.number, outcome="error", started_at=now()), time.monotonic() - sandbox.paused_s
    attempt = Attempt(fault=obstacle)
    if conversation:
        attempt = conversation.run(lambda entry, usage: hooks.report(Activity(entry, usage, prepared.cost_usd(usage))))
    trial.duration_ms = round((time.monotonic() - sandbox.paused_s - started) * 1000)
    trial.usage, trial.cost_usd = attempt.usage, prepared.cost_usd(attempt.usage)
    trial.usage_missing = attempt.usage_missing
    trial.agent_failure, trial.timed_out_after_seconds = attempt.failure, attempt.timed_out_after_s
    if spec.stored:
        trial = spec.stored.trial.ungraded()
    calls = [call.arguments for call in attempt.trace.calls()] if attempt.trace else []
    attempt.fault = attempt.fault or _changed_in_place(prepared, [*spec.case.turns, *calls])
    return trial, attempt


def _place_blame(spec: TrialSpec, prepared: Prepared, sandbox: Sandbox, result: TrialResult) -> None:
    """Turn a failure that is the machine's into an error."""
    trial, trace = result.trial, result.artifacts.trace if result.artifacts else None
    if trial.outcome != "fail":
        return
    outputs = [call.text for call in trace.calls()] if trace else []
    sandbox.slash_tmp.notice_refusals(*outputs)
    installed = prepared.dependencies.installed(spec.case)
    if sandbox.slash_tmp.was_refused:
        trial.outcome, trial.reason = "error", joined("\n", [_TMP_REFUSED, trial.reason])
    elif isinstance(installed, Installed) and installed.refused_a_download([*outputs, trial.reason]):
        trial.outcome, trial.reason = "error", joined("\n", [_DOWNLOAD_REFUSED, trial.reason])
    elif prepared.ready or spec.stored or not spec.case.solution:  # Any other trial is itself a rehearsal.
        excuse_broken_commands(spec.case, prepared, trial)


def _changed_in_place(prepared: Prepared, texts: list[str]) -> Fault | None:
    changed = prepared.ready.stage.changed_in_place(texts) if prepared.ready else None
    if not changed:
        return None
    return Fault(say("{name} is not as it was in the snapshot, and the agent uses it where it lies", name=changed))


def _start(spec: TrialSpec, prepared: Prepared, sandbox: Sandbox) -> Conversation:
    if spec.stored:
        return Restored(sandbox, spec.stored.artifacts)
    if not prepared.ready:
        return Played(sandbox, spec.play, spec.emptied)
    case, timeout_s = spec.case, prepared.ready.stage.snapshot.timeout_s(spec.case.timeout_s)
    has_setup = bool(case.setup_line or case.prepare_line)
    task = Task(case.id, case.turns, timeout_s, spec.play, case.fixture, has_setup, case.replies, case.approves)
    return prepared.start(sandbox, task)


def _reviewed(spec: TrialSpec, prepared: Prepared, result: TrialResult, hooks: Hooks) -> TrialResult:
    """With the judge's advisory opinion of a measured trial."""
    request, judge, trial = spec.case.review, prepared.judge, result.trial
    if not (spec.conditions.reviews and request and judge and result.artifacts) or trial.outcome == "error":
        return result
    hooks.report(Graded(result))
    with contextlib.suppress(Interrupted):  # The trial counts without its review.
        review, cost_usd = request.ask(judge, spec.case.task, result.artifacts)
        trial = trial.model_copy(update={"review": review, "judge_cost_usd": trial.judge_cost_usd + cost_usd})
    return replace(result, trial=trial)
