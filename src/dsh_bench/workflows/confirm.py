"""Runs more trials on either side of a comparison, each the one that would tell most, until there is a verdict."""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from dsh_bench.cases.model import Case, Suite
from dsh_bench.checks.judged import JudgedAssertion
from dsh_bench.compare.evidence import Rerun
from dsh_bench.errors import BenchError, Interrupted
from dsh_bench.judge.asking import Judge, Ruling
from dsh_bench.reasons import Reason
from dsh_bench.results.confirmation import ROLES, CaseNotes, ConfirmationFolder, Role, cannot_run_again
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import Budget
from dsh_bench.runner.events import Emit, EvidenceArrived, ignore
from dsh_bench.runner.plans import conditions_for
from dsh_bench.runner.reruns import Reruns, stored_conditions
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.trust import Consent, never
from dsh_bench.trial.spec import Conditions, TrialResult
from dsh_bench.trial.worker import Worker
from dsh_bench.workflows.compare import Compared, compare_pair, gather_evidence

if TYPE_CHECKING:
    from dsh_bench.compare.assessment import Assessment

_ERRORS_THAT_END_A_SIDE = 3


@dataclass(frozen=True)
class ConfirmOptions:
    budget: Budget = field(default_factory=Budget)
    jobs: int | None = None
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


def confirm_with(coordinator: Coordinator, compared: Compared, jobs: int | None, consent: Consent) -> Compared:
    """Confirm a comparison. The evidence is stored as it arrives, and an earlier confirmation's is continued."""
    for run in (compared.baseline, compared.candidate):
        if run.card.setup.bench_version:  # Any other is never run again.
            coordinator.require_price(run.card.setup)
    coordinator.project.store.create()
    with _Confirmation(coordinator, compared, jobs, consent) as confirmation:
        try:
            confirmation.run()
        except Interrupted:
            coordinator.stop.set()
    settled = compare_pair(coordinator.project, compared.baseline, compared.candidate, compared.gate_on)
    return replace(compared, comparison=settled.comparison)


class _Confirmation(ExitStack):
    """Chooses the reruns of one comparison, and notes what stands in their way.

    A side is made ready only when its first trial is wanted, so a baseline that is not needed is never fetched.
    """

    def __init__(self, coordinator: Coordinator, compared: Compared, jobs: int | None, consent: Consent) -> None:
        from dsh_bench.compare.rule import most_reruns  # It loads NumPy, which a plain run does not need.

        super().__init__()
        self._coordinator, self._consent = coordinator, consent
        self._suite = coordinator.catalog.load(compared.comparison.suite_id)
        self._reruns = Reruns[Role](coordinator, self._suite, jobs)
        self._runs: dict[Role, Run] = {"baseline": compared.baseline, "candidate": compared.candidate}
        self._folder = ConfirmationFolder.of(coordinator.project.store, compared.baseline.card, compared.candidate.card)
        self._notes = self._folder.notes().for_another_try()
        self._folder.save(self._notes)
        self.callback(self._folder.save, self._notes)
        self.enter_context(self._reruns)
        self._evidence = gather_evidence(coordinator.project, compared.baseline.card, compared.candidate.card)
        fingerprints = {case.id: case.fingerprint for case in compared.candidate.card.cases}
        self._cases = {
            case.id: case
            for case in self._suite.cases
            if case.id in self._evidence.cases and fingerprints[case.id] in (None, case.fingerprint)
        }
        self._conditions: dict[Role, Conditions] = {}
        self._errors_in_a_row: Counter[Role] = Counter()
        self._errored: set[Rerun] = set()
        self._left = most_reruns(len(self._evidence.cases))

    def run(self) -> None:
        for case_id in self._evidence.cases.keys() - self._cases.keys():
            self._block(case_id, ROLES, Reason("case-changed"))
        self._judge_again(self._assess().held)
        if reason := self._reruns.run(self._choose, self._take_in):
            self._stop(reason)
        self._notes.baseline_worse = self._assess().finding == "baseline-worse"

    def _assess(self) -> "Assessment":
        from dsh_bench.compare.assessment import Assessment  # It loads NumPy too.

        return Assessment(self._evidence)

    def _judge_again(self, case_ids: set[str]) -> None:
        for case_id in sorted(case_ids & self._cases.keys()):
            notes = self._notes.cases.setdefault(case_id, CaseNotes())
            baseline, candidate = self._runs.values()
            _judge_stored_answers(self._coordinator, self._suite, self._cases[case_id], baseline, candidate, notes)
            self._evidence.cases[case_id].judged_again = notes.judged_again

    def _choose(self) -> tuple[Case, Role] | None:
        while not self._notes.stopped and (rerun := self._assess().next_trial(+self._reruns.pending)):
            case_id, role = rerun
            if not self._left:
                self._stop(Reason("reruns-exhausted"))
            elif (role in self._reruns or self._add_side(role)) and self._can_be_passed(case_id, role):
                self._left -= 1
                return self._cases[case_id], role
        return None

    def _add_side(self, role: Role) -> bool:
        run, other = self._runs[role], self._runs["candidate" if role == "baseline" else "baseline"]
        cases = list(self._cases.values())
        try:
            conditions = stored_conditions(self._coordinator, self._suite, cases, run, other, self._consent)
            card = self._reruns.new_scorecard(conditions, run.card.run_id)
        except BenchError as error:
            self._block_side(role, error.reason)
            return False
        self._conditions[role] = conditions
        self._reruns.add(role, conditions, card, self._folder.files(role), role)
        return True

    def _can_be_passed(self, case_id: str, role: Role) -> bool:
        if not self._evidence.cases[case_id].candidate.failed:
            return True
        if reason := self._reruns.solution_failure(self._cases[case_id], self._conditions[role]):
            self._block(case_id, ROLES, reason)
        return not reason

    def _take_in(self, case: Case, role: Role, result: TrialResult) -> None:
        """Count a rerun. An outage ends the confirmation, and a second error of another kind ends that case's side."""
        trial, is_timed = result.trial, self._reruns.jobs == self._runs[role].card.setup.jobs
        self._evidence.cases[case.id].reruns[role].add(trial, timed=is_timed)
        self._errors_in_a_row[role] = self._errors_in_a_row[role] + 1 if trial.outcome == "error" else 0
        if result.fault and result.fault.scope != "trial":
            self._stop(trial.reason)
        elif self._errors_in_a_row[role] >= _ERRORS_THAT_END_A_SIDE:
            self._block_side(role, trial.reason)
        elif trial.outcome == "error" and (case.id, role) in self._errored:
            self._block(case.id, (role,), cannot_run_again(role, trial.reason))
        elif trial.outcome == "error":
            self._errored.add((case.id, role))
        self._coordinator.emit(EvidenceArrived())

    def _block(self, case_id: str, roles: tuple[Role, ...], reason: Reason) -> None:
        notes = self._notes.cases.setdefault(case_id, CaseNotes())
        notes.blocked, notes.obstacle = [*notes.blocked, *roles], reason
        self._evidence.cases[case_id].blocked.update(roles)

    def _block_side(self, role: Role, reason: Reason) -> None:
        self._notes.blocked[role] = redactor(self._coordinator.project)(reason)
        for case in self._evidence.cases.values():
            case.blocked.add(role)

    def _stop(self, reason: Reason) -> None:
        self._notes.stopped = self._notes.stopped or reason


