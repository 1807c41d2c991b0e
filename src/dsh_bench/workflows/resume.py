"""Goes on with a run that was stopped, and retries its errors."""

from collections.abc import Iterator
from dataclasses import replace

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.selection import choose_cases
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.recorder import is_running
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.events import Notice
from dsh_bench.runner.plans import Plan, plan_run
from dsh_bench.runner.request import RunRequest
from dsh_bench.runner.reruns import require_whole_snapshot
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.difference import changed_parts, labels
from dsh_bench.targets.target import resolve_target, target_names


def plan_resume(coordinator: Coordinator, suites: list[Suite], request: RunRequest) -> tuple[list[list[Plan]], bool]:
    """Return the plans, and whether a suite is left that has no run to go on with.

    The cases, repeats and flags are the run's own. Whatever the request names again must agree with them.
    """
    project = coordinator.project
    found = [
        (suite, run)
        for suite in suites
        for name in request.targets or [""]
        if (run := _unfinished(project, suite.id, name, request.shard))
    ]
    if not found:
        cause = _("there is no incomplete run to resume")
        raise refuse(", ".join(suite.id for suite in suites), cause, _("start a new one without --resume"))
    _require_same_choice(suites, found, request)
    plans = [_going_on(coordinator, suite, run, request) for suite, run in found]
    if request.suites:
        plans += _never_started(coordinator, suites, found, request)
    for _suite, run in found:
        done = sum(len(case.measured) for case in run.card.cases)
        coordinator.emit(Notice(_("Resuming {run}. Trials done so far: {count}", run=run.card.run_id, count=done)))
    planned = {plan.suite.id for plan in plans}
    if left := [
        suite.id for suite in suites if suite.id not in planned and not _ran_since(project, suite, found[0][1])
    ]:
        notice = _("Not started, since no run of them is unfinished: {suites}", suites=", ".join(left))
        coordinator.emit(Notice(notice))
    return [[plan] for plan in plans], bool(left)


def _unfinished(project: Project, suite_id: str, target: str, shard: tuple[int, int] | None) -> Run | None:
    for run in project.store.runs(suite_id):
        fits = target in ("", run.card.setup.target) and shard in (None, _shard(run.card))
        if fits and run.card.can_resume and not is_running(run.files):
            return run
    return None


def _going_on(coordinator: Coordinator, suite: Suite, run: Run, request: RunRequest) -> Plan:
    card = run.card
    if request.repeat not in (1, card.repeat):
        raise refuse(card.run_id, _("it was started with --repeat {count}", count=card.repeat), _start_anew())
    require_whole_snapshot(card, _("start a new one without --resume"))
    today = _planned_like(coordinator, suite, _same_cases(suite, card), run, request, shard=None)
    then, now = card.setup, today.run.card.setup
    if changes := changed_parts(then.snapshot, now.snapshot):
        cause = _("the target has changed since this run began: {fields}", fields=labels(changes))
        raise refuse(card.run_id, cause, _start_anew())
    for name, before, after in (("judge", then.judge, now.judge), ("confinement", then.confinement, now.confinement)):
        if before != after:
            values = {"name": name, "before": before or _("none"), "after": after or _("none")}
            cause = _("it was started with the {name} {before}, and would go on with {after}", **values)
            raise refuse(card.run_id, cause, _start_anew())
    if now.jobs != then.jobs:
        then.earlier_jobs, then.jobs = [*then.earlier_jobs, then.jobs], now.jobs
    card.setup, then.loaded, then.on_cluster = then, now.loaded, now.on_cluster
    return replace(today, run=run)


def _never_started(
    coordinator: Coordinator, named: list[Suite], found: list[tuple[Suite, Run]], request: RunRequest
) -> Iterator[Plan]:
    """Plan the suites that came after the one that was stopped, and so have no scorecard yet."""
    resumed, chosen = {suite.id for suite, _run in found}, choose_cases(named, request.cases, request.tags)
    for run in {run.card.run_id: run for suite, run in found if suite is found[0][0]}.values():
        for suite in named:
            if suite.id in chosen and suite.id not in resumed and not _ran_since(coordinator.project, suite, run):
                plan = _planned_like(coordinator, suite, chosen[suite.id], run, request, _shard(run.card))
                if plan.cases:
                    yield plan


def _planned_like(
    coordinator: Coordinator,
    suite: Suite,
    cases: list[Case],
    run: Run,
    request: RunRequest,
    shard: tuple[int, int] | None,
) -> Plan:
    """Make a new plan for today's target, with the flags that the run was started with."""
    project, recorded = coordinator.project, run.card.setup
    given = request.flags.model_dump(by_alias=True, exclude_defaults=True) if request.flags else {}
    flags = validate(TargetSpec, recorded.flags | given, run.files.scorecard)
    if MARK in (flags.command or ""):
        cause = _("its command held a secret, which was not stored")
        raise refuse(run.card.run_id, cause, _("give the same --agent-cmd again"))
    name = recorded.target if recorded.target in target_names(project) or not flags.command else None
    timeout = recorded.snapshot.text("timeoutSeconds")
    as_started = replace(
        request,
        repeat=run.card.repeat,
        shard=shard,
        timeout_s=request.timeout_s or (float(timeout) if timeout else None),
        jobs=request.jobs or (None if recorded.on_cluster or project.cluster else recorded.jobs),
        judge=request.judge and recorded.judge is not None,
    )
    return plan_run(coordinator, suite, cases, resolve_target(project, name, flags), run.card.run_id, as_started)


def _require_same_choice(suites: list[Suite], found: list[tuple[Suite, Run]], request: RunRequest) -> None:
    if not (request.cases or request.tags):
        return
    chosen = choose_cases(suites, request.cases, request.tags)
    for suite, run in found:
        started_with = set(run.card.shard.cases) if run.card.shard else {case.id for case in run.card.cases}
        if {case.id for case in chosen.get(suite.id, [])} != started_with:
            cause = _("it was started with other cases")
            raise refuse(run.card.run_id, cause, _("drop the filter, or start a new run without --resume"))


def _same_cases(suite: Suite, card: Scorecard) -> list[Case]:
    today = {case.id: case for case in suite.cases}
    changed = [each.id for each in card.cases if each.id not in today or today[each.id].fingerprint != each.fingerprint]
    if changed:
        cause = _("the case {id} has changed since this run began")
        raise BenchError(*(Problem(card.run_id, cause.format(id=case_id), _start_anew()) for case_id in changed))
    return [today[case.id] for case in card.cases]


def _ran_since(project: Project, suite: Suite, run: Run) -> bool:
    return any(path.parent.name >= run.card.run_id for path in project.store.paths(suite.id))


def _shard(card: Scorecard) -> tuple[int, int] | None:
    return (card.shard.index, card.shard.count) if card.shard else None


def _start_anew() -> str:
    return _("undo the change, or start a new run without --resume")
