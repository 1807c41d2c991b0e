"""Whether a case's commands work on this machine, found out by running them on its solution. It needs no model."""

import re
import shutil
from contextlib import nullcontext

from dsh_bench.agents.base import Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.command import Runs
from dsh_bench.checks.programs import Lack, lacking_library, lacking_program
from dsh_bench.i18n import reworded, say
from dsh_bench.results.scorecard import AssertionResult, Trial
from dsh_bench.trial.grading import decide, submission_of
from dsh_bench.trial.replay import Played
from dsh_bench.trial.setup import open_sandbox, set_up
from dsh_bench.trial.spec import Conditions
from dsh_bench.trial.worker import Prepared, Worker

Unmet = dict[int, AssertionResult]
"""The commands that did not pass, by their place among the case's assertions."""


def obstacle_ahead(case: Case, prepared: Prepared) -> Fault | None:
    """Rehearse before a model call is spent, if a command looks as if it might not start."""
    path = prepared.confinement.environment["PATH"]
    lines = (each.run for each in case.assertions if isinstance(each, Runs))
    starts = (word for line in lines for word in re.findall(r"(?:^|&&|[;|])\s*([\w.+-]+)(?:\s|$)", line))
    if all(shutil.which(word, path=path) for word in starts):
        return None
    return next((Fault(result.detail) for result in _unmet(case, prepared).values() if result.error), None)


def solution_failure(worker: Worker, case: Case, conditions: Conditions) -> str | None:
    unmet = _unmet(case, worker.prepare(conditions)) if _has_proof(case) else {}
    return next((_solution_fails(result) for result in unmet.values()), None)


def excuse_broken_commands(case: Case, prepared: Prepared, trial: Trial) -> None:
    """A command is no verdict on the agent if it fails the case's solution too.

    Without a solution, the same holds for a program or library that is missed before the agent has touched anything.
    """
    pairs = enumerate(zip(case.assertions, trial.assertions, strict=False))
    failed = {index: result for index, (each, result) in pairs if isinstance(each, Runs) and not result.passed}
    path = prepared.confinement.environment["PATH"]
    for index, result in failed.items():
        lack = _lack(case, result, path)
        if not (_has_proof(case) or lack) or not (rehearsed := _unmet(case, prepared).get(index)):
            continue
        if _has_proof(case):
            result.error, result.detail = True, _solution_fails(rehearsed)
        elif lack and lack == _lack(case, rehearsed, path):
            result.error, result.detail = (
                True,
                say("{lack}. If that is the agent's to mend, add a solution", lack=lack.sentence),
            )
    decide(trial)


def _has_proof(case: Case) -> bool:
    return case.solution is not None and not case.solution_needs_agent


def _lack(case: Case, result: AssertionResult, path: str) -> Lack | None:
    if result.tests and result.tests.silent:
        return Lack("tests", reworded(result.detail, result.detail.partition("\n")[0]))
    return lacking_program(result.subject, result.detail, path) or lacking_library(
        result.detail, case.task, case.fixture
    )


def _solution_fails(result: AssertionResult) -> str:
    return say("the case's own solution fails this on this machine: {detail}", detail=result.detail)


def _unmet(case: Case, prepared: Prepared) -> Unmet:
    """It is found once for each target. A command counts only if it fails again with no other check running."""
    known = prepared.rehearsed
    key = f"{case.source} {case.id}"
    with prepared.rehearsing:
        if key not in known:
            with prepared.checking.alongside():
                first = _rehearse(case, prepared)
            with prepared.checking.alone() if first else nullcontext():
                again = first and _rehearse(case, prepared)
            known[key] = {index: result for index, result in again.items() if index in first}
    return known[key]


def _rehearse(case: Case, prepared: Prepared) -> Unmet:
    commands = {index: each for index, each in enumerate(case.assertions) if isinstance(each, Runs)}
    if not commands:
        return {}
    with prepared.checkouts.opened(case) as case, open_sandbox(case, prepared) as sandbox:
        if set_up(sandbox, case, prepared):
            return {}
        Played(sandbox, case.solution, ()).run(lambda _entry, _usage: None)
        sandbox.settle()
        submission = submission_of(case, prepared, sandbox)
        submission.is_rehearsal = True
        results = {index: command.result(submission, {}) for index, command in commands.items()}
        for result in results.values():
            result.detail = submission.as_stored(result.detail)
    return {index: result for index, result in results.items() if not result.passed}
