"""Grading a way through a case with no agent: nothing, its solution, or its mistake."""

import os
import stat
from collections.abc import Sequence
from dataclasses import replace

from dsh_bench import limits
from dsh_bench.agents.base import Attempt
from dsh_bench.cases.model import Case, Play
from dsh_bench.checks.base import Assertion
from dsh_bench.checks.behavior import ToolBehavior
from dsh_bench.checks.health import ExecutionHealth, Limits
from dsh_bench.errors import refuse
from dsh_bench.files.tree import is_inside, remove
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.results.scorecard import Trial
from dsh_bench.runner.fenced import fenced
from dsh_bench.runner.grading import grade, submission_of
from dsh_bench.runner.trial import prepare
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.sandbox import Sandbox

_LINE_SECONDS = 60


def needs_a_model(assertion: Assertion) -> bool:
    return assertion.judged or isinstance(assertion, ToolBehavior | ExecutionHealth | Limits)


def rehearse(
    confinement: Confinement, redact: Redactor, case: Case, play: Play | None, emptied: Sequence[str] = ()
) -> Trial:
    """The trial, as far as it can be graded without a model. The `emptied` files are emptied last."""
    provable = replace(case, assertions=tuple(each for each in case.assertions if not needs_a_model(each)))

    def work() -> Trial:
        trial = Trial(outcome="error")
        with Sandbox(confinement, case.fixture) as sandbox:
            if fault := prepare(sandbox, case):
                trial.reason = redact.clip(fault.reason, limits.DETAIL_CHARS)
                return trial
            if play:
                _play(sandbox, play)
            for path in emptied:
                open(_cleared(sandbox, path), "x").close()
            sandbox.settle()
            answer = play.script.answer if play else ""
            grade(provable, submission_of(case, sandbox, redact, None, Attempt(answer), trial), trial, [])
        return trial

    return fenced(confinement, work)


def _play(sandbox: Sandbox, play: Play) -> None:
    for path in play.script.delete:
        _cleared(sandbox, path)
    for member in play.files.members if play.files else ():
        present = os.path.join(sandbox.workspace.root, member.path)
        if play.files and not (stat.S_ISDIR(member.mode) and os.path.isdir(present) and not os.path.islink(present)):
            play.files.copy_member(member, _cleared(sandbox, member.path))
    for line in play.script.run:
        sandbox.run(line, _LINE_SECONDS)


def _cleared(sandbox: Sandbox, relative: str) -> str:
    """The full path, with nothing at it. A link that the setup made cannot lead this outside."""
    root = sandbox.workspace.root
    path = os.path.join(root, relative)
    if relative == "." or not is_inside(os.path.dirname(path), root):
        raise refuse(
            relative, _('"{path}" leaves its folder', path=relative), _("use a relative path, such as src/main.py")
        )
    remove(path)
    return path
