"""Lists the commits that are worth trying as cases, going by git's log alone."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.checks.test_files import is_named_like_a_test, is_source, lies_among_tests
from dsh_bench.errors import refuse
from dsh_bench.files.git import git
from dsh_bench.i18n import _

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PAGE = 200
_LOG = (
    "log",
    "--no-show-signature",
    "--encoding=UTF-8",
    "--no-renames",
    "--relative",
    "-z",
    "--format=%x01%H%x02%B%x02",
)


@dataclass(frozen=True)
class Candidate:
    id: str
    message: str
    paths: tuple[str, ...]

    @property
    def subject(self) -> str:
        """The first line of the message, or the title of a pull request that was merged."""
        lines = [line.strip() for line in self.message.splitlines() if line.strip()] or ["Make the tests pass"]
        return lines[1] if lines[0].startswith("Merge pull request") and len(lines) > 1 else lines[0]

    @property
    def changes_source_and_tests(self) -> bool:
        """Whether it changes both. Any Rust source counts, since Rust keeps tests inside its sources."""
        tests = {path for path in self.paths if is_named_like_a_test(path) or lies_among_tests(path)}
        sources = [path for path in self.paths if is_source(path) and not lies_among_tests(path)]
        return bool(sources) and ((bool(tests) and set(sources) != tests) or any(p.endswith(".rs") for p in sources))


def candidates(folder: Path) -> Iterator[Candidate]:
    """Yield the commits that change source and tests, newest first.

    Merges are skipped, since the commits that they bring in are listed themselves.
    """
    git(folder, "rev-parse", "--git-dir")
    unborn = refuse(folder, _("this repository has no commits"), _("write a case with `bench new SUITE/CASE`"))
    git(folder, "rev-parse", "--verify", "HEAD", refusal=unborn)
    skipped = 0
    options = ("--no-merges", "--min-parents=1", "--name-only", f"-{_PAGE}")
    while page := list(_read_log(folder, *options, f"--skip={skipped}", "HEAD", "--")):
        skipped += len(page)
        yield from (each for each in page if each.changes_source_and_tests and not each.subject.startswith("Revert"))


def named_candidate(folder: Path, revision: str) -> Candidate:
    """Look up the commit that the user named, whatever it changes."""
    git(folder, "rev-parse", "--git-dir")
    unknown = refuse(revision, _("there is no such commit"), _("`git log` lists the commits"))
    commit = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", refusal=unknown)
    return next(_read_log(folder, "-1", commit.decode().strip(), "--"))


def _read_log(folder: Path, *arguments: str) -> Iterator[Candidate]:
    for commit, message, paths in re.findall(
        rb"\x01([0-9a-f]+)\x02(.*?)\x02\0([^\x01]*)", git(folder, *_LOG, *arguments), re.S
    ):
        names = tuple(os.fsdecode(name).removeprefix("\n") for name in paths.split(b"\0") if name)
        yield Candidate(commit.decode(), _UNPRINTABLE.sub("", message.decode(errors="replace")).strip(), names)
