"""Sets up the sandbox of a case: its files, dependencies and instructions, and its `setup` line."""

import os
import stat
from collections.abc import Callable

from dsh_bench.agents.base import Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.base import Submission
from dsh_bench.checks.command import how_it_ended, with_output
from dsh_bench.files.git import exclude_from_git
from dsh_bench.files.instructions import INSTRUCTION_FILES
from dsh_bench.files.python_layout import import_roots
from dsh_bench.files.tree import Tree
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.prepare.installed import Installed
from dsh_bench.trial.worker import TrialContext

_SETUP_SECONDS = 600


def open_sandbox(case: Case, context: TrialContext, on_prepare: Callable[[], None] = lambda: None) -> Sandbox:
    """Make a sandbox with the case's fixture, after running its `prepare` line if need be."""
    installed = context.dependencies.installed(case, on_prepare)
    return Sandbox(context.confinement, case.fixture, [installed.folder] if isinstance(installed, Installed) else [])


def set_up(sandbox: Sandbox, case: Case, context: TrialContext) -> Fault | None:
    """Add the dependencies and the instructions, and run `setup`. Returns the fault if that or `prepare` failed."""
    installed = context.dependencies.installed(case)
    if isinstance(installed, Fault):
        return installed
    if installed:
        installed.lay(sandbox)
    if case.commit and case.fixture and (roots := import_roots([member.path for member in case.fixture.files])):
        # Before any installed copy, so that the project's code is the workspace's.
        folders = (os.path.normpath(os.path.join(sandbox.workspace.root, root)) for root in roots)
        sandbox.environment["PYTHONPATH"] = os.pathsep.join(folders)
    takes_all = bool(case.commit) or case.is_inspection
    instructions = context.agent.stage.instructions(for_history=takes_all) if context.agent else None
    if instructions:
        applicable = _applicable(instructions, sandbox)
        applicable.copy_to(sandbox.workspace.root)
        exclude_from_git(sandbox.workspace.root, (member.path for member in applicable.files))
    if case.setup_line:
        finished = sandbox.run(case.setup_line, _SETUP_SECONDS)
        if finished.exit_code != 0:
            return Fault(with_output(Reason("setup-failed", ending=how_it_ended(finished)), finished))
    if installed or instructions or case.setup_line:
        sandbox.accept_setup()
    return None


def submission_of(case: Case, context: TrialContext, sandbox: Sandbox) -> Submission:
    """Make a submission that holds only the sandbox's workspace, and no answer or trace."""
    return Submission(
        sandbox=sandbox,
        redact=context.redact,
        fixture=case.fixture,
        expect=case.expect,
        hidden=case.hidden,
        task=case.task,
        judge=context.judge,
        solution=case.solution,
        is_from_commit=case.commit is not None,
        outdated=case.outdated,
    )


def _applicable(instructions: Tree, sandbox: Sandbox) -> Tree:
    """Drop the instructions for folders that the workspace does not have."""

    def applies(path: str) -> bool:
        folder, _slash, name = path.rpartition("/")
        return name not in INSTRUCTION_FILES or sandbox.workspace.had(folder or ".")

    files = [member.path for member in instructions.members if stat.S_ISREG(member.mode) and applies(member.path)]
    kept = (each for each in instructions.members if any(f"{path}/".startswith(f"{each.path}/") for path in files))
    return Tree(instructions.root, tuple(kept))
