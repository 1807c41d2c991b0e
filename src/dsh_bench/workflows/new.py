"""Writing a new case: a small example, or a real fix from the project's history."""

import json
import os
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.cases.from_commit import Commit, write_commit_folders
from dsh_bench.cases.naming import is_test
from dsh_bench.cases.native import is_id, is_suite
from dsh_bench.cases.selection import catalog
from dsh_bench.documents.reading import SUFFIXES
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.settings.project import Project
from dsh_bench.workflows.schemas import schema_line, write_schemas

_EXAMPLE = {
    "case.yaml": """\
title: Greet people by name
# The agent gets exactly this text. State all that the checks need. A list is several turns.
task: |
  `greet("world")` in greet.py should return "Hello, world!", and likewise for any other name.
  Change only greet.py.
# The agent starts with a copy of fixture/. Changing any other file than these fails the case.
allowedPaths: [greet.py]
assertions:
  # hidden/ is laid over the workspace after the agent has ended.
  - kind: command
    run: python3 check_greet.py
    # An exit code alone proves little: the code under test can exit 0 by itself.
    stdoutContains: all greetings are right
# `bench check` proves that doing nothing fails, and that solution/ passes.
# A judge's advisory opinion, which never decides the case:
# llmReview: {criteria: The change is small and has no special cases.}
""",
    "fixture/greet.py": 'def greet(name):\n    return "Hello!"\n',
    "solution/greet.py": 'def greet(name):\n    return f"Hello, {name}!"\n',
    "hidden/check_greet.py": """\
from greet import greet

for name in ("world", "team"):
    assert greet(name) == f"Hello, {name}!", f"greet({name!r}) returned {greet(name)!r}"
print("all greetings are right")
""",
}
_FROM_COMMIT = """\
title: {title}
# A draft, from the message of commit {commit}. Rewrite it as a request: say what is wrong and all
# that the hidden tests need, but not how to fix it.
task: |2
{task}
assertions:
  - kind: command
    run: {test}
    timeoutSeconds: 300
    # An exit code alone proves little. Add what the tests print only when they pass:
    # stdoutContains: passed
"""


@dataclass(frozen=True)
class NewCase:
    suite_id: str
    case_id: str
    folder: Path
    notes: list[str]


def new_case(project: Project, name: str) -> NewCase:
    def write(folder: Path) -> tuple[str, list[str]]:
        for path, text in _EXAMPLE.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return _EXAMPLE["case.yaml"], []

    return _create(project, name, write)


def case_from_commit(project: Project, name: str, revision: str, test: str) -> NewCase:
    commit = Commit.read(project.root, revision)

    def write(folder: Path) -> tuple[str, list[str]]:
        deleted, notes = write_commit_folders(commit, folder, project.private_paths | {project.store.root})
        title, task = _quoted(commit.message.splitlines()[0]), textwrap.indent(commit.message, "  ")
        text = _FROM_COMMIT.format(title=title, commit=commit.id[:12], task=task, test=_quoted(test))
        deletions = "".join(f"    - {_quoted(path)}\n" for path in deleted)
        return text + (f"solution:\n  delete:\n{deletions}" if deleted else ""), notes

    return _create(project, name, write)


def _create(project: Project, name: str, write: Callable[[Path], tuple[str, list[str]]]) -> NewCase:
    """`write` fills a folder, and returns the case file's text and any notes. Only a whole case gets its name."""
    suite_id, _slash, case_id = name.partition("/")
    if not (is_id(suite_id) and is_id(case_id)):
        raise refuse(name, _("this is not SUITE/CASE"), _("use lowercase letters and digits, then also . _ -"))
    if suite_id.endswith(tuple(SUFFIXES)) or case_id.endswith(tuple(SUFFIXES)):
        raise refuse(name, _("this is not SUITE/CASE"), _("choose another name"))
    suite_folder, is_new = _suite_folder(project, suite_id, case_id)
    if os.path.lexists(folder := suite_folder / case_id):
        raise refuse(folder, _("it exists already"), _("choose another name"))
    project.suites_root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=project.suites_root) as scratch:
        (draft := Path(scratch, case_id)).mkdir()
        text, notes = write(draft)
        (draft / "case.yaml").write_text(
            f"{schema_line(project, 'case', folder)}id: {_quoted(case_id)}\n{text}", encoding="utf-8"
        )
        suite_folder.mkdir(exist_ok=True)
        draft.rename(folder)
    if is_new:
        head = f"{schema_line(project, 'suite', suite_folder)}id: {_quoted(suite_id)}\n"
        (suite_folder / "suite.yaml").write_text(head, encoding="utf-8")
        if any(is_test(file.name) for file in folder.rglob("*")):
            suites = project.relative(project.suites_root)
            notes.append(_("The case holds copies of your tests. Make your test runner skip {folder}/.", folder=suites))
    write_schemas(project)
    return NewCase(suite_id, case_id, folder, notes)


def _suite_folder(project: Project, suite_id: str, case_id: str) -> tuple[Path, bool]:
    """And whether the suite is new."""
    found = catalog(project)
    if suite_id not in found.ids:
        if (folder := project.suites_root / suite_id).exists() and (not folder.is_dir() or is_suite(folder)):
            raise refuse(folder, _("it exists already"), _("choose another name"))
        return folder, True
    suite = found.find(suite_id)
    if suite.built_in:
        raise refuse(
            suite_id,
            _("this suite is built in"),
            _("copy it first with `bench init {suite}`, or choose another name", suite=suite_id),
        )
    if suite.folder.parent != project.suites_root or not is_suite(suite.folder):
        raise refuse(suite_id, _("this suite is a dataset or a pack"), _("choose another name"))
    if same := next((case for case in suite.cases if case.id == case_id), None):
        raise refuse(same.source.parent, _("it exists already"), _("choose another name"))
    return suite.folder, False


def _quoted(text: str) -> str:
    """JSON text is a YAML scalar too."""
    return text if is_id(text) and text[0].isalpha() else json.dumps(text, ensure_ascii=False)
