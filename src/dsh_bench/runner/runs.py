"""Carries out planned runs: their trials, their events and their scorecards."""

from collections.abc import Iterator
from contextlib import suppress

from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.run import run_report
from dsh_bench.results.history import read_outline
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import RunHead
from dsh_bench.results.store import Store
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import INTERRUPTED, Halt, Job
from dsh_bench.runner.events import Estimate, Notice, RunFinished, RunStarted
from dsh_bench.runner.plans import Plan

_RUNS_SEARCHED = 10


def run_together(coordinator: Coordinator, plans: list[Plan]) -> Halt | None:
    """Run several plans, whose trials take turns. Returns why it stopped early, if it did."""
    recorders: list[Recorder] = []
    halt, refused = None, False
    try:
        recorders += (Recorder(plan.run) for plan in plans)
        queues = [_jobs(coordinator, plan, recorder) for plan, recorder in zip(plans, recorders, strict=True)]
        for plan, jobs in zip(plans, queues, strict=True):
            guess = estimate(coordinator.project.store, plan.run.card, len(jobs))
            coordinator.emit(RunStarted(plan.run, len(jobs), guess))
            for notice in _notices(plan):
                coordinator.emit(Notice(notice))
        # Whoever goes second finds the model's cache warm, so the targets take turns to go first.
        rounds = [row[:: -1 if index % 2 else 1] for index, row in enumerate(zip(*queues, strict=True))]
        halt = coordinator.run((job for row in rounds for job in row), plans[0].run.card.setup.jobs)
    except BaseException as error:
        reason = coordinator.worker.redact(error.reason if isinstance(error, BenchError) else Reason.text(str(error)))
        halt, refused = Halt("fault", reason) if reason else INTERRUPTED, isinstance(error, BenchError)
        raise
    finally:
        for recorder in recorders:
            if refused and not any(case.trials for case in recorder.run.card.cases):
                recorder.discard()
            else:
                finish(recorder, halt.reason if halt else None)
    for plan in plans:
        coordinator.emit(RunFinished(plan.run))
    return halt


def finish(recorder: Recorder, stop_reason: Reason | None = None) -> None:
    """End a run, and write its JSON and Markdown scorecards."""
    recorder.finish(stop_reason)
    write_atomically(recorder.run.files.markdown, markdown(run_report(recorder.run.card)))


def _jobs(coordinator: Coordinator, plan: Plan, recorder: Recorder) -> list[Job]:
    """Make a job for every trial that has not been measured. Each case gets its first before any gets its second."""
    done = {(case.id, trial.number): trial for case in plan.run.card.cases for trial in case.trials}
    return [
        coordinator.recorded(plan.spec(case, number), recorder, earlier)
        for number in range(1, plan.run.card.repeat + 1)
        for case in plan.cases
        if (earlier := done.get((case.id, number))) is None or earlier.outcome == "error"
    ]


def _notices(plan: Plan) -> Iterator[str]:
    setup = plan.run.card.setup
    if setup.confinement != "landlock":
        yield _("Landlock is not available here, so the bench cannot confine the agent or hide the answers.")
    if setup.scripted and (unsolved := sum(not case.solution for case in plan.cases)):
        yield _("{count} of the cases have no solution for the scripted model to play.", count=unsolved)
    if plan.conditions.reviews and not (plan.conditions.judge or setup.scripted):
        yield _("Reviews are skipped, since there is no judge. JUDGE_* names one.")


def estimate(store: Store, card: RunHead, trials: int) -> Estimate | None:
    """Estimate what a run will take, from the last one like it."""
    for path in store.paths(card.suite_id)[: _RUNS_SEARCHED + 1]:
        with suppress(BenchError):
            if path.parent.name != card.run_id and _alike(past := read_outline(path), card):
                scale, cost = trials / past.summary.trials, past.summary.cost_usd
                return Estimate(
                    round(past.summary.duration_ms * scale / card.setup.jobs), None if cost is None else cost * scale
                )
    return None


def _alike(past: RunHead, card: RunHead) -> bool:
    same = all(getattr(past.setup, name) == getattr(card.setup, name) for name in ("scripted", "model", "command"))
    return same and past.summary.trials > 0 and not past.summary.errored_trials
