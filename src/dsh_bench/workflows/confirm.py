"""Rerunning the cases in doubt on both recorded targets, until a sequential test settles each."""

import threading
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from itertools import islice, product

from dsh_bench.cases.model import Case
from dsh_bench.checks.judged import JudgedAssertion
from dsh_bench.compare.classify import counts
from dsh_bench.compare.runs import compare_runs
from dsh_bench.compare.sequential import MOST_PAIRS, rule
from dsh_bench.errors import BenchError, Interrupted
from dsh_bench.i18n import in_english
from dsh_bench.judge.asking import Judge, Ruling
from dsh_bench.results.confirmation import ROLES, CaseNotes, ConfirmationFolder, Notes, Role
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import Budget
from dsh_bench.runner.events import Emit, EvidenceArrived, RunFinished, RunStarted, ignore
from dsh_bench.runner.plans import Plan, conditions_for, described, new_scorecard
from dsh_bench.runner.reruns import conditions_again
from dsh_bench.runner.spec import Conditions
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.trust import Consent, never
from dsh_bench.workflows.compare import Compared, compare_pair, gather_reruns

_EARLIER_RUNS = 30


@dataclass(frozen=True)
class ConfirmOptions:
    budget: Budget = field(default_factory=Budget)
    jobs: int = 1
    consent: Consent = never


def confirm(
    project: Project,
    compared: Compared,
    options: ConfirmOptions | None = None,
    emit: Emit = ignore,
    stop: threading.Event | None = None,
) -> Compared:
    options = options or ConfirmOptions()
    with Coordinator(project, emit, stop, options.budget) as coordinator:
        return confirm_with(coordinator, compared, options.jobs, options.consent)


def confirm_with(
    coordinator: Coordinator, compared: Compared, jobs: int, consent: Consent, gate_on: Collection[str] | None = None
) -> Compared:
    """The evidence is stored as it arrives, and an earlier confirmation's is continued, never thrown away."""
    if not any(case.in_doubt for case in compared.comparison.cases):
        return compared
    for run in (compared.baseline, compared.candidate):
        if run.card.setup.bench_version:  # Any other is never run again.
            coordinator.require_price(run.card.setup)
    coordinator.project.store.create()
    confirmation = _Confirmation(coordinator, compared, jobs)
    try:
        confirmation.run(consent)
    except Interrupted:
        coordinator.stop.set()
    finally:
        confirmation.folder.save(confirmation.notes)
    settled = compare_pair(coordinator.project, compared.baseline, compared.candidate, gate_on)
    return replace(compared, comparison=settled.comparison)


