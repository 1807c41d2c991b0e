"""Choosing two stored runs and comparing them. It spends nothing."""

from collections.abc import Collection
from dataclasses import dataclass

from dsh_bench.compare.model import CaseChange, Comparison
from dsh_bench.compare.runs import compare_runs
from dsh_bench.compare.traces import first_parting
from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project

_MOST_PARTINGS = 200


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    baseline: Run
    candidate: Run

    def telling_trials(self, case_id: str) -> tuple[Trial | None, Trial | None]:
        """The trial of each side that best shows what went wrong: one that passed, and one that did not."""
        before, after = self.baseline.card.case(case_id), self.candidate.card.case(case_id)
        return (
            before.first("pass", "fail", "error") if before else None,
            after.first("fail", "error", "pass") if after else None,
        )


def compare(project: Project, suite_id: str, baseline: str | None = None, candidate: str | None = None) -> Compared:
    """By default the newest run, against the pinned baseline or else the last whole run before it."""
    new = project.store.find(candidate or "latest", suite_id)
    old = project.store.find(baseline, suite_id) if baseline else default_baseline(project, new)
    if old.card.run_id == new.card.run_id and not candidate and baseline:
        cause = _("this is the newest run, so it is also the candidate")
        raise BenchError(Problem(baseline, cause, _("name an older baseline, or a candidate after it")))
    return compare_pair(project, old, new)


def compare_pair(project: Project, baseline: Run, candidate: Run, gate_on: Collection[str] | None = None) -> Compared:
    compared = Compared(compare_runs(baseline.card, candidate.card, gate_on=gate_on), baseline, candidate)
    for case in compared.comparison.having("regressed", "unclear")[:_MOST_PARTINGS]:
        _find_parting(compared, case)
    return compared


def default_baseline(project: Project, candidate: Run) -> Run:
    card, store = candidate.card, project.store
    for run in store.runs(card.suite_id, before=card.run_id):
        if run.card.complete and not run.card.filtered and (card.setup.scripted or not run.card.setup.scripted):
            return run
    cause = _("there is no earlier run of the whole suite to compare {run} with", run=card.run_id)
    hint = _("make your change and run the suite again, or name a baseline from `bench history`")
    raise BenchError(Problem(card.suite_id, cause, hint), *store.unreadable.values())


def _find_parting(compared: Compared, case: CaseChange) -> None:
    sides = zip((compared.baseline, compared.candidate), compared.telling_trials(case.id), strict=True)
    before, after = (run.artifacts(case.id, trial.number) if trial else None for run, trial in sides)
    if before and after and before.trace and after.trace:
        case.parting = first_parting(before.trace, after.trace)
