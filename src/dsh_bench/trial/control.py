"""Makes control runs: a case's commands on its solution, with no agent. They show what is the machine's fault."""

import re
import shutil
from collections.abc import Sequence
from functools import partial

from dsh_bench.agents.base import Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.command import ShellAssertion
from dsh_bench.checks.programs import MissingDependency, missing_library, missing_program
from dsh_bench.reasons import Reason
from dsh_bench.results.scorecard import AssertionResult
from dsh_bench.trial.outcome import ControlFailure, LackedFromStart, SolutionFails
from dsh_bench.trial.replay import PlayedWork
from dsh_bench.trial.setup import open_sandbox, set_up, submission_of
from dsh_bench.trial.spec import Conditions
from dsh_bench.trial.worker import Worker

_Unmet = dict[int, AssertionResult]
"""The commands that did not pass, by their index among the case's assertions."""


def command_that_cannot_start(worker: Worker, case: Case, conditions: Conditions) -> Fault | None:
    """Make the control run before a model call is spent, if a command looks as if it might not start."""
    path = worker.context(conditions).confinement.environment["PATH"]
    lines = (each.run for each in _commands(case).values())
    programs = (word for line in lines for word in re.findall(r"(?:^|&&|[;|])\s*([\w.+-]+)(?:\s|$)", line))
    if all(shutil.which(word, path=path) for word in programs):
        return None
    return next((Fault(result.detail) for result in _unmet(worker, case, conditions).values() if result.error), None)


def solution_failure(worker: Worker, case: Case, conditions: Conditions) -> Reason | None:
    """Say why the case's own solution fails on this machine, if it does."""
    unmet = _unmet(worker, case, conditions) if _has_playable_solution(case) else {}
    return next((Reason("solution-fails", detail=result.detail) for result in unmet.values()), None)


def control_failures(
    worker: Worker, case: Case, conditions: Conditions, results: Sequence[AssertionResult]
) -> dict[int, ControlFailure]:
    """Find which of a trial's failed commands fail in the control run too.

    Without a solution every command may fail there, so only the lack of the same program or library counts.
    """
    path = worker.context(conditions).confinement.environment["PATH"]
    found: dict[int, ControlFailure] = {}
    for index in (index for index in _commands(case) if not results[index].passed):
        if _has_playable_solution(case):
            if control := _unmet(worker, case, conditions).get(index):
                found[index] = SolutionFails(control.detail)
        elif lack := _lack(case, results[index], path):
            control = _unmet(worker, case, conditions).get(index)
            if control and lack == _lack(case, control, path):
                found[index] = LackedFromStart(lack.reason)
    return found


def _commands(case: Case) -> dict[int, ShellAssertion]:
    return {index: each for index, each in enumerate(case.assertions) if isinstance(each, ShellAssertion)}


def _has_playable_solution(case: Case) -> bool:
    return case.solution is not None and not case.solution_needs_agent


def _lack(case: Case, result: AssertionResult, path: str) -> MissingDependency | None:
    if result.tests and result.tests.silent:
        return MissingDependency("tests", result.detail.first_line())
    output = result.detail.outside_text
    return missing_program(result.subject, output, path) or missing_library(output, case.task, case.fixture)


def _unmet(worker: Worker, case: Case, conditions: Conditions) -> _Unmet:
    return worker.once(("control", conditions, case.source, case.id), partial(_run_twice, worker, case, conditions))


def _run_twice(worker: Worker, case: Case, conditions: Conditions) -> _Unmet:
    """Count a command only if it fails again with no other check running, since checks can collide on a port."""
    with worker.checks_lock.shared():
        first = _run(worker, case, conditions)
    if not first:
        return {}
    with worker.checks_lock.exclusive():
        return {index: result for index, result in _run(worker, case, conditions).items() if index in first}


def _run(worker: Worker, case: Case, conditions: Conditions) -> _Unmet:
    if not _commands(case):
        return {}
    context = worker.context(conditions)
    with worker.checkouts.opened(case) as case, open_sandbox(case, context) as sandbox:
        if set_up(sandbox, case, context):
            return {}
        PlayedWork(sandbox, case.solution, ()).run(lambda _entry, _usage: None)
        sandbox.end_agent_phase()
        submission = submission_of(case, context, sandbox)
        submission.is_control_run = True
        results = {index: command.result(submission, {}) for index, command in _commands(case).items()}
        for result in results.values():
            result.detail = submission.as_stored(result.detail)
    return {index: result for index, result in results.items() if not result.passed}
