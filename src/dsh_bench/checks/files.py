"""Assertions on the files in the workspace."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator

from dsh_bench.checks.base import Assertion, Failed, Submission, Unmeasured, quoted
from dsh_bench.checks.contents import first_differing_line, line_holding, locate, regular_file, whole_text
from dsh_bench.checks.patterns import Pattern, matches
from dsh_bench.documents.schema import NonEmptyText, OneOrMore, RelativePath, Words, confined_path, invalid
from dsh_bench.files.workspace import FileChange, Workspace
from dsh_bench.i18n import N_, _, joined, say
from dsh_bench.results.scorecard import AssertionResult

_NOT_STORED = N_("not regraded: .gitignore covers {path}, so it was not stored")
_CHANGES = {"added": N_("{path} was added"), "modified": N_("{path} was modified"), "deleted": N_("{path} was deleted")}


class FileAssertion(Assertion):
    path: RelativePath

    @property
    def subject(self) -> str:
        return self.path

    def result(self, submission: Submission, metrics: dict[str, float]) -> AssertionResult:
        workspace = submission.sandbox.workspace
        if lost := workspace.lost_at(self.path):
            detail = say(_NOT_STORED, path=lost)
            return AssertionResult(kind=self.kind, subject=self.subject, passed=False, detail=detail, error=True)
        return super().result(submission, metrics)


class FileExists(FileAssertion):
    """Something is there. A folder counts."""

    kind: Literal["file-exists"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if locate(submission, self.path) is None:
            raise Failed(say("nothing is there"))
        return say("it exists")


class FileAbsent(FileAssertion):
    """Nothing is there."""

    kind: Literal["file-absent"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if locate(submission, self.path) is not None:
            raise Failed(say("it exists"))
        return say("nothing is there")


class FileContains(FileAssertion):
    """The file holds this text, in the same case."""

    kind: Literal["file-contains"]
    value: NonEmptyText

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if line := line_holding(regular_file(submission, self.path), self.value, submission.sandbox.stop):
            return say("{text} is on line {line}", text=quoted(self.value), line=line)
        raise Failed(say("{text} is not in the file", text=quoted(self.value)))


class FileNotContains(FileAssertion):
    """The file exists and does not hold this text."""

    kind: Literal["file-not-contains"]
    value: NonEmptyText

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if line := line_holding(regular_file(submission, self.path), self.value, submission.sandbox.stop):
            raise Failed(say("{text} is on line {line}", text=quoted(self.value), line=line))
        return say("{text} is not in the file", text=quoted(self.value))


class FileMatches(FileAssertion):
    """This regular expression is found in the file."""

    kind: Literal["file-matches"]
    value: Pattern

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if not matches(self.value, whole_text(regular_file(submission, self.path)), submission.sandbox.stop):
            raise Failed(say("/{pattern}/ does not match", pattern=self.value))
        return say("/{pattern}/ matches", pattern=self.value)


class FileEqualsExpect(FileAssertion):
    """The file has the same text as one in the case's expect/ folder, line ends aside."""

    kind: Literal["file-equals-expect"]
    expect: RelativePath

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        reference = os.path.join(submission.expect.root, self.expect) if submission.expect else ""
        if not os.path.isfile(reference):
            raise Unmeasured(say("{path} is missing", path=f"expect/{self.expect}"))
        if line := first_differing_line(regular_file(submission, self.path), reference):
            raise Failed(say("it differs from expect/{path} on line {line}", path=self.expect, line=line))
        return say("it equals expect/{path}", path=self.expect)


class FileUnchanged(FileAssertion):
    """The agent left this file, or everything in this folder, byte for byte as it found it."""

    kind: Literal["file-unchanged"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        workspace = submission.sandbox.workspace
        paths = {self.path, workspace.started_as(self.path)}
        if not any(map(workspace.had, paths)):
            raise Unmeasured(say("it was not among the starting files"))
        if changes := [change for path in sorted(paths) for change in workspace.changes_under(path)]:
            raise Failed(_listed(changes))
        return say("it is unchanged")


def _ignore_line(pattern: str) -> str:
    """A glob as a line of .gitignore, anchored at the workspace."""
    clean = confined_path(pattern.removeprefix("!"))
    line = "/**" if clean == "." else f"/{clean}"
    return f"!{line}" if pattern.startswith("!") else line


def _glob(pattern: str) -> str:
    line = _ignore_line(pattern)
    if "[" in line:  # Only a range can be malformed, and the library is slow to load.
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            raise invalid(_("not a valid glob"), _("write it like src/**/*.py")) from None
    return pattern


Globs = Annotated[tuple[Annotated[Words, AfterValidator(_glob)], ...], OneOrMore]


class AllowedPaths(Assertion):
    """The agent added, changed and deleted nothing outside these globs. With none, it changed nothing."""

    kind: Literal["allowed-paths"]
    paths: Globs

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        is_allowed = _matcher(self.paths)
        workspace = submission.sandbox.workspace
        files = [change for change in workspace.changes + self._named_ignored(workspace) if change.is_file_change]
        if outside := [change for change in files if not (change.path in self.paths or is_allowed(change.path))]:
            allowed = ", ".join(self.paths) or say("nothing")
            raise Failed(say("{changes}; allowed: {paths}", changes=_listed(outside), paths=allowed))
        return say("every change is allowed")

    def _named_ignored(self, workspace: Workspace) -> list[FileChange]:
        """An ignored file counts only where a glob forbids it by name, as `!dist` does and `!tests` does not."""
        forbidden = [confined_path(glob[1:]) for glob in self.paths if glob.startswith("!")]
        if not (named := [glob for glob in forbidden if workspace.ignores(glob)]):
            return []
        if workspace.ignored_are_lost:
            raise Unmeasured(say(_NOT_STORED, path=named[0]))
        is_named = _matcher(named)
        return [change for change in workspace.ignored if is_named(change.path)]


def _matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """The last glob that matches a path, or a folder above it, decides. In git, `**` would outrank a later `!tests`."""
    from pathspec import GitIgnoreSpec

    patterns = GitIgnoreSpec.from_lines(map(_ignore_line, globs)).patterns[::-1]
    return lambda path: next((bool(pattern.include) for pattern in patterns if pattern.match_file(path)), False)


def _listed(changes: list[FileChange]) -> str:
    named = joined(", ", (say(_CHANGES[change.change], path=change.path) for change in changes[:8]))
    return say("{changes}, and {count} more", changes=named, count=len(changes) - 8) if len(changes) > 8 else named
