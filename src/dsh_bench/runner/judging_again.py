"""Showing today's judge both sides' stored answers. That tells drift from a worse answer, and costs no trial."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product

from dsh_bench.cases.model import Case, Suite
from dsh_bench.checks.judged import JudgedAssertion
from dsh_bench.judge.asking import Judge, Ruling
from dsh_bench.results.confirmation import CaseNotes
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.plans import conditions_for
from dsh_bench.runner.spec import Conditions
from dsh_bench.runner.worker import Worker


def judge_again(
    coordinator: Coordinator, suite: Suite, case: Case, baseline: Run, candidate: Run, notes: CaseNotes
) -> None:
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
    judge = worker.prepare(conditions).judge
    assert judge
    return judge
