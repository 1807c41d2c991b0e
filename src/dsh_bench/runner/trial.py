"""The steps of one trial."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.command import Command, not_installed, with_output
from dsh_bench.checks.programs import missing_programs
from dsh_bench.errors import Interrupted
from dsh_bench.redaction import clip
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.record import now
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.trace import Entry, Usage
from dsh_bench.runner.changed_files import store_changes
from dsh_bench.runner.events import AgentActivity, Emit, TrialFinished, TrialRetried, TrialStarted
from dsh_bench.runner.grading import grade, review, submission_of, trespasses
from dsh_bench.runner.lane import Lane
from dsh_bench.sandbox.sandbox import Sandbox

RETRY_PAUSES_SECONDS = (1.0, 4.0)
_SETUP_SECONDS = 600


@dataclass(frozen=True)
class Job:
    lane: Lane
    recorder: Recorder
    case: Case
    number: int
    earlier: Trial | None = None
    """The error that this trial replaces."""


@dataclass(frozen=True)
class Turn:
    """A trial's place in the queue. Its sandbox is made before its turn, and cleared after it."""

    wait: Callable[[], None]
    end: Callable[[Trial, Fault | None], None]
    emit: Emit


def run_trial(job: Job, turn: Turn) -> None:
    """Only a fault that measured nothing is retried, so a failure never turns into a pass."""
    lane, case, earlier = job.lane, job.case, job.earlier
    key = job.recorder.run, case.id, job.number
    retries = [*earlier.retries, Retry(reason=earlier.reason, cost_usd=earlier.cost_usd)] if earlier else []

    def on_activity(entry: Entry, usage: Usage) -> None:
        turn.emit(AgentActivity(*key, entry, usage, lane.cost_usd(usage)))

    for pause_s in (*RETRY_PAUSES_SECONDS, None):
        with Sandbox(lane.confinement, case.fixture) as sandbox:
            obstacle = prepare(sandbox, case)
            conversation = None if obstacle else lane.agent.start(sandbox, case)
            turn.wait()
            turn.emit(TrialStarted(*key))
            trial = Trial(number=job.number, outcome="error", started_at=now(), retries=retries)
            started = time.monotonic()
            attempt = (
                conversation.run(case.turns, lane.timeout_s(case), on_activity)
                if conversation
                else Attempt(fault=obstacle)
            )
            trial.duration_ms = round((time.monotonic() - started) * 1000)
            trial.usage, trial.cost_usd = attempt.usage, lane.cost_usd(attempt.usage)
            if attempt.fault:
                trial.reason = lane.redact.clip(attempt.fault.reason, limits.DETAIL_CHARS)
            if not (attempt.fault and attempt.fault.scope == "passing" and pause_s is not None):
                _conclude(job, sandbox, attempt, trial)
                turn.emit(TrialFinished(*key, trial))
                turn.end(trial, attempt.fault)
                return
        retries = [*retries, Retry(reason=trial.reason, cost_usd=trial.cost_usd)]
        turn.emit(TrialRetried(*key, trial.reason))
        if sandbox.stop.wait(pause_s):
            raise Interrupted


def prepare(sandbox: Sandbox, case: Case) -> Fault | None:
    """Run the case's setup. What cannot be graded is found here, before a model call is spent on it."""
    for line in (assertion.run for assertion in case.assertions if isinstance(assertion, Command)):
        if missing := missing_programs(line, sandbox.confinement.environment["PATH"]):
            return Fault(not_installed(missing[0]))
    if case.setup:
        finished = sandbox.run(case.setup, _SETUP_SECONDS)
        if finished.exit_code != 0:
            ending = "timed out" if finished.exit_code is None else f"exited with {finished.exit_code}"
            return Fault(with_output(f"the setup command {ending}", finished))
        sandbox.workspace.accept_setup()
    return None


def _conclude(job: Job, sandbox: Sandbox, attempt: Attempt, trial: Trial) -> None:
    lane, case = job.lane, job.case
    sandbox.settle()
    artifacts = _artifacts(lane, case, attempt)
    store_changes(sandbox.workspace, artifacts, lane.redact, lane.file_limit)
    trial.answer, trial.agent_failure = clip(artifacts.answer, limits.ANSWER_CHARS), attempt.failure
    if not attempt.fault:
        submission = submission_of(case, sandbox, lane.redact, lane.judge, attempt, trial)
        grade(case, submission, trial, [] if lane.confinement.policy else trespasses(attempt.trace, lane.suite.folder))
    if lane.keep:
        name = job.recorder.run.files.artifacts(case.id, job.number).stem
        trial.sandbox_dir = sandbox.keep_workspace(job.recorder.run.card.run_id, lane.suite.id, name)
    job.recorder.save(case.id, trial, artifacts, _newly_reported(job.recorder.run.card.setup, attempt))
    with contextlib.suppress(Interrupted):  # The trial is saved, and counts without its review.
        if lane.reviews_wanted and review(case, lane.judge, trial, artifacts):
            job.recorder.save(case.id, trial)
    if trial.outcome == "error" and lane.judge and lane.judge.lasting_failure == trial.reason.partition(": ")[2]:
        attempt.fault = Fault(trial.reason, "run")


def _artifacts(lane: Lane, case: Case, attempt: Attempt) -> Artifacts:
    artifacts = Artifacts(answer=lane.redact.clip(attempt.answer, lane.file_limit))
    if attempt.answer_cut or artifacts.answer != attempt.answer:
        artifacts.altered["answer"] = "the answer was cut or redacted"
    if attempt.trace:
        entries = [entry.redacted(lane.redact) if entry.kind == "tool" else entry for entry in attempt.trace.entries]
        artifacts.trace = attempt.trace.model_copy(update={"entries": entries})
        if entries != attempt.trace.entries:
            artifacts.altered["trace"] = "tool arguments were cut or redacted"
    else:
        artifacts.task = [lane.redact.clip(task, limits.TRACE_TEXT_CHARS) for task in case.turns]
    return artifacts


def _newly_reported(setup: Setup, attempt: Attempt) -> Setup | None:
    if setup.system_prompt is not None or "tools" not in attempt.reported:
        return None
    return setup.model_copy(update={"system_prompt": ""} | attempt.reported)
