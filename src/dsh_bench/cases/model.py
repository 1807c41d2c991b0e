"""Defines cases and suites. Nothing after the readers knows which format they came from."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from dsh_bench.agents.base import Play
from dsh_bench.cases.commits import Commit
from dsh_bench.checks.judged import ReviewRequest
from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.checks.mixed_files import is_mixed, split
from dsh_bench.errors import Problem
from dsh_bench.files.digest import digest
from dsh_bench.files.tree import Tree


@dataclass(frozen=True)
class Case:
    id: str
    title: str
    source: Path
    turns: tuple[str, ...]
    """The task, or several in one conversation."""
    assertions: tuple[AnyAssertion, ...]
    review: ReviewRequest | None = None
    timeout_s: float | None = None
    prepare_line: str | None = None
    """A shell line that installs dependencies, once for many trials."""
    setup_line: str | None = None
    """A shell line that prepares the workspace."""
    tags: tuple[str, ...] = ()
    idle_passes: bool = False
    replies: tuple[str, ...] = ()
    approves: bool = False
    is_inspection: bool = False
    """It is no one's case, but a free turn that shows what a target loads."""
    fixture: Tree | None = None
    shares_fixture: bool = False
    """The fixture is shared by a dataset's cases, and so belongs to the setup and not to the case."""
    expect: Tree | None = None
    hidden: Tree | None = None
    solution: Play | None = None
    mistake: Play | None = None
    commit: Commit | None = None
    """The fixture, the hidden tests and the solution come from it, once the case is checked out."""
    outdated: tuple[str, ...] = ()
    """The tests that the commit deletes."""

    @property
    def task(self) -> str:
        return "\n\n".join(self.turns)

    @property
    def needs_checkout(self) -> bool:
        return bool(self.commit and not self.fixture)

    def with_files_of(self, whole: "Case") -> "Case":
        """Return this case with the files of `whole`, which is a case of the same commit, checked out."""
        return replace(
            self, fixture=whole.fixture, hidden=whole.hidden, solution=whole.solution, outdated=whole.outdated
        )

    @property
    def solution_needs_agent(self) -> bool:
        """Whether the solution has tool calls, which only a runtime can make."""
        return bool(self.solution and self.solution.script.calls)

    @cached_property
    def input_fingerprint(self) -> str:
        """The digest of what the agent is given."""
        fixture = self.commit.tree_before if self.commit else _digest(None if self.shares_fixture else self.fixture)
        prepare = [self.prepare_line] if self.prepare_line else []
        answers = [[self.replies, self.approves]] if self.replies or self.approves else []
        return digest(json.dumps([self.turns, fixture, self.setup_line, *prepare, *answers]))

    @cached_property
    def fingerprint(self) -> str:
        """The digest of all that decides the outcome. Defaults are left out, so that a new option edits no case."""
        assertions = [
            each.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"metric"})
            for each in self.assertions
        ]
        parts = [self.input_fingerprint, assertions, _digest(self.expect), _digest(self.hidden), self.timeout_s]
        if self.commit:
            parts.append(self.commit.tree_after)
        if any(each.kind == "tests" for each in self.assertions) and self.solution and (files := self.solution.files):
            inline = (split(each.path, files.text(each))[1] for each in files.files if is_mixed(each.path))
            parts += filter(None, inline)
        return digest(json.dumps(parts, sort_keys=True))


def shared_fixture_hash(cases: Iterable[Case]) -> str | None:
    """Hash the fixture that a dataset's cases share."""
    return _digest(next((case.fixture for case in cases if case.shares_fixture), None))


def _digest(tree: Tree | None) -> str | None:
    return tree.digest() if tree and tree.files else None


@dataclass
class Suite:
    id: str
    title: str
    folder: Path
    cases: list[Case] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """A suite with problems is listed, but does not run."""
    built_in: bool = False

    @property
    def has_history(self) -> bool:
        return any(case.commit for case in self.cases)

    def document(self) -> dict[str, object]:
        """Describe the suite as JSON, without the tasks and the answers."""
        return {
            "id": self.id,
            "title": self.title,
            "builtIn": self.built_in,
            "cases": [{"id": case.id, "title": case.title, "tags": list(case.tags)} for case in self.cases],
            "problems": [asdict(problem) for problem in self.problems],
        }
