"""Words the question that comes before anything that costs money. Where nothing does, there is no question."""

from dsh_bench.cases.selection import catalog
from dsh_bench.checks.judged import JudgedAssertion
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line
from dsh_bench.results.setup import Setup
from dsh_bench.runner.request import RunRequest
from dsh_bench.runner.runs import estimate
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import is_scripted, resolve_target
from dsh_bench.workflows.history import history

_RUNS_SEARCHED = 10


def new_run_question(project: Project, request: RunRequest, trials: int) -> list[Block]:
    (suite_id,), (target,) = request.suites, request.targets
    resolve_target(project, target)  # A target that cannot run is refused before the question, not after it.
    if is_scripted(project, target):
        judged = _is_judged(project, suite_id)
        return [Line(_("The model is scripted, but the judge's calls cost money."), "warn")] if judged else []
    blocks: list[Block] = [
        Line(_("{suite} on {target}. Trials: {count}.", suite=suite_id, target=target, count=trials))
    ]
    runs = history(project, suite_id, _RUNS_SEARCHED).suites.get(suite_id, [])
    last = next((run.outline for run in reversed(runs) if run.outline.setup.target == target), None)
    if last and (guess := estimate(project.store, last.model_copy(update={"run_id": "new"}), trials)):
        blocks.append(Line(phrases.estimate_phrase(guess.duration_ms, guess.cost_usd, last.setup)))
    return [*blocks, _warning()]


def rerun_question(what: str, *setups: Setup) -> list[Block]:
    """Return what to ask before a resume, a confirmation or `why`, which run what these setups recorded."""
    if all(setup.scripted and not setup.judge for setup in setups):
        return []
    lines = dict.fromkeys(f"{setup.target}: {phrases.setup_line(setup, route=False)}" for setup in setups)
    return [Line(what), *(Line(line, "quiet") for line in lines), _warning()]


def _warning() -> Line:
    return Line(_("This runs the agent, and its model calls cost money."), "warn")


def _is_judged(project: Project, suite_id: str) -> bool:
    named = project.settings.judge.model_fields_set or any(name.startswith("JUDGE_") for name in project.env)
    return bool(named) and any(
        case.review or any(isinstance(each, JudgedAssertion) for each in case.assertions)
        for case in catalog(project).load(suite_id).cases
    )
