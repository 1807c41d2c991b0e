"""Choosing two stored runs and comparing them. It spends nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count, repeat, takewhile

from dsh_bench.compare.model import CaseChange, Comparison, Counts
from dsh_bench.compare.runs import compare_runs
from dsh_bench.compare.settle import Reruns
from dsh_bench.compare.traces import first_parting
from dsh_bench.errors import BenchError, Problem
from dsh_bench.files.contents import Contents
from dsh_bench.i18n import _
from dsh_bench.results.confirmation import ConfirmationFolder, Notes
from dsh_bench.results.scorecard import Scorecard, Trial
from dsh_bench.results.snapshot import WORKING_FOLDER
from dsh_bench.results.store import Run, Store
from dsh_bench.runner.version_1 import with_files_listed
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.recovery import Recovery
from dsh_bench.workflows.baseline import pinned

_MOST_PARTINGS = 200


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    baseline: Run
    candidate: Run
    by_default: bool = False
    """These are the runs that `compare` picks when none is named."""
    passed_over: tuple[Problem, ...] = ()
    """Damaged scorecards that might have been the baseline."""

    @staticmethod
    def name_of(run: Run) -> str:
        """What a command line calls it."""
        return run.card.run_id if run.files.scorecard.parent.name == run.card.run_id else str(run.files.scorecard)

    def telling_trials(self, case_id: str) -> tuple[Trial | None, Trial | None]:
        """The trial of each side that best shows what went wrong: one that passed, and one that did not."""
        before, after = self.baseline.card.case(case_id), self.candidate.card.case(case_id)
        return (
            before.first("pass", "fail", "error") if before else None,
            after.first("fail", "error", "pass") if after else None,
        )


def compare(project: Project, suite_id: str, baseline: str | None = None, candidate: str | None = None) -> Compared:
    """By default the newest run, against the pinned baseline or else the last whole run before it."""
    store = project.store
    new = store.find(candidate or "latest", suite_id)
    old = store.find(baseline, suite_id) if baseline else _default_baseline(project, store, new.card)
    if old.card.run_id == new.card.run_id and not candidate and baseline:
        cause = _("this is the newest run, so it is also the candidate")
        raise BenchError(Problem(baseline, cause, _("name an older baseline, or a candidate after it")))
    compared = compare_pair(project, old, new)
    return replace(compared, by_default=not (baseline or candidate), passed_over=tuple(store.unreadable.values()))


def compare_pair(project: Project, baseline: Run, candidate: Run, gate_on: Collection[str] | None = None) -> Compared:
    """With whatever confirmations of this pair have found."""
    folder = ConfirmationFolder.of(project.store, baseline.card, candidate.card)
    reruns = gather_reruns(folder.notes(), folder.reruns("baseline"), folder.reruns("candidate"))
    old, new = baseline.card, candidate.card
    contents = Contents(project.store.contents_folder)
    if _is_summarised(old) != _is_summarised(new):  # Two summaries are compared as they are.
        old, new = (
            card.model_copy(update={"setup": with_files_listed(project, contents, card.setup)}) for card in (old, new)
        )
    texts = Recovery(project, contents, redactor(project), old.setup, new.setup)
    comparison = compare_runs(old, new, reruns=reruns, gate_on=gate_on, texts=texts)
    compared = Compared(comparison, baseline, candidate)
    for case in compared.comparison.having("regressed", "unclear")[:_MOST_PARTINGS]:
        _find_parting(compared, case)
    return compared


def _is_summarised(card: Scorecard) -> bool:
    return any(part.kind == "summary" and part.name != WORKING_FOLDER for part in card.setup.snapshot.parts)


def gather_reruns(notes: Notes, baseline: Run | None, candidate: Run | None) -> dict[str, Reruns]:
    """Only whole pairs count, up to the first that lacks a measured trial."""
    old, new = (
        {(case.id, trial.number): trial.outcome == "pass" for case in run.card.cases for trial in case.measured}
        if run
        else {}
        for run in (baseline, candidate)
    )
    found = {}
    for case_id, note in notes.cases.items():
        keys = takewhile(lambda key: key in old and key in new, zip(repeat(case_id), count(1)))
        earlier = Counts(passed=note.earlier_passed, measured=note.earlier_measured)
        found[case_id] = Reruns(
            [(old[key], new[key]) for key in keys], earlier, note.judged_again, note.ran_out, note.obstacle
        )
    return found


def _default_baseline(project: Project, store: Store, card: Scorecard) -> Run:
    pin = pinned(project, card.suite_id)
    if pin and pin.card.run_id != card.run_id and (card.setup.scripted or not pin.card.setup.scripted):
        return pin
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
