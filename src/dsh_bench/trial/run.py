"""Runs the steps of one trial: a function from a `TrialSpec` to a `TrialResult`. It saves nothing."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Conversation, Fault, Task
from dsh_bench.agents.retrying import RetryPolicy
from dsh_bench.cases.model import Case
from dsh_bench.errors import Interrupted
from dsh_bench.reasons import Reason
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.results.trace import Entry, Trace, Usage
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.control import command_that_cannot_start
from dsh_bench.trial.grading import grade
from dsh_bench.trial.progress import Activity, Graded, Preparing, Retried, Started, TrialProgress
from dsh_bench.trial.replay import PlayedWork, RestoredWork
from dsh_bench.trial.setup import open_sandbox, set_up
from dsh_bench.trial.spec import PlaySolution, RestoreStored, RunAgent, TrialResult, TrialSpec
from dsh_bench.trial.worker import ReadyAgent, TrialContext, Worker


@dataclass(frozen=True)
class Hooks:
    """Lets an executor follow a trial, and overlap its slow ends with other trials."""

    report: Callable[[TrialProgress], None] = lambda _progress: None
    wait_to_start: Callable[[], None] = lambda: None
    """Called once the agent has booted."""
    clean_up: Callable[[Callable[[], None]], object] = lambda step: step()
    """Given the deletion of the sandbox, which may wait until the result has been delivered."""


def run_trial(spec: TrialSpec, worker: Worker, hooks: Hooks = Hooks()) -> TrialResult:
    context = worker.context(spec.conditions)
    with worker.checkouts.opened(spec.case) as case:
        spec = spec.with_case(case)
        result = _with_review(spec, context, _run_with_retries(spec, worker, hooks), hooks)
    return replace(result, judge_usage_missing=bool(context.judge and context.judge.usage_missing))


def _run_with_retries(spec: TrialSpec, worker: Worker, hooks: Hooks) -> TrialResult:
    """Make attempts until one can be graded. Only a fault is retried, so a failure never turns into a pass."""
    context = worker.context(spec.conditions)
    policy = RetryPolicy(worker.project.settings.outage_wait_seconds)
    retries: list[Retry] = []
    while True:
        sandbox = open_sandbox(spec.case, context, lambda: hooks.report(Preparing()))
        try:
            trial, attempt = _attempt(spec, worker, sandbox, hooks)
            fault = attempt.fault
            if not (fault and (pause := policy.pause_after(fault))):
                attempt.fault = fault and _redacted_fault(policy.giving_up(fault), context)
                trial.retries += retries
                return grade(spec, worker, sandbox, attempt, trial)
        finally:
            sandbox.close()
            hooks.clean_up(sandbox.delete)
        retries.append(Retry(reason=_redacted_fault(fault, context).reason, cost_usd=trial.cost_usd))
        hooks.report(Retried(retries[-1].reason, pause))
        if sandbox.stop.wait(pause.seconds):
            raise Interrupted


def _attempt(spec: TrialSpec, worker: Worker, sandbox: Sandbox, hooks: Hooks) -> tuple[Trial, Attempt]:
    """Set the workspace up, and have the work done. The trial that it returns is not graded yet."""
    case, context = spec.case, worker.context(spec.conditions)
    agent = context.agent

    def cost_usd(usage: Usage | None) -> float | None:
        return agent.cost_usd(usage) if agent else None

    def on_activity(entry: Entry, usage: Usage) -> None:
        hooks.report(Activity(entry, usage, cost_usd(usage)))

    fault = command_that_cannot_start(worker, case, spec.conditions) if isinstance(spec.work, RunAgent) else None
    fault = fault or set_up(sandbox, case, context) or _changed_in_place(agent, case, None)
    conversation = None if fault else _start(spec, agent, sandbox)
    hooks.wait_to_start()
    hooks.report(Started())

    started_at, started = now(), time.monotonic() - sandbox.paused_s
    attempt = conversation.run(on_activity) if conversation else Attempt(fault=fault)
    duration_s = time.monotonic() - sandbox.paused_s - started
    attempt.fault = attempt.fault or _changed_in_place(agent, case, attempt.trace)
    if isinstance(spec.work, RestoreStored):
        return spec.work.trial.ungraded(), attempt
    trial = Trial(
        number=spec.number,
        outcome="error",
        agent_failure=attempt.failure,
        timed_out_after_seconds=attempt.timed_out_after_s,
        usage=attempt.usage,
        usage_missing=attempt.usage_missing,
        cost_usd=cost_usd(attempt.usage),
        started_at=started_at,
        duration_ms=round(duration_s * 1000),
    )
    return trial, attempt


def _start(spec: TrialSpec, agent: ReadyAgent | None, sandbox: Sandbox) -> Conversation:
    match spec.work:
        case RestoreStored(artifacts=artifacts):
            return RestoredWork(sandbox, artifacts)
        case PlaySolution(play, emptied):
            return PlayedWork(sandbox, play, emptied)
        case RunAgent(play):
            assert agent, "the conditions of an agent's trial have a snapshot"
            case, timeout_s = spec.case, agent.stage.snapshot.timeout_s(spec.case.timeout_s)
            has_setup = bool(case.setup_line or case.prepare_line)
            task = Task(case.id, case.turns, timeout_s, play, case.fixture, has_setup, case.replies, case.approves)
            return agent.start(sandbox, task)


def _changed_in_place(agent: ReadyAgent | None, case: Case, trace: Trace | None) -> Fault | None:
    """Find a file that the agent uses where it lies, and that has changed since its snapshot was taken."""
    calls = [call.arguments for call in trace.calls()] if trace else []
    changed = agent.stage.changed_in_place([*case.turns, *calls]) if agent else None
    return Fault(Reason("part-changed-in-place", name=changed)) if changed else None


def _redacted_fault(fault: Fault, context: TrialContext) -> Fault:
    """Redact and cut a fault's reason, and have it name the user's own files."""
    reason = context.agent.with_original_paths(fault.reason) if context.agent else fault.reason
    return replace(fault, reason=context.redact.clip(reason, limits.DETAIL_CHARS))


def _with_review(spec: TrialSpec, context: TrialContext, result: TrialResult, hooks: Hooks) -> TrialResult:
    """Add the judge's advisory opinion to a measured trial."""
    request, judge, trial = spec.case.review, context.judge, result.trial
    if not (spec.conditions.reviews and request and judge and result.artifacts) or trial.outcome == "error":
        return result
    hooks.report(Graded(result))
    with contextlib.suppress(Interrupted):  # The trial counts without its review.
        review, cost_usd = request.ask(judge, spec.case.task, result.artifacts)
        trial = trial.model_copy(update={"review": review, "judge_cost_usd": trial.judge_cost_usd + cost_usd})
    return replace(result, trial=trial)
