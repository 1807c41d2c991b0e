"""Going on with a run that was stopped, and retrying its errors."""

import threading
from collections.abc import Iterator
from dataclasses import replace

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.selection import choose_cases, choose_suites
from dsh_bench.compare.setups import given_changes
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.recorder import is_running
from dsh_bench.results.scorecard import RunHead, Scorecard
from dsh_bench.results.store import Run
from dsh_bench.runner.events import Emit, Notice, ignore
from dsh_bench.runner.lane import Lane
from dsh_bench.runner.scheduler import Budget
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import resolve_target, target_names
from dsh_bench.workflows.execution import Plan, execute
from dsh_bench.workflows.request import RunRequest, RunResult
from dsh_bench.workflows.run import plan_run
from dsh_bench.workflows.workbench import Workbench


def resume(
    project: Project, request: RunRequest, emit: Emit = ignore, stop: threading.Event | None = None
) -> RunResult:
    """The cases, repeats and flags are the run's own. Whatever the request names again must agree with them."""
    suites, problems = choose_suites(project, request.suites)
    names = request.targets or [""]
    found = [
        (suite, run)
        for suite in suites
        for name in names
        if (run := _unfinished(project, suite.id, name, request.shard))
    ]
    if not found:
        cause = _("there is no incomplete run to resume")
        raise refuse(", ".join(suite.id for suite in suites), cause, _("start a new one without --resume"))
    _require_same_choice(suites, found, request)
    with Workbench(project, stop) as bench:
        groups = [[_plan(bench, suite, run, request)] for suite, run in found]
        groups += [[plan] for plan in _never_started(bench, suites if request.suites else [], found, request)]
        for _suite, run in found:
            done = sum(len(case.measured) for case in run.card.cases)
            emit(Notice(_("Resuming {run}. Trials done so far: {count}", run=run.card.run_id, count=done)))
        planned = {plan.lane.suite.id for plans in groups for plan in plans}
        if left := [s.id for s in suites if s.id not in planned and not _ran_since(project, s, found[0][1])]:
            emit(Notice(_("Not started, since no run of them is unfinished: {suites}", suites=", ".join(left))))
        result = execute(bench, groups, Budget(request.budget_usd), emit)
    result.problems = problems
    result.cut_short |= bool(left)
    return result


def can_resume(card: RunHead) -> bool:
    return not (card.imported or card.derived_from) and (not card.complete or card.summary.errored_trials > 0)


def _unfinished(project: Project, suite_id: str, target: str, shard: tuple[int, int] | None) -> Run | None:
    for run in project.store.runs(suite_id):
        if shard and not (run.card.shard and (run.card.shard.index, run.card.shard.count) == shard):
            continue
        if can_resume(run.card) and target in ("", run.card.setup.target) and not is_running(run.files):
            return run
    return None


def _never_started(
    bench: Workbench, named: list[Suite], found: list[tuple[Suite, Run]], request: RunRequest
) -> Iterator[Plan]:
    """Suites run one after another, so those after the one that was stopped have no scorecard yet."""
    resumed = {suite.id for suite, _run in found}
    for run in {run.card.run_id: run for _suite, run in found if run.card.suite_id == found[0][0].id}.values():
        chosen = choose_cases(named, request.cases, request.tags) if named else {}
        for suite in named:
            if suite.id in chosen and suite.id not in resumed and not _ran_since(bench.project, suite, run):
                lane = _lane(bench, suite, chosen[suite.id], run, request)
                shard = (run.card.shard.index, run.card.shard.count) if run.card.shard else None
                as_started = replace(request, repeat=run.card.repeat, shard=shard)
                if (plan := plan_run(bench.project, lane, chosen[suite.id], run.card.run_id, as_started)).cases:
                    yield plan


def _ran_since(project: Project, suite: Suite, run: Run) -> bool:
    return any(path.parent.name >= run.card.run_id for path in project.store.paths(suite.id))


def _plan(bench: Workbench, suite: Suite, run: Run, request: RunRequest) -> Plan:
    card = run.card
    if request.repeat not in (1, card.repeat):
        raise refuse(card.run_id, _("it was started with --repeat {count}", count=card.repeat), _start_anew())
    cases = _same_cases(suite, card)
    lane = _lane(bench, suite, cases, run, request)
    if changes := given_changes(card.setup, lane.agent.setup):
        fields = ", ".join(change.field for change in changes)
        raise refuse(
            card.run_id, _("the target has changed since this run began: {fields}", fields=fields), _start_anew()
        )
    return Plan(lane, cases, run)


def _require_same_choice(suites: list[Suite], found: list[tuple[Suite, Run]], request: RunRequest) -> None:
    if request.cases or request.tags:
        chosen = choose_cases(suites, request.cases, request.tags)
        for suite, run in found:
            if {case.id for case in chosen.get(suite.id, [])} != set(
                run.card.shard.cases if run.card.shard else [case.id for case in run.card.cases]
            ):
                cause = _("it was started with other cases")
                raise refuse(run.card.run_id, cause, _("drop the filter, or start a new run without --resume"))


def _lane(bench: Workbench, suite: Suite, cases: list[Case], run: Run, request: RunRequest) -> Lane:
    recorded = run.card.setup
    given = request.flags.model_dump(by_alias=True, exclude_defaults=True) if request.flags else {}
    flags = validate(TargetSpec, recorded.flags | given, run.files.scorecard)
    if MARK in (flags.command or ""):
        cause = _("its command held a secret, which was not stored")
        raise refuse(run.card.run_id, cause, _("give the same --agent-cmd again"))
    name = recorded.target if recorded.target in target_names(bench.project) or not flags.command else None
    options = replace(
        request.options,
        timeout_s=request.options.timeout_s or recorded.timeout_seconds,
        jobs=recorded.jobs,
        judge=recorded.judge is not None,
    )
    return bench.lane(suite, resolve_target(bench.project, name, flags), options, cases)


def _same_cases(suite: Suite, card: Scorecard) -> list[Case]:
    today = {case.id: case for case in suite.cases}
    changed = [each.id for each in card.cases if each.id not in today or today[each.id].fingerprint != each.fingerprint]
    if changed:
        cause = _("the case {id} has changed since this run began")
        raise BenchError(*(Problem(card.run_id, cause.format(id=case_id), _start_anew()) for case_id in changed))
    return [today[case.id] for case in card.cases]


def _start_anew() -> str:
    return _("undo the change, or start a new run without --resume")