def _judge_stored_answers(
    coordinator: Coordinator, suite: Suite, case: Case, baseline: Run, candidate: Run, notes: CaseNotes
) -> None:
    """Show today's judge both sides' stored answers. That tells drift from a worse answer, and costs no trial."""
    conditions = replace(conditions_for(coordinator.project, suite, [case], "", Snapshot()), snapshot=None)
    name = coordinator.executor.ask(partial(_judges_name, conditions=conditions))
    before, after = baseline.card.case(case.id), candidate.card.case(case.id)
    assert before and after
    was_asked = notes.regraded and notes.regraded_by == name  # Asking until it agrees would prove nothing.
    if was_asked or coordinator.budget.halt:
        return
    # Every answer that the judge failed must pass now, or one lenient ruling would clear them all.
    rejected = [trial for trial in after.measured if trial.failed_only_by_judge]
    accepted = [trial for trial in before.measured if trial.outcome == "pass"][:1]
    passed = []
    for run, trials in ((baseline, accepted), (candidate, rejected)):
        answers = dict.fromkeys((run.artifacts(case.id, trial.number) or trial).answer for trial in trials)
        objection = _first_objection(coordinator, conditions, case, answers)
        if objection and objection.score is None:
            notes.obstacle = objection.reason
            return
        passed.append(objection is None)
    notes.regraded, notes.regraded_by = (passed[0], passed[1]), name


def _first_objection(
    coordinator: Coordinator, conditions: Conditions, case: Case, answers: Iterable[str]
) -> Ruling | None:
    for answer, assertion in product(answers, case.assertions):
        if isinstance(assertion, JudgedAssertion):
            ask = partial(_ruling, conditions=conditions, assertion=assertion, task=case.task, answer=answer)
            ruling = coordinator.executor.ask(ask)
            coordinator.budget.spent_usd += ruling.cost_usd
            if not ruling.passed:
                return ruling
    return None


def _judges_name(worker: Worker, conditions: Conditions) -> str:
    return _judge(worker, conditions).name


def _ruling(worker: Worker, conditions: Conditions, assertion: JudgedAssertion, task: str, answer: str) -> Ruling:
    return _judge(worker, conditions).ask(assertion.question(task, answer))


def _judge(worker: Worker, conditions: Conditions) -> Judge:
    judge = worker.context(conditions).judge
    assert judge
    return judge
