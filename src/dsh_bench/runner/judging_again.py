"""Showing today's judge both sides' stored answers. That tells drift from a worse answer, and costs no trial."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from dsh_bench.cases.model import Case, Suite
from dsh_bench.checks.judged import JudgedAssertion
from dsh_bench.judge.asking import Judge, Ruling
from dsh_bench.results.confirmation import CaseNotes
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.plans import conditions_for


def judge_again(
    coordinator: Coordinator, suite: Suite, case: Case, baseline: Run, candidate: Run, notes: CaseNotes
) -> None:
    conditions = conditions_for(coordinator.project, suite, [case], "", Snapshot())
    judge = coordinator.worker.prepare(replace(conditions, snapshot=None)).judge
    before, after = baseline.card.case(case.id), candidate.card.case(case.id)
    assert judge and before and after
    was_asked = notes.regraded and notes.regraded_by == judge.name  # Asking until it agrees would prove nothing.
    if was_asked or coordinator.budget.halt:
        return
    # Every answer that the judge failed must pass now, or one lenient ruling would clear them all.
    rejected = [trial for trial in after.measured if trial.failed_only_by_judge]
    accepted = [trial for trial in before.measured if trial.outcome == "pass"][:1]
    passed = []
    for run, trials in ((baseline, accepted), (candidate, rejected)):
        answers = dict.fromkeys((run.artifacts(case.id, trial.number) or trial).answer for trial in trials)
        objection = _first_objection(coordinator, judge, case, answers)
        if objection and objection.score is None:
            notes.obstacle = objection.reason
            return
        passed.append(objection is None)
    notes.regraded, notes.regraded_by = (passed[0], passed[1]), judge.name


def _first_objection(coordinator: Coordinator, judge: Judge, case: Case, answers: Iterable[str]) -> Ruling | None:
    for answer, assertion in product(answers, case.assertions):
        if isinstance(assertion, JudgedAssertion):
            ruling = judge.ask(assertion.question(case.task, answer))
            coordinator.budget.spent_usd += ruling.cost_usd
            if not ruling.passed:
                return ruling
    return None
