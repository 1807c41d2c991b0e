"""Adds a case to a suite, and holds the small example that `bench new` writes."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dsh_bench.cases.model import Case
from dsh_bench.cases.native import is_id, is_suite
from dsh_bench.cases.selection import catalog
from dsh_bench.documents.reading import SUFFIXES
from dsh_bench.documents.yaml_values import scalar
from dsh_bench.errors import refuse
from dsh_bench.files.writer import FolderWriter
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
  # hidden/ is laid over the workspace after the agent has ended. The result of each test is read.
  - kind: tests
    run: python3 -m unittest check_greet
# `bench check` proves that doing nothing fails, and that solution/ passes.
# A judge's advisory opinion, which never decides the case:
# llmReview: {criteria: The change is small and has no special cases.}
""",
    "fixture/greet.py": 'def greet(name):\n    return "Hello!"\n',
    "solution/greet.py": 'def greet(name):\n    return f"Hello, {name}!"\n',
    "hidden/check_greet.py": """\
import unittest

from greet import greet


class Greeting(unittest.TestCase):
    def test_it_names_the_person(self):
        self.assertEqual(greet("world"), "Hello, world!")
        self.assertEqual(greet("team"), "Hello, team!")
""",
}


@dataclass(frozen=True)
class NewCase:
    suite_id: str
    case_id: str
    folder: Path
    notes: list[str] = field(default_factory=list)


def new_case(project: Project, name: str) -> NewCase:
    suite_id, case_id = split_name(name)
    return SuiteWriter(project, suite_id).add(case_id, _EXAMPLE)


def split_name(name: str) -> tuple[str, str]:
    """Split SUITE/CASE into two valid ids."""
    suite_id, _slash, case_id = name.partition("/")
    if not (is_id(suite_id) and is_id(case_id)):
        raise refuse(name, _("this is not SUITE/CASE"), _("use lowercase letters and digits, then also . _ -"))
    if suite_id.endswith(tuple(SUFFIXES)) or case_id.endswith(tuple(SUFFIXES)):
        raise refuse(name, _("this is not SUITE/CASE"), _("choose another name"))
    return suite_id, case_id


class SuiteWriter:
    """A writer of new cases into a suite. A new suite is made with its first case."""

    def __init__(self, project: Project, suite_id: str) -> None:
        if not is_id(suite_id):
            hint = _("use lowercase letters and digits, then also . _ -")
            raise refuse(suite_id, _('"{id}" is not a valid id', id=suite_id), hint)
        self._project, self._suite_id = project, suite_id
        self.folder, self.cases = project.suites_root / suite_id, list[Case]()
        self._has_schemas = False
        found = catalog(project)
        self._is_new = suite_id not in found.ids
        if self._is_new:
            if self.folder.exists() and (not self.folder.is_dir() or is_suite(self.folder)):
                raise refuse(self.folder, _("it exists already"), _("choose another name"))
            return
        suite = found.find(suite_id)
        if suite.built_in:
            hint = _("copy it first with `bench init {suite}`, or choose another name", suite=suite_id)
            raise refuse(suite_id, _("this suite is built in"), hint)
        if suite.folder.parent != project.suites_root or not is_suite(suite.folder):
            raise refuse(suite_id, _("this suite is a dataset or a pack"), _("choose another name"))
        self.folder, self.cases = suite.folder, suite.cases

    def require_unused_id(self, case_id: str) -> None:
        """Refuse an id that a case or a folder of the suite already has."""
        same = next((case.source.parent for case in self.cases if case.id == case_id), self.folder / case_id)
        if os.path.lexists(same):
            raise refuse(same, _("it exists already"), _("choose another name"))

    def add(self, case_id: str, files: Mapping[str, str]) -> NewCase:
        """Write a case, and give its case file the `id`. The folder gets its name only once it is complete."""
        self.require_unused_id(case_id)
        project, folder = self._project, self.folder / case_id
        head = f"{schema_line(project, 'case', folder)}id: {scalar(case_id)}\n"
        project.suites_root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=project.suites_root) as scratch:
            writer = FolderWriter(Path(scratch).resolve() / case_id)
            for path, text in {**files, "case.yaml": head + files["case.yaml"]}.items():
                writer.write(path, text.replace("\n", os.linesep).encode(errors="replace"))
            self.folder.mkdir(exist_ok=True)
            Path(scratch, case_id).rename(folder)
        if self._is_new:
            head = f"{schema_line(project, 'suite', self.folder)}id: {scalar(self._suite_id)}\n"
            (self.folder / "suite.yaml").write_text(head, encoding="utf-8")
            self._is_new = False
        if not self._has_schemas:
            write_schemas(project)
            self._has_schemas = True
        return NewCase(self._suite_id, case_id, folder)
