"""Defines the Python API. Each function takes the project's folder, and does what the matching command does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dsh_bench.cases.model import Suite
from dsh_bench.cases.selection import catalog
from dsh_bench.compare.model import Comparison
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.workflows import confirm as confirming
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.run import run

__all__ = ["BenchError", "Comparison", "Scorecard", "Suite", "compare_runs", "load_run", "load_suite", "run_suite"]


def load_suite(suite: str, *, project: Path | str = ".") -> Suite:
    return catalog(Project.open(project)).load(suite)


def run_suite(
    suite: str,
    *,
    target: str | None = None,
    cases: str | Sequence[str] = (),
    tags: str | Sequence[str] = (),
    repeat: int = 1,
    jobs: int | None = None,
    budget_usd: float | None = None,
    cluster: str | None = None,
    project: Path | str = ".",
) -> Scorecard:
    """Run a suite on a named target, and store the run. `cases` are globs, and `cluster` is a scheduler's address."""
    if repeat < 1 or (jobs is not None and jobs < 1):
        raise refuse("repeat, jobs", _("each must be at least 1"), _("leave it out for 1"))
    request = RunRequest(
        [suite],
        [target] if target else [],
        cases=[cases] if isinstance(cases, str) else cases,
        tags=[tags] if isinstance(tags, str) else tags,
        repeat=repeat,
        budget_usd=budget_usd,
        jobs=jobs,
    )
    return run(replace(Project.open(project), cluster=cluster), request).runs[0].card


def load_run(run: Path | str = "latest", *, suite: str | None = None, project: Path | str = ".") -> Scorecard:
    """Read a run by its id, a prefix of that, `latest`, or the path of a scorecard."""
    return Project.open(project).store.find(str(run), suite).card


def compare_runs(
    suite: str,
    baseline: Path | str | None = None,
    candidate: Path | str | None = None,
    *,
    confirm: bool = False,
    max_cost_increase: str | None = None,
    cluster: str | None = None,
    project: Path | str = ".",
) -> Comparison:
    """Compare two stored runs.

    With `confirm`, more trials are run until there is a verdict. `max_cost_increase` is written like "25%".
    """
    opened = replace(Project.open(project), cluster=cluster).with_cost_limit(max_cost_increase)
    compared = compare(opened, suite, str(baseline) if baseline else None, str(candidate) if candidate else None)
    return (confirming.confirm(opened, compared) if confirm else compared).comparison
