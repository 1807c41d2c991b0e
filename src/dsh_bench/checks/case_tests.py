"""Puts a case's own tests in place while a command runs, so that an agent cannot pass by editing them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dsh_bench import limits
from dsh_bench.checks.base import Submission
from dsh_bench.checks.mixed_files import PYTEST_SECTIONS, is_mixed, with_tests_of
from dsh_bench.checks.test_files import TestFiles, steers_a_runner
from dsh_bench.files.overlay import Swap
from dsh_bench.files.workspace import FileChange, Workspace
from dsh_bench.files.writer import is_inside

_THIRD_PARTY_FOLDERS = {".git", "node_modules", "site-packages"}


@contextmanager
def restore_case_tests(submission: Submission) -> Iterator[None]:
    """Make the tests and their configuration as the case has them, until the block ends.

    `hidden/` must have been laid.
    """
    workspace = submission.sandbox.workspace
    hidden = {member.path for member in submission.hidden.files} if submission.hidden else set()
    solution = submission.solution.files if submission.solution else None
    solved = {member.path: member for member in solution.files} if solution else {}
    changes = {change.path: change for change in workspace.all_changes if _is_project_file(change)}
    tests = TestFiles([*workspace.starting_paths, *changes, *hidden], partial(_first_text, workspace))

    def is_protected(path: str) -> bool:
        if path in solved:  # Then the fix may need it.
            return not submission.is_from_commit and tests.is_test(path)
        return path in tests or steers_a_runner(path)

    with Swap(workspace.root, submission.sandbox.new_private_folder()) as swap:
        for path in submission.outdated:
            swap.clear(path)
        for path in sorted((changes.keys() | solved.keys()) - hidden - set(submission.outdated)):
            if path in changes and is_protected(path):
                if workspace.had_file(path):
                    workspace.copy_original(path, swap.make_room(path))
                else:
                    swap.clear(path)
            elif is_mixed(path) and (text := _text_now(workspace, path)) is not None:
                wanted = solution.text(solved[path]) if solution and path in solved else _text_before(workspace, path)
                if (grafted := with_tests_of(path, text, wanted)) != text:
                    Path(swap.make_room(path)).write_bytes(grafted.encode())
        yield


def _is_project_file(change: FileChange) -> bool:
    return not change.is_folder and _THIRD_PARTY_FOLDERS.isdisjoint(change.path.split("/"))


def _first_text(workspace: Workspace, path: str) -> str:
    """Return a file's text as the case had it, or as the agent wrote it if it is new."""
    return _text_before(workspace, path) if workspace.had_file(path) else _text_now(workspace, path) or ""


def _text_before(workspace: Workspace, path: str) -> str:
    return (workspace.original(path, limits.WHOLE_FILE_BYTES) or b"").decode(errors="replace")


def _text_now(workspace: Workspace, path: str) -> str | None:
    """Return a file's text in the workspace, or None if it is too large or is no readable file there."""
    file = Path(workspace.root, path)
    if file.name in PYTEST_SECTIONS and not os.path.lexists(file):  # Deleting it changes the settings too.
        return ""
    if not (is_inside(str(file), workspace.root) and os.path.isfile(file) and os.access(file, os.R_OK)):
        return None
    return file.read_bytes().decode(errors="replace") if file.stat().st_size <= limits.WHOLE_FILE_BYTES else None
