"""Running suites on targets."""

import threading
from collections.abc import Sequence

from dsh_bench.agents.factory import missing_release
from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.selection import choose_cases, choose_suites, shard_of
from dsh_bench.errors import Interrupted, refuse
from dsh_bench.i18n import _
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import CaseResult, Scorecard, Shard
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.events import Emit, Notice, ignore
from dsh_bench.runner.lane import Lane
from dsh_bench.runner.scheduler import Budget
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import Target, resolve_target
from dsh_bench.workflows.execution import Plan, execute
from dsh_bench.workflows.request import RunRequest, RunResult
from dsh_bench.workflows.workbench import Workbench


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

        def planned(suite: Suite, target: Target, run_id: str) -> Plan:
            lane = bench.lane(suite, target, request.options, chosen[suite.id])
            return plan_run(project, lane, chosen[suite.id], run_id, request)

        try:
            groups = [[planned(suite, *each) for each in targets] for suite in suites if suite.id in chosen]
            for plan in groups[0] if len(targets) > 1 else ():  # Or one target could spend before another is refused.
                _boot_once(plan)
        except Interrupted:
            return RunResult(interrupted=True)
        result = execute(bench, groups, Budget(request.budget_usd), emit)
    result.problems = problems
    return result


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
