"""Defines the assertions on the files in the workspace."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator

from dsh_bench.checks.base import Assertion, Failed, Submission, Unmeasured, quoted
from dsh_bench.checks.contents import first_differing_line, line_holding, locate, regular_file, whole_text
from dsh_bench.checks.patterns import Pattern, matches
from dsh_bench.documents.schema import NonBlankText, NonEmptyText, OneOrMore, RelativePath, confined_path, invalid
from dsh_bench.files.ignore_rules import Patterns
from dsh_bench.files.workspace import FileChange, Workspace
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason, joined
from dsh_bench.results.scorecard import AssertionResult

_CHANGES = {"added": "path-added", "modified": "path-modified", "deleted": "path-deleted"}


class FileAssertion(Assertion):
    path: RelativePath

    @property
    def subject(self) -> str:
        return self.path

    def result(self, submission: Submission, metrics: dict[str, float]) -> AssertionResult:
        workspace = submission.sandbox.workspace
        if lost := workspace.lost_at(self.path):
            detail = Reason("not-regraded-ignored", path=lost)
            return AssertionResult(kind=self.kind, subject=self.subject, passed=False, detail=detail, error=True)
        return super().result(submission, metrics)


class FileExists(FileAssertion):
    """Something is there. A folder counts."""

    kind: Literal["file-exists"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if locate(submission, self.path) is None:
            raise Failed(Reason("absent"))
        return Reason("exists")


class FileAbsent(FileAssertion):
    """Nothing is there."""

    kind: Literal["file-absent"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if locate(submission, self.path) is not None:
            raise Failed(Reason("exists"))
        return Reason("absent")


class FileContains(FileAssertion):
    """The file holds this text, in the same case."""

    kind: Literal["file-contains"]
    value: NonEmptyText

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if line := line_holding(regular_file(submission, self.path), self.value, submission.sandbox.stop):
            return Reason("text-found", text=quoted(self.value), line=line)
        raise Failed(Reason("text-not-found", text=quoted(self.value)))


class FileNotContains(FileAssertion):
    """The file exists and does not hold this text."""

    kind: Literal["file-not-contains"]
    value: NonEmptyText

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if line := line_holding(regular_file(submission, self.path), self.value, submission.sandbox.stop):
            raise Failed(Reason("text-found", text=quoted(self.value), line=line))
        return Reason("text-not-found", text=quoted(self.value))


class FileMatches(FileAssertion):
    """This regular expression is found in the file."""

    kind: Literal["file-matches"]
    value: Pattern

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if not matches(self.value, whole_text(regular_file(submission, self.path)), submission.sandbox.stop):
            raise Failed(Reason("file-does-not-match", pattern=self.value))
        return Reason("file-matches", pattern=self.value)


class FileEqualsExpect(FileAssertion):
    """The file has the same text as one in the case's expect/ folder, line ends aside."""

    kind: Literal["file-equals-expect"]
    expect: RelativePath

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        reference = os.path.join(submission.expect.root, self.expect) if submission.expect else ""
        if not os.path.isfile(reference):
            raise Unmeasured(Reason("path-missing", path=f"expect/{self.expect}"))
        if line := first_differing_line(regular_file(submission, self.path), reference):
            raise Failed(Reason("differs-from-expected", path=self.expect, line=line))
        return Reason("equals-expected", path=self.expect)


class FileUnchanged(FileAssertion):
    """The agent left this file, or everything in this folder, byte for byte as it found it."""

    kind: Literal["file-unchanged"]

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        workspace = submission.sandbox.workspace
        paths = {self.path, workspace.started_as(self.path)}
        if not any(map(workspace.had, paths)):
            raise Unmeasured(Reason("not-a-starting-file"))
        if changes := [change for path in sorted(paths) for change in workspace.changes_under(path)]:
            raise Failed(_listed(changes))
        return Reason("unchanged")


def _ignore_line(pattern: str) -> str:
    """Turn a glob into a line of .gitignore, anchored at the workspace."""
    clean = confined_path(pattern.removeprefix("!"))
    line = "/**" if clean == "." else f"/{clean}"
    return f"!{line}" if pattern.startswith("!") else line


def _glob(pattern: str) -> str:
    line = _ignore_line(pattern)
    if "[" in line:  # Only a range can be malformed, and the library is slow to load.
        try:
            Patterns([line])
        except (ValueError, re.error):
            raise invalid(_("not a valid glob"), _("write it like src/**/*.py")) from None
    return pattern


Globs = Annotated[tuple[Annotated[NonBlankText, AfterValidator(_glob)], ...], OneOrMore]


class AllowedPaths(Assertion):
    """The agent added, changed and deleted nothing outside these globs. With none, it changed nothing."""

    kind: Literal["allowed-paths"]
    paths: Globs

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        is_allowed = _matcher(self.paths)
        workspace = submission.sandbox.workspace
        files = [change for change in workspace.changes + self._named_ignored(workspace) if change.is_file_change]
        if outside := [change for change in files if not (change.path in self.paths or is_allowed(change.path))]:
            allowed = ", ".join(self.paths) or Reason("nothing-allowed")
            raise Failed(Reason("changes-not-allowed", changes=_listed(outside), paths=allowed))
        return Reason("changes-allowed")

    def _named_ignored(self, workspace: Workspace) -> list[FileChange]:
        """List the ignored files that a glob forbids by name, as `!dist` does and `!tests` does not.

        No others count.
        """
        forbidden = [confined_path(glob[1:]) for glob in self.paths if glob.startswith("!")]
        if not (named := [glob for glob in forbidden if workspace.ignores(glob)]):
            return []
        if workspace.ignored_are_lost:
            raise Unmeasured(Reason("not-regraded-ignored", path=named[0]))
        is_named = _matcher(named)
        return [change for change in workspace.ignored if is_named(change.path)]


def _matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    return Patterns(map(_ignore_line, globs)).match_in_order


def _listed(changes: list[FileChange]) -> Reason:
    named = joined(", ", (Reason(_CHANGES[change.change], path=change.path) for change in changes[:8]))
    return Reason("more-changes", changes=named, count=len(changes) - 8) if len(changes) > 8 else named
