"""Works out what a case's solution and hidden tests change, file by file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from dsh_bench.cases.model import Case
from dsh_bench.checks.mixed_files import split
from dsh_bench.checks.test_files import is_code, is_named_like_a_test, is_source
from dsh_bench.files.tree import Tree


@dataclass
class Edit:
    """A file's text before and after the fix."""

    path: str
    before: str
    after: str

    @cached_property
    def lines(self) -> list[str]:
        return self.after.split("\n")

    @cached_property
    def _blocks(self) -> list[tuple[range, range]]:
        """The lines that went, and those that came in their place."""
        codes = SequenceMatcher(None, self.before.split("\n"), self.lines).get_opcodes()
        return [(range(a, b), range(c, d)) for kind, a, b, c, d in codes if kind != "equal"]

    @cached_property
    def added(self) -> list[int]:
        """The indexes of the new lines."""
        return [index for _old, new in self._blocks for index in new]

    @property
    def added_text(self) -> str:
        return "\n".join(self.lines[index] for index in self.added)

    @property
    def size(self) -> int:
        return sum(len(old) + len(new) for old, new in self._blocks)

    def surroundings(self, lines: int) -> str:
        """Return the changed lines of both versions, with this many on each side."""
        old_lines = self.before.split("\n")
        pieces = (
            text[max(block.start - lines, 0) : block.stop + lines]
            for blocks in self._blocks
            for text, block in zip((old_lines, self.lines), blocks, strict=True)
        )
        return "\n".join(line for piece in pieces for line in piece)

    @cached_property
    def added_tokens(self) -> list[tuple[str, str, int]]:
        """Each "name" and "text" on the new lines, with its line. Comments and docstrings have none."""
        try:
            lexer = get_lexer_for_filename(re.sub(r"\.[cm]([jt]s)$", r".\1", self.path))
        except ClassNotFound:
            return []
        tokens: list[tuple[str, str, int]] = []
        added, line, in_text = set(self.added), 0, False
        last = max(added, default=-1)
        for _offset, kind, value in lexer.get_tokens_unprocessed(self.after):
            if line > last:
                break
            role = _token_kind(str(kind))
            is_text = role == "text"
            if line in added and is_text and in_text and tokens:
                tokens[-1] = "text", tokens[-1][1] + value, tokens[-1][2]
            elif line in added and role:
                tokens.append((role, value, line))
            in_text = is_text and line in added
            line += value.count("\n")
        return tokens


def _token_kind(kind: str) -> str | None:
    """Classify a Pygments token type as "text", "name" or neither."""
    if kind.startswith("Token.Literal.String"):
        return None if kind.endswith((".Doc", ".Interpol", ".Affix", ".Escape")) else "text"
    return "name" if kind.startswith("Token.Name") and ".Builtin" not in kind else None


class Fix:
    """A case's edits, split into those of sources and those of tests."""

    def __init__(self, case: Case) -> None:
        """Read the edits. A case that names a commit must have been checked out."""
        self._fixture = case.fixture
        self._starting = {member.path: member for member in case.fixture.files} if case.fixture else {}
        self._task = case.task
        self.sources: list[Edit] = []
        self.tests = [edit for edit in self._edits(case.hidden) if is_code(edit.path)]
        for edit in self._edits(case.solution.files if case.solution else None):
            if edit.path.endswith(".rs"):
                before, after = split(edit.path, edit.before), split(edit.path, edit.after)
                source, tests = (Edit(edit.path, *pair) for pair in zip(before, after, strict=True))
                self.sources += [source] if source.before.strip() != source.after.strip() else []
                self.tests += [tests] if tests.before != tests.after else []
            elif is_source(edit.path) and (case.commit or not is_named_like_a_test(edit.path)):
                self.sources.append(edit)

    @cached_property
    def starting_code(self) -> str:
        """All the code in the fixture, as one text."""
        fixture = self._fixture
        return (
            "\n".join(fixture.text(each) for path, each in self._starting.items() if is_code(path)) if fixture else ""
        )

    @cached_property
    def starting_documents(self) -> str:
        """The fixture's documents that the task names, as one text."""
        named = (member for path, member in self._starting.items() if not is_code(path) and path in self._task)
        return "\n".join(map(self._fixture.text, named)) if self._fixture else ""

    def _edits(self, tree: Tree | None) -> Iterator[Edit]:
        if not tree:
            return
        for member in tree.files:
            old = self._starting.get(member.path)
            edit = Edit(member.path, self._fixture.text(old) if self._fixture and old else "", tree.text(member))
            if edit.before != edit.after:
                yield edit
