"""`bench run` as a whole: a run or a resume, then the comparisons that it asks for."""

import threading
from collections import defaultdict
from itertools import islice

from dsh_bench.cases.selection import choose_cases, choose_suites
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.store import Run
from dsh_bench.runner.events import Emit, Event, RunStarted, ignore
from dsh_bench.runner.scheduler import Budget
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import SCRIPTED
from dsh_bench.workflows.baseline import pinned
from dsh_bench.workflows.compare import compare_pair
from dsh_bench.workflows.confirm import ConfirmOptions, confirm, require_prices
from dsh_bench.workflows.request import RunRequest, RunResult
from dsh_bench.workflows.resume import can_resume, resume
from dsh_bench.workflows.run import run


def launch(
    project: Project, request: RunRequest, emit: Emit = ignore, stop: threading.Event | None = None
) -> RunResult:
    """With several targets, each is compared with the first. Under the gate, the run is compared and confirmed."""
    stop = stop or threading.Event()
    baselines = _baselines(project, request) if request.gate or request.baseline else {}
    spent_before = 0.0

    def watch(event: Event) -> None:
        nonlocal spent_before
        if isinstance(event, RunStarted):
            spent_before += _spent_usd(event.run)
        emit(event)

    result = (resume if request.resume else run)(project, request, watch, stop)
    by_suite = defaultdict(list)
    for each in result.runs:
        by_suite[each.card.suite_id].append(each)
    budget = Budget(request.budget_usd, sum(map(_spent_usd, result.runs)) - spent_before)
    for suite_id, runs in () if result.interrupted else by_suite.items():
        baseline, ids_today = baselines.get(suite_id) or (runs.pop(0), None)
        for candidate in runs:
            compared = compare_pair(project, baseline, candidate, ids_today if request.gate else None)
            if request.gate and not stop.is_set():
                options = ConfirmOptions(budget, request.options.jobs, request.consent, ids_today)
                compared = confirm(project, compared, options, emit, stop)
            result.comparisons.append(compared)
    # A resume may find only one target of a suite unfinished, and that run must still count.
    result.judged_by_comparison = request.gate or (len(request.targets) > 1 and all(by_suite.values()))
    result.interrupted |= stop.is_set() and request.gate
    return result


def _baselines(project: Project, request: RunRequest) -> dict[str, tuple[Run, set[str]]]:
    """Found before anything is spent."""
    found = {}
    suites = choose_suites(project, request.suites)[0]
    chosen = choose_cases(suites, request.cases, request.tags)
    for suite in (suite for suite in suites if suite.id in chosen):
        baseline = project.store.find(request.baseline, suite.id) if request.baseline else pinned(project, suite.id)
        resumed = _unfinished(project, suite.id, request)
        names = request.targets or [card.setup.target for card in resumed]
        is_live = not set(names) <= set(SCRIPTED) if names else not request.resume
        hint = _("pin one with `bench baseline {suite}`, or name one with --baseline", suite=suite.id)
        if not baseline:
            raise refuse(suite.id, _("the gate has no baseline"), hint)
        if baseline.card.setup.scripted and is_live and not request.baseline:
            raise refuse(suite.id, _("the pinned baseline is a scripted run, and this one is not"), hint)
        if any(card.run_id == baseline.card.run_id for card in resumed):
            raise refuse(baseline.card.run_id, _("this is the run to be resumed, so it cannot be the baseline"), hint)
        if request.gate:
            require_prices(project, Budget(request.budget_usd), baseline)
        found[suite.id] = baseline, {case.id for case in suite.cases}
    return found


def _unfinished(project: Project, suite_id: str, request: RunRequest) -> list[Scorecard]:
    """The newest run of each target that a resume can go on with."""
    found: list[Scorecard] = []
    for name in (request.targets or [""]) if request.resume else ():
        cards = (each.card for each in project.store.runs(suite_id))
        found += islice((card for card in cards if can_resume(card) and name in ("", card.setup.target)), 1)
    return found


def _spent_usd(run: Run) -> float:
    return sum(trial.spent_usd for case in run.card.cases for trial in case.trials)