class _Confirmation:
    def __init__(self, coordinator: Coordinator, compared: Compared, jobs: int) -> None:
        self._coordinator, self._compared, self._jobs = coordinator, compared, jobs
        self._project, self._suite = coordinator.project, coordinator.catalog.load(compared.comparison.suite_id)
        self._sides: dict[Role, Run] = {"baseline": compared.baseline, "candidate": compared.candidate}
        self.folder = ConfirmationFolder.of(self._project.store, compared.baseline.card, compared.candidate.card)
        self.notes: Notes = self.folder.notes()
        self._suspects = sum(
            case.in_doubt for case in compare_runs(compared.baseline.card, compared.candidate.card).cases
        )

    def run(self, consent: Consent) -> None:
        if not (cases := self._cases_to_rerun()):
            return
        conditions: dict[Role, Conditions] = {}
        outer = copy_context()

        def in_users_language(powers: list[str]) -> bool:
            return outer.run(consent, powers)

        for role, other in zip(ROLES, reversed(ROLES), strict=True):
            try:
                with in_english():
                    conditions[role] = conditions_again(
                        self._coordinator, self._suite, cases, self._sides[role], self._sides[other], in_users_language
                    )
            except BenchError as error:
                self._blocked(cases, f"the {role} cannot be run again: {error}")
                return
        self._note_earlier_runs(cases)
        self.folder.save(self.notes)
        with ExitStack() as stack:
            recorders = {role: self._recorder(role, conditions[role], cases, stack) for role in ROLES}
            plans = {role: Plan(self._suite, cases, conditions[role], recorders[role].run) for role in ROLES}
            self._rerun(cases, plans, recorders)

    def _cases_to_rerun(self) -> list[Case]:
        today = {case.id: case for case in self._suite.cases}
        cases = []
        for change in (change for change in self._compared.comparison.cases if change.in_doubt):
            notes = self.notes.cases.setdefault(change.id, CaseNotes())
            notes.obstacle = None
            case, recorded = today.get(change.id), self._compared.candidate.card.case(change.id)
            if not (case and recorded and recorded.fingerprint in (None, case.fingerprint)):
                notes.obstacle = "the case has been edited or removed since these runs"
                continue
            if change.judged:
                self._regrade_answers(case, notes)
            if not change.judged or notes.judged_again == "candidate-is-worse":
                cases.append(case)
        return cases

    def _regrade_answers(self, case: Case, notes: CaseNotes) -> None:
        """The same judge on both stored answers tells drift from a worse answer, and costs no trial."""
        conditions = conditions_for(self._project, self._suite, [case], "", Snapshot())
        judge = self._coordinator.worker.prepare(replace(conditions, snapshot=None)).judge
        assert judge
        if notes.regraded and notes.regraded_by == judge.name:  # Asking until it agrees would prove nothing.
            return
        if self._coordinator.budget.halt:
            notes.ran_out = True
            return
        passing, result = self._compared.telling_trials(case.id)[0], self._compared.candidate.card.case(case.id)
        assert passing
        assert result
        # Every answer that the judge failed must pass now, or one lenient ruling would clear them all.
        rejected = [trial for trial in result.measured if trial.failed_only_by_judge]
        passed = []
        for run, trials in zip(self._sides.values(), ([passing], rejected), strict=True):
            answers = dict.fromkeys((run.artifacts(case.id, trial.number) or trial).answer for trial in trials)
            objection = self._first_objection(judge, case, answers)
            if objection and objection.score is None:
                notes.obstacle = objection.reason
                return
            passed.append(objection is None)
        notes.regraded, notes.regraded_by = (passed[0], passed[1]), judge.name

    def _first_objection(self, judge: Judge, case: Case, answers: Iterable[str]) -> Ruling | None:
        for answer, assertion in product(answers, case.assertions):
            if isinstance(assertion, JudgedAssertion):
                ruling = judge.ask(assertion.question(case.task, answer))
                self._coordinator.budget.spent_usd += ruling.cost_usd
                if not ruling.passed:
                    return ruling
        return None

    def _note_earlier_runs(self, cases: list[Case]) -> None:
        baseline = self._compared.baseline.card
        older = islice(self._project.store.runs(baseline.suite_id, before=baseline.run_id), _EARLIER_RUNS)
        same = baseline.setup.snapshot.id
        alike = [run.card for run in older if run.card.setup.snapshot.id == same and not run.card.derived_from]
        results = [{result.id: result for result in card.cases} for card in alike]
        for case in cases:
            found = [
                counts(each[case.id])
                for each in results
                if case.id in each and each[case.id].fingerprint == case.fingerprint
            ]
            notes = self.notes.cases[case.id]
            notes.earlier_passed, notes.earlier_measured = sum(c.passed for c in found), sum(c.measured for c in found)

    def _recorder(self, role: Role, conditions: Conditions, cases: list[Case], stack: ExitStack) -> Recorder:
        setup = described(self._coordinator.worker, conditions, {}, self._jobs)
        card = new_scorecard(self._suite, cases, self._sides[role].card.run_id, setup)
        card.repeat = MOST_PAIRS
        run = self.folder.reruns(role) or Run(card, self.folder.files(role))
        run.card.cases += [case for case in card.cases if not run.card.case(case.id)]
        recorder = Recorder(run)
        stack.callback(self._coordinator.emit, RunFinished(run))
        stack.callback(recorder.finish)
        self._coordinator.emit(RunStarted(run, 0, role=role))
        return recorder

    def _rerun(self, cases: list[Case], plans: dict[Role, Plan], recorders: dict[Role, Recorder]) -> None:
        coordinator, runs = self._coordinator, [recorder.run for recorder in recorders.values()]
        for _round in range(MOST_PAIRS):
            found = gather_reruns(self.notes, *runs)
            asked = []
            for case in cases:
                number = len(found[case.id].pairs) + 1
                for role in ROLES[:: 1 if number % 2 else -1]:  # The sides take turns to go first.
                    earlier = _trial(recorders[role].run, case, number)
                    if earlier is None or earlier.outcome == "error":
                        asked.append((role, plans[role].spec(case, number), earlier))
            jobs = [coordinator.recorded(spec, recorders[role], earlier) for role, spec, earlier in asked]
            halt = coordinator.run(jobs, self._jobs)
            for role, spec, earlier in asked:
                trial = _trial(recorders[role].run, spec.case, spec.number)
                if trial and trial.outcome == "error" and trial is not earlier:
                    self._blocked([spec.case], f"the {role} cannot be run again: {trial.reason}")
            found = gather_reruns(self.notes, *runs)
            cases = [
                case
                for case in cases
                if not (found[case.id].obstacle or rule(found[case.id].pairs, self._suspects, found[case.id].earlier))
            ]
            coordinator.emit(EvidenceArrived())
            if coordinator.stop.is_set() or not cases:
                return
            if coordinator.budget.halt:
                break
            if halt:
                self._blocked(cases, f"the reruns stopped: {halt.reason}")
                return
        for case in cases:
            self.notes.cases[case.id].ran_out = True

    def _blocked(self, cases: list[Case], reason: str) -> None:
        obstacle = redactor(self._project)(reason)
        for case in cases:
            self.notes.cases[case.id].obstacle = obstacle


def _trial(run: Run, case: Case, number: int) -> Trial | None:
    result = run.card.case(case.id)
    return next((trial for trial in result.trials if trial.number == number), None) if result else None
