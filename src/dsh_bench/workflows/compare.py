"""Chooses two stored runs and compares them. It spends nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from dsh_bench.cases.selection import catalog
from dsh_bench.compare.behaviour import first_divergence
from dsh_bench.compare.evidence import Evidence
from dsh_bench.compare.model import CaseChange, Comparison
from dsh_bench.errors import BenchError, Problem
from dsh_bench.files.contents import Contents
from dsh_bench.i18n import _
from dsh_bench.reasons import NO_REASON
from dsh_bench.results.confirmation import ROLES, ConfirmationFolder
from dsh_bench.results.pool import Pool
from dsh_bench.results.pooling import StoredTrials
from dsh_bench.results.scorecard import Scorecard, Trial
from dsh_bench.results.store import Run, Store
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.recovery import Recovery
from dsh_bench.workflows.baseline import is_pinned, read_pin
from dsh_bench.workflows.behaviour import StoredBehaviour

_MOST_EXPLAINED = 100


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    baseline: Run
    candidate: Run
    gate_on: Collection[str] | None = None
    """Against a pin or under the gate, the ids of the suite's cases today."""
    by_default: bool = False
    """These are the runs that `compare` picks when none is named."""
    passed_over: tuple[Problem, ...] = ()
    """Damaged scorecards that might have been the baseline."""

    @staticmethod
    def name_of(run: Run) -> str:
        """Return what a command line calls a run."""
        return run.card.run_id if run.files.scorecard.parent.name == run.card.run_id else str(run.files.scorecard)

    def telling_trials(self, case_id: str) -> tuple[Trial | None, Trial | None]:
        """Pick the trial of each side that best shows what went wrong: one that passed, and one that did not."""
        before, after = self.baseline.card.case(case_id), self.candidate.card.case(case_id)
        return (
            before.first("pass", "fail", "error") if before else None,
            after.first("fail", "error", "pass") if after else None,
        )


def compare(project: Project, suite_id: str, baseline: str | None = None, candidate: str | None = None) -> Compared:
    """Compare two runs: by default the newest, against the pinned baseline or else the last whole run before it."""
    store = project.store
    new = store.find(candidate or "latest", suite_id)
    if baseline:
        old = store.find(baseline, suite_id)
        if is_pinned(project, old.card):  # The pin may hold trials of runs that are no longer here.
            old = read_pin(project, suite_id) or old
    else:
        old = _default_baseline(project, store, new.card)
    if old.card.run_id == new.card.run_id and not candidate and baseline:
        cause = _("this is the newest run, so it is also the candidate")
        raise BenchError(Problem(baseline, cause, _("name an older baseline, or a candidate after it")))
    compared = compare_pair(project, old, new)
    return replace(compared, by_default=not (baseline or candidate), passed_over=tuple(store.unreadable.values()))


def compare_pair(project: Project, baseline: Run, candidate: Run, gate_on: Collection[str] | None = None) -> Compared:
    """Compare two runs, with all the stored trials of both snapshots.

    Against the pin, the gate's rules for changed cases apply.
    """
    from dsh_bench.compare.runs import compare_runs  # It loads NumPy, which a plain run does not need.

    old, new = baseline.card, candidate.card
    if gate_on is None and old.is_pin:
        cases = catalog(project).find(new.suite_id).cases if new.filtered else new.cases
        gate_on = {case.id for case in cases}
    evidence = gather_evidence(project, old, new)
    contents = Contents(project.store.contents_folder)
    texts = Recovery(project, contents, redactor(project), old.setup, new.setup)
    compared = Compared(compare_runs(old, new, evidence, gate_on=gate_on, texts=texts), baseline, candidate, gate_on)
    if worse := compared.comparison.having("regressed", "unclear")[:_MOST_EXPLAINED]:
        behaviour = StoredBehaviour(project.store, baseline, candidate)
        for case in worse:
            case.behaviour = behaviour.of(case.id)
            _find_parting(compared, case)
    return compared


def gather_evidence(project: Project, baseline: Scorecard, candidate: Scorecard) -> Evidence:
    """Count the two runs, the other runs of their snapshots, and what confirmations of this pair have found."""
    from dsh_bench.compare.runs import own_evidence  # It loads NumPy too.

    evidence = own_evidence(baseline, candidate)
    stored = StoredTrials(project.store, candidate.suite_id, [baseline, candidate])
    if baseline.setup.snapshot.id == candidate.setup.snapshot.id:  # The question is then whether the newest differs.
        before, after = stored.of(baseline, before=candidate.run_id).cases, {}
    else:
        before, after = stored.of(baseline).cases, stored.of(candidate).cases
    folder = ConfirmationFolder.of(project.store, baseline, candidate)
    notes = folder.notes()
    evidence.confirming, evidence.max_cost_increase = notes.asked, project.settings.max_cost_increase
    evidence.obstacles = notes.obstacles
    for case_id, case in evidence.cases.items():
        if case_id in before:
            case.baseline += before[case_id]
        case.earlier = after.get(case_id, case.earlier)
        case.blocked.update(notes.blocked)
        if note := notes.cases.get(case_id):
            case.blocked.update(note.blocked)
            case.obstacle, case.judged_again = note.obstacle or NO_REASON, note.judged_again
    for role, side in zip(ROLES, (baseline, candidate), strict=True):
        if reruns := folder.reruns(role):
            for result in reruns.card.cases:
                if result.id in evidence.cases:
                    timed = reruns.card.setup.jobs == side.setup.jobs
                    evidence.cases[result.id].reruns[role] = Pool.of(result.trials, timed=timed)
    return evidence


def _default_baseline(project: Project, store: Store, card: Scorecard) -> Run:
    pin = read_pin(project, card.suite_id)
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
        case.parting = first_divergence(before.trace, after.trace)
