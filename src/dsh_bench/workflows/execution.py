"""Carrying out planned runs: their trials, their events and their scorecards."""

from dataclasses import dataclass

from dsh_bench.cases.model import Case
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.run import run_report
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run
from dsh_bench.runner.estimate import estimate
from dsh_bench.runner.events import Emit, Notice, RunFinished, RunStarted
from dsh_bench.runner.lane import Lane
from dsh_bench.runner.scheduler import INTERRUPTED, Budget, Scheduler
from dsh_bench.runner.trial import Job
from dsh_bench.settings.project import Project
from dsh_bench.workflows.request import RunResult
from dsh_bench.workflows.workbench import Workbench


@dataclass(frozen=True)
class Plan:
    """A run that is ready to start or to go on."""

    lane: Lane
    cases: list[Case]
    run: Run


def execute(bench: Workbench, groups: list[list[Plan]], budget: Budget, emit: Emit) -> RunResult:
    """Run the groups one after another, and within each the plans' trials in turn."""
    for plan in (plan for plans in groups for plan in plans):
        require_price(bench.project, plan.lane.agent.setup, budget)
    bench.project.store.create()
    result = RunResult()
    for plans in groups:
        stop_reason = _execute_together(bench, plans, budget, emit)
        result.runs += [plan.run for plan in plans]
        if stop_reason:
            result.interrupted = stop_reason == INTERRUPTED
            result.cut_short = plans is not groups[-1]
            break
    return result


def require_price(project: Project, setup: Setup, budget: Budget) -> None:
    if budget.limit_usd is not None and not project.price(setup.model):
        cause = _("no price is known for {model}", model=setup.model or setup.target)
        raise refuse("--budget", cause, _("add the model under `prices` in bench.yaml, or drop --budget"))


def finish(recorder: Recorder, stop_reason: str | None = None) -> None:
    """Write both scorecards."""
    recorder.finish(stop_reason)
    write_atomically(recorder.run.files.markdown, markdown(run_report(recorder.run.card)))


def _execute_together(bench: Workbench, plans: list[Plan], budget: Budget, emit: Emit) -> str | None:
    recorders: list[Recorder] = []
    stop_reason, refused = None, False
    try:
        recorders += (Recorder(plan.run) for plan in plans)
        queues = [_jobs(plan, recorder) for plan, recorder in zip(plans, recorders, strict=True)]
        for plan, jobs in zip(plans, queues, strict=True):
            emit(RunStarted(plan.run, len(jobs), estimate(bench.project.store, plan.run.card, len(jobs))))
            for notice in _notices(plan):
                emit(Notice(notice))
        # Whoever goes second finds the model's cache warm, so the targets take turns to go first.
        rounds = [row[:: -1 if index % 2 else 1] for index, row in enumerate(zip(*queues, strict=True))]
        scheduler = Scheduler(plans[0].lane.agent.setup.jobs, emit, bench.stop, budget)
        stop_reason = scheduler.run(job for row in rounds for job in row)
    except BaseException as error:
        stop_reason = plans[0].lane.redact(str(error)) or INTERRUPTED
        refused = isinstance(error, BenchError)
        raise
    finally:
        for recorder in recorders:
            if refused and not any(case.trials for case in recorder.run.card.cases):
                recorder.discard()
            else:
                finish(recorder, stop_reason)
    for plan in plans:
        emit(RunFinished(plan.run))
    return stop_reason


def _jobs(plan: Plan, recorder: Recorder) -> list[Job]:
    """Every trial that has not been measured. Each case gets its first before any gets its second."""
    done = {(case.id, trial.number): trial for case in plan.run.card.cases for trial in case.trials}
    return [
        Job(plan.lane, recorder, case, number, earlier)
        for number in range(1, plan.run.card.repeat + 1)
        for case in plan.cases
        if (earlier := done.get((case.id, number))) is None or earlier.outcome == "error"
    ]


def _notices(plan: Plan) -> list[str]:
    notices = []
    setup = plan.run.card.setup
    if setup.confinement != "landlock":
        notices.append(_("Landlock is not available here, so the bench cannot confine the agent or hide the answers."))
    if setup.scripted and (unsolved := sum(not case.solution for case in plan.cases)):
        notices.append(_("{count} of the cases have no solution for the scripted model to play.", count=unsolved))
    if plan.lane.reviews_wanted and not plan.lane.judge and any(case.review for case in plan.cases):
        notices.append(_("Reviews are skipped, since there is no judge. JUDGE_* names one."))
    return notices
