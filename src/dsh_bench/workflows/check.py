"""Proves a suite with no model and no key: doing nothing fails, and the solution passes."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

from dsh_bench.agents.base import Play
from dsh_bench.cases.model import Case
from dsh_bench.cases.selection import choose_cases
from dsh_bench.checks.base import Assertion
from dsh_bench.checks.health import ExecutionHealth, Limits
from dsh_bench.checks.test_files import is_named_like_a_test
from dsh_bench.checks.tests import Tests
from dsh_bench.checks.tool_behavior import ToolBehavior
from dsh_bench.errors import BenchError, listed
from dsh_bench.history.fix import Fix
from dsh_bench.history.needs import leaks_in, missing_from
from dsh_bench.history.tasks import failure_text
from dsh_bench.i18n import N_
from dsh_bench.results.proof import CaseProof, Remark, SuiteProof
from dsh_bench.results.scorecard import Trial
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.settings.project import Project
from dsh_bench.trial.spec import Conditions, PlaySolution, TrialSpec

TryPlay = Callable[..., Trial]
_TESTS_TRIED_ALONE = 5


def check(
    project: Project,
    suite_id: str,
    globs: Sequence[str] = (),
    on_case: Callable[[CaseProof], None] = lambda _proof: None,
    stop: threading.Event | None = None,
    jobs: int | None = None,
) -> SuiteProof:
    """Prove a suite's cases. A case file that cannot be read is reported, and the others are still proven."""
    with Coordinator(project, stop=stop) as coordinator:
        suite = coordinator.catalog.find(suite_id)
        cases: list[Case] = []
        with suppress(BenchError) if suite.problems else nullcontext():  # The case that is meant may be the broken one.
            cases = choose_cases([suite], globs, ())[suite.id]
        proof = SuiteProof(suite_id=suite.id, cases=[], problems=suite.problems)
        conditions = Conditions(suite.folder, has_history=suite.has_history)
        coordinator.worker.context(conditions)  # A mistake in the settings is raised here, and not in a thread.
        executor = coordinator.executor  # Made here, before the threads share it.

        def prove(named: Case) -> CaseProof:
            with coordinator.worker.checkouts.opened(named) as case:
                remarks = list(_remarks(case, partial(_try, coordinator, conditions, case)))
            kinds = {remark.kind for remark in remarks}
            status = next((kind for kind in ("unpassable", "vacuous", "unproven") if kind in kinds), "proven")
            return CaseProof(id=case.id, status=status, remarks=remarks)

        with ThreadPoolExecutor(jobs or executor.slots) as pool:
            for proven in pool.map(prove, cases):
                proof.cases.append(proven)
                on_case(proven)
    return proof


def needs_a_model(assertion: Assertion) -> bool:
    return assertion.judged or isinstance(assertion, ToolBehavior | ExecutionHealth | Limits)


def _try(
    coordinator: Coordinator, conditions: Conditions, case: Case, play: Play | None, emptied: Sequence[str] = ()
) -> Trial:
    """Play a way through the case, and grade it as far as that needs no model."""
    provable = replace(case, assertions=tuple(each for each in case.assertions if not needs_a_model(each)))
    return coordinator.trial(TrialSpec(provable, conditions, PlaySolution(play, tuple(emptied))))


def _remarks(case: Case, attempt: TryPlay) -> Iterator[Remark]:
    idle = attempt(None)
    if idle.outcome == "error":
        yield Remark(kind="unpassable", message=N_("it cannot be graded on this machine"), detail=idle.reason)
        return
    if unchecked := [each for each in case.assertions if needs_a_model(each)]:
        kinds = ", ".join(dict.fromkeys(each.kind for each in unchecked))
        yield Remark(kind="unproven", message=N_("these assertions need a model, and were left out"), detail=kinds)
    may_fail_idle = len(unchecked) == len(case.assertions) or any(
        a.judged or isinstance(a, ToolBehavior) for a in unchecked
    )
    if case.idle_passes and idle.outcome != "pass":
        yield Remark(kind="unpassable", message=N_("it says idlePasses, but doing nothing fails"), detail=idle.reason)
    elif not case.idle_passes and idle.outcome == "pass" and not may_fail_idle:
        yield Remark(
            kind="vacuous", message=N_("an agent that does nothing passes. If that is right, say idlePasses: true")
        )
        return
    if case.mistake and not case.mistake.script.calls and attempt(case.mistake).outcome == "pass" and not may_fail_idle:
        yield Remark(kind="vacuous", message=N_("its mistake passes"))
    if case.solution_needs_agent:
        yield Remark(kind="unproven", message=N_("its solution calls tools, so prove it with --target scripted"))
        return
    if case.solution:
        first, second = attempt(case.solution), attempt(case.solution)
        if failed := next((trial for trial in (first, second) if trial.outcome != "pass"), None):
            message = (
                N_("its solution fails")
                if first.outcome == second.outcome
                else N_("its solution passes only sometimes")
            )
            yield Remark(kind="unpassable", message=message, detail=failed.reason)
            return
    elif not case.idle_passes:
        yield Remark(kind="unproven", message=N_("it has no solution, so nothing shows that it can be passed"))
    yield from _task_remarks(case, idle)
    restores_tests = case.commit or any(isinstance(each, Tests) for each in case.assertions)
    if len(unchecked) < len(case.assertions) and not restores_tests:
        yield from _weak_tests(case, attempt, idle_fails=idle.outcome == "fail")


def _task_remarks(case: Case, idle: Trial) -> Iterator[Remark]:
    fix = Fix(case)
    if missing := missing_from(case.task, fix):
        message = N_("the tests need names or texts that the task does not give")
        yield Remark(kind="warning", message=message, detail="\n".join(need.shown for need in missing))
    failing = [test for result in idle.assertions if result.tests for test in result.tests.failing]
    if case.commit and (leaked := leaks_in(case.task, fix, failure_text(failing))):
        yield Remark(kind="warning", message=N_("the task gives away some of the fix"), detail="\n".join(leaked))


def _weak_tests(case: Case, attempt: TryPlay, *, idle_fails: bool) -> Iterator[Remark]:
    restored = {member.path for member in case.hidden.files} if case.hidden else set()
    visible = (
        [member.path for member in case.fixture.files if is_named_like_a_test(member.path)] if case.fixture else []
    )
    tests = [
        path for path in visible if path not in restored and not (case.solution and path in case.solution.script.delete)
    ]
    if not tests:
        return
    if idle_fails and attempt(None, tests).outcome == "pass":
        message = N_("emptying the visible tests is enough to pass. Add file-unchanged, or a copy in hidden/")
        yield Remark(kind="warning", message=message, detail=listed(tests))
    elif case.solution:
        groups = [[path] for path in tests] if len(tests) <= _TESTS_TRIED_ALONE else [tests]
        if weak := [path for group in groups if attempt(case.solution, group).outcome == "pass" for path in group]:
            message = N_("a visible test can be emptied with the case still passing. Add file-unchanged for it")
            yield Remark(kind="warning", message=message, detail=listed(weak))
