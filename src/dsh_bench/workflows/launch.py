"""`bench run` as a whole: a run or a resume, then the comparisons that it asks for."""

import threading
from collections import defaultdict

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.results.store import Run
from dsh_bench.runner.events import Emit, ignore
from dsh_bench.runner.scheduler import Budget
from dsh_bench.settings.project import Project
from dsh_bench.settings.targets import SCRIPTED
from dsh_bench.workflows.baseline import pinned
from dsh_bench.workflows.compare import compare_pair
from dsh_bench.workflows.confirm import ConfirmOptions, confirm
from dsh_bench.workflows.resume import resume
from dsh_bench.workflows.run import RunRequest, RunResult, run
from dsh_bench.workflows.selection import choose_suites


def launch(
    project: Project, request: RunRequest, emit: Emit = ignore, stop: threading.Event | None = None
) -> RunResult:
    """With several targets, each is compared with the first. Under the gate, the run is compared and confirmed."""
    stop = stop or threading.Event()
    baselines = _baselines(project, request) if request.gate or request.baseline else {}
    result = (resume if request.resume else run)(project, request, emit, stop)
    by_suite = defaultdict(list)
    for each in result.runs:
        by_suite[each.card.suite_id].append(each)
    spent = sum(each.card.summary.cost_usd or 0 for each in result.runs)
    budget = Budget(request.budget_usd, 0 if request.resume else spent)
    for suite_id, runs in () if result.interrupted else by_suite.items():
        baseline, ids_today = baselines.get(suite_id) or (runs.pop(0), None)
        for candidate in runs:
            compared = compare_pair(project, baseline, candidate, ids_today if request.gate else None)
            if request.gate and not stop.is_set():
                options = ConfirmOptions(budget, request.options.jobs, request.consent, ids_today)
                compared = confirm(project, compared, options, emit, stop)
            result.comparisons.append(compared)
    result.judged_by_comparison = request.gate or len(request.targets) > 1
    result.interrupted |= stop.is_set() and request.gate
    return result


def _baselines(project: Project, request: RunRequest) -> dict[str, tuple[Run, set[str]]]:
    """Found before anything is spent."""
    found = {}
    for suite in choose_suites(project, request.suites)[0]:
        baseline = project.store.find(request.baseline, suite.id) if request.baseline else pinned(project, suite.id)
        is_live = not (request.resume or (request.targets and set(request.targets) <= set(SCRIPTED)))
        hint = _("pin one with `bench baseline {suite}`, or name one with --baseline", suite=suite.id)
        if not baseline:
            raise refuse(suite.id, _("the gate has no baseline"), hint)
        if baseline.card.setup.scripted and is_live and not request.baseline:
            raise refuse(suite.id, _("the pinned baseline is a scripted run, and this one is not"), hint)
        found[suite.id] = baseline, {case.id for case in suite.cases}
    return found
