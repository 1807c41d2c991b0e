"""The Python API. Each function takes the project's folder, and does what the command of the same name does."""

from collections.abc import Sequence
from pathlib import Path

from dsh_bench.cases.model import Suite
from dsh_bench.compare.model import Comparison
from dsh_bench.errors import BenchError
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.settings.project import Project
from dsh_bench.workflows import confirm as confirming
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.run import RunRequest, run
from dsh_bench.workflows.selection import catalog
from dsh_bench.workflows.workbench import LaneOptions

__all__ = ["BenchError", "Comparison", "Scorecard", "Suite", "compare_runs", "load_run", "load_suite", "run_suite"]


def load_suite(suite: str, *, project: Path | str = ".") -> Suite:
    return catalog(Project.open(project)).load(suite)


def run_suite(
    suite: str,
    *,
    target: str | None = None,
    cases: Sequence[str] = (),
    tags: Sequence[str] = (),
    repeat: int = 1,
    jobs: int = 1,
    budget_usd: float | None = None,
    project: Path | str = ".",
) -> Scorecard:
    """Run a suite on a named target, and store the run. `cases` are globs."""
    if repeat < 1 or jobs < 1:
        raise ValueError("repeat and jobs must be at least 1")
    options = LaneOptions(jobs=jobs)
    request = RunRequest(
        [suite],
        [target] if target else [],
        cases=cases,
        tags=tags,
        repeat=repeat,
        budget_usd=budget_usd,
        options=options,
    )
    return run(Project.open(project), request).runs[0].card


def load_run(run: str = "latest", *, suite: str | None = None, project: Path | str = ".") -> Scorecard:
    """By its id, a prefix of that, `latest`, or the path of a scorecard."""
    return Project.open(project).store.find(run, suite).card


def compare_runs(
    suite: str,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    confirm: bool = False,
    project: Path | str = ".",
) -> Comparison:
    """With `confirm`, the cases in doubt are rerun on both targets, which spends trials."""
    opened = Project.open(project)
    compared = compare(opened, suite, baseline, candidate)
    return (confirming.confirm(opened, compared) if confirm else compared).comparison
