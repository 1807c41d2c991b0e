"""Running suites on targets."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from dsh_bench.agents.factory import missing_release
from dsh_bench.cases.model import Case, Suite
from dsh_bench.compare.model import Comparison
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError, Exit, Interrupted, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.run import run_report
from dsh_bench.results.record import now
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import CaseResult, Scorecard, Shard
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.events import Emit, Notice, RunFinished, RunStarted, ignore
from dsh_bench.runner.lane import Lane
from dsh_bench.runner.scheduler import INTERRUPTED, Budget, Scheduler
from dsh_bench.runner.trial import Job
from dsh_bench.sandbox.trial import Sandbox
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.settings.targets import resolve_target
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.estimate import estimate
from dsh_bench.workflows.selection import choose_cases, choose_suites, shard_of
from dsh_bench.workflows.trust import Consent, never
from dsh_bench.workflows.workbench import LaneOptions, Workbench


@dataclass(frozen=True)
class RunRequest:
    suites: Sequence[str] = ()
    """None named means all of the project's own."""
    targets: Sequence[str] = ()
    """With several, their trials are interleaved and each gets a run of its own."""
    flags: TargetSpec | None = None
    cases: Sequence[str] = ()
    tags: Sequence[str] = ()
    repeat: int = 1
    budget_usd: float | None = None
    options: LaneOptions = field(default_factory=LaneOptions)
    shard: tuple[int, int] | None = None
    resume: bool = False
    gate: bool = False
    baseline: str | None = None
    consent: Consent = never


@dataclass
class RunResult:
    runs: list[Run] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Of the broken suites that were left out."""
    interrupted: bool = False
    comparisons: list[Compared] = field(default_factory=list)
    judged_by_comparison: bool = False
    cut_short: bool = False
    """It stopped before every suite had its turn."""

    @property
    def exit_code(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        if self.problems:
            return Exit.USAGE
        codes = [each.exit_code for each in self.deciding]
        return Exit.worst([*codes, Exit.NO_VERDICT] if self.cut_short else codes)

    @property
    def deciding(self) -> list[Scorecard | Comparison]:
        """What the exit code follows."""
        if self.judged_by_comparison and self.comparisons:
            return [each.comparison for each in self.comparisons]
        return [run.card for run in self.runs]

    def document(self) -> dict[str, object]:
        """One run is its scorecard, with its `comparison` if it has one. Several are listed."""
        cards = [run.card.model_dump(mode="json") for run in self.runs]
        comparisons = [each.comparison.model_dump(mode="json") for each in self.comparisons]
        if len(cards) == 1:
            return cards[0] | ({"comparison": comparisons[0]} if comparisons else {})
        return {"runs": cards, "comparisons": comparisons}


@dataclass(frozen=True)
class Plan:
    """A run that is ready to start or to go on."""

    lane: Lane
    cases: list[Case]
    run: Run


def run(project: Project, request: RunRequest, emit: Emit = ignore, stop: threading.Event | None = None) -> RunResult:
    """Bad input raises a `BenchError` before any model call. Setting `stop` ends the run and saves what is done."""
    suites, problems = choose_suites(project, request.suites)
    chosen = choose_cases(suites, request.cases, request.tags)
    if request.shard:
        chosen = {name: cases for name, cases in chosen.items() if len(cases) >= request.shard[0]}
        if not chosen:
            raise refuse("--shard", _("there are fewer cases than parts, and this part has none"), _("use fewer parts"))
    names: Sequence[str | None] = request.targets or [None]
    targets = [(resolve_target(project, name, request.flags), new_run_id()) for name in names]
    for target, _run_id in targets:
        if release := missing_release(target):
            emit(Notice(_("Installing DSH {release} into the cache. This happens once.", release=release)))
    with Workbench(project, stop) as bench:
        try:
            groups = [
                [
                    plan_run(
                        project,
                        bench.lane(suite, target, request.options, chosen[suite.id]),
                        chosen[suite.id],
                        run_id,
                        request,
                    )
                    for target, run_id in targets
                ]
                for suite in suites
                if suite.id in chosen
            ]
            for plan in groups[0] if len(targets) > 1 else ():  # Or one target could spend before another is refused.
                _boot_once(plan)
        except Interrupted:
            return RunResult(interrupted=True)
        result = execute(bench, groups, Budget(request.budget_usd), emit)
    result.problems = problems
    return result


def execute(bench: Workbench, groups: list[list[Plan]], budget: Budget, emit: Emit) -> RunResult:
    """Run the groups one after another, and within each the plans' trials in turn."""
    for plan in (plan for plans in groups for plan in plans):
        require_price(plan.lane, budget)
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


def require_price(lane: Lane, budget: Budget) -> None:
    if budget.limit_usd is not None and not lane.price:
        setup = lane.agent.setup
        cause = _("no price is known for {model}", model=setup.model or setup.target)
        raise refuse("--budget", cause, _("add the model under `prices` in bench.yaml, or drop --budget"))


def finish(recorder: Recorder, stop_reason: str | None = None) -> None:
    """Write both scorecards."""
    recorder.finish(stop_reason)
    write_atomically(recorder.run.files.markdown, markdown(run_report(recorder.run.card)))


def new_scorecard(suite: Suite, cases: Sequence[Case], run_id: str, setup: Setup) -> Scorecard:
    return Scorecard(
        run_id=run_id,
        suite_id=suite.id,
        suite_title=suite.title,
        started_at=now(),
        filtered=len(cases) < len(suite.cases),
        setup=setup,
        cases=[
            CaseResult(
                id=case.id, title=case.title, fingerprint=case.fingerprint, input_fingerprint=case.input_fingerprint
            )
            for case in cases
        ],
    )


def plan_run(project: Project, lane: Lane, cases: list[Case], run_id: str, request: RunRequest) -> Plan:
    own = shard_of(cases, *request.shard) if request.shard else cases
    card = new_scorecard(lane.suite, own, run_id, lane.agent.setup)
    card.repeat = request.repeat
    if request.shard:
        whole = {case.id: case.fingerprint for case in cases}
        filtered = len(cases) < len(lane.suite.cases)
        card.shard = Shard(index=request.shard[0], count=request.shard[1], filtered=filtered, cases=whole)
    return Plan(lane, own, Run(card, project.store.files(run_id, lane.suite.id)))


def _boot_once(plan: Plan) -> None:
    with Sandbox(plan.lane.confinement, None) as sandbox:
        plan.lane.agent.start(sandbox, plan.cases[0])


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
