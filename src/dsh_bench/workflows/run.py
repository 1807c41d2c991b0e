"""Runs suites on targets or goes on with a run, and then makes the comparisons that were asked for."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.selection import choose_cases, choose_suites
from dsh_bench.compare.model import Comparison
from dsh_bench.errors import BenchError, Exit, Interrupted, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import Budget
from dsh_bench.runner.events import Emit, GateStarted, Notice, ignore
from dsh_bench.runner.plans import Plan, plan_run, require_real_tools
from dsh_bench.runner.request import RunRequest
from dsh_bench.runner.runs import run_together
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import resolve_target
from dsh_bench.trial.inspection import boot
from dsh_bench.workflows.baseline import read_pin
from dsh_bench.workflows.compare import Compared, compare_pair
from dsh_bench.workflows.confirm import confirm_with
from dsh_bench.workflows.own_agent import left_out_notices
from dsh_bench.workflows.resume import plan_resume


@dataclass
class RunResult:
    runs: list[Run] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Of the broken suites that were left out."""
    interrupted: bool = False
    comparisons: list[Compared] = field(default_factory=list)
    judged_by_comparison: bool = False
    cut_short: bool = False
    """It stopped before every suite had been run."""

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

    @property
    def worst_comparison(self) -> Compared:
        """The last of those with the worst verdict."""
        worst = Exit.worst(each.comparison.exit_code for each in self.comparisons)
        return next(each for each in reversed(self.comparisons) if each.comparison.exit_code == worst)

    def document(self) -> dict[str, object]:
        """Return the JSON: for one run its scorecard, with any `comparison`, and for several a list of each."""
        cards = [run.card.model_dump(mode="json") for run in self.runs]
        comparisons = [each.comparison.model_dump(mode="json") for each in self.comparisons]
        if len(cards) == 1:
            return cards[0] | ({"comparison": comparisons[0]} if comparisons else {})
        return {"runs": cards, "comparisons": comparisons}


def run(project: Project, request: RunRequest, emit: Emit = ignore, stop: threading.Event | None = None) -> RunResult:
    """Carry a request out.

    Bad input raises a `BenchError` before any model call. Setting `stop` ends the run and saves what is done.
    """
    with Coordinator(project, emit, stop, Budget(request.budget_usd)) as coordinator:
        suites, problems = choose_suites(project, coordinator.catalog, request.suites)
        result = RunResult(problems=problems)
        try:
            if request.resume:
                groups, result.cut_short = plan_resume(coordinator, suites, request)
            else:
                groups = _plan(coordinator, suites, request)
            baselines = _baselines(coordinator, groups, request)
            for plans in groups:
                require_real_tools(coordinator, plans, _baseline_setups(project, plans[0].suite.id, baselines))
        except Interrupted:
            return RunResult(interrupted=True)
        for plans in groups:
            for plan in plans:
                coordinator.require_price(plan.run.card.setup)
        for plans in groups:
            halt = run_together(coordinator, plans)
            result.runs += [plan.run for plan in plans]
            if halt:
                result.interrupted = halt.cause == "interrupted"
                result.cut_short |= plans is not groups[-1]
                break
        if not result.interrupted:
            _compare(coordinator, result, baselines, request)
        return result


def _plan(coordinator: Coordinator, suites: list[Suite], request: RunRequest) -> list[list[Plan]]:
    """Make a plan for each target, grouped by suite."""
    chosen = _in_shard(choose_cases(suites, request.cases, request.tags), request.shard)
    names: Sequence[str | None] = request.targets or [None]
    targets = [(resolve_target(coordinator.project, name, request.flags), new_run_id()) for name in names]
    for notice in left_out_notices(coordinator.project, request, [target for target, _run_id in targets]):
        coordinator.emit(Notice(notice))
    groups = [
        [plan_run(coordinator, suite, chosen[suite.id], target, run_id, request) for target, run_id in targets]
        for suite in suites
        if suite.id in chosen
    ]
    if len(targets) > 1:
        for plan in (plan for plans in groups for plan in plans):
            plan.run.card.beside = [run_id for _target, run_id in targets if run_id != plan.run.card.run_id]
        for plan in groups[0]:  # Or one target could spend before another is refused.
            coordinator.executor.ask(partial(boot, conditions=plan.conditions))
    return groups


def _in_shard(chosen: dict[str, list[Case]], shard: tuple[int, int] | None) -> dict[str, list[Case]]:
    """Keep the suites that have a case for this part."""
    if not shard:
        return chosen
    if large_enough := {name: cases for name, cases in chosen.items() if len(cases) >= shard[0]}:
        return large_enough
    raise refuse("--shard", _("there are fewer cases than parts, and this part has none"), _("use fewer parts"))


def _baselines(coordinator: Coordinator, groups: list[list[Plan]], request: RunRequest) -> dict[str, Run]:
    """Find the run that each suite is to be compared with, and refuse one that cannot serve."""
    if not (request.gate or request.baseline):
        return {}
    project, found = coordinator.project, dict[str, Run]()
    for card in (plan.run.card for plans in groups for plan in plans):
        suite_id = card.suite_id
        hint = _("pin one with `bench baseline {suite}`, or name one with --baseline", suite=suite_id)
        baseline = project.store.find(request.baseline, suite_id) if request.baseline else read_pin(project, suite_id)
        if not baseline:
            raise refuse(suite_id, _("the gate has no baseline"), hint)
        if baseline.card.setup.scripted and not card.setup.scripted and not request.baseline:
            raise refuse(suite_id, _("the pinned baseline is a scripted run, and this one is not"), hint)
        if baseline.card.run_id == card.run_id:
            raise refuse(card.run_id, _("this is the run to be resumed, so it cannot be the baseline"), hint)
        if request.gate and baseline.card.setup.bench_version:  # Any other is never run again.
            coordinator.require_price(baseline.card.setup)
        found[suite_id] = baseline
    return found


def _baseline_setups(project: Project, suite_id: str, baselines: dict[str, Run]) -> Iterator[Setup]:
    """Yield the setup of a suite's baseline, or of its pin even where this run is not compared with that."""
    with suppress(BenchError):  # A damaged pin is reported where it is needed.
        if baseline := baselines.get(suite_id) or read_pin(project, suite_id):
            yield baseline.card.setup


def _compare(coordinator: Coordinator, result: RunResult, baselines: dict[str, Run], request: RunRequest) -> None:
    """Compare each run with its baseline, or else with the first target's. Under the gate, confirm that too."""
    by_suite = defaultdict(list)
    for each in result.runs:
        by_suite[each.card.suite_id].append(each)
    for suite_id, candidates in by_suite.items():
        baseline = baselines.get(suite_id) or candidates.pop(0)
        ids_today = {case.id for case in coordinator.catalog.find(suite_id).cases} if request.gate else None
        for candidate in candidates:
            compared = compare_pair(coordinator.project, baseline, candidate, ids_today)
            if request.gate and not coordinator.stop.is_set():
                coordinator.emit(GateStarted(compared.comparison, baseline, candidate, ids_today))
                compared = confirm_with(coordinator, compared, candidate.card.setup.jobs, request.consent)
            is_newest_against_pin = request.gate and len(candidates) == 1 and not (request.baseline or request.resume)
            result.comparisons.append(replace(compared, by_default=is_newest_against_pin))
    # A resume may find only one target of a suite unfinished, and that run must still count.
    result.judged_by_comparison = request.gate or (len(request.targets) > 1 and all(by_suite.values()))
    result.interrupted = coordinator.stop.is_set() and request.gate
