"""The commit that a case names, and what it changes."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dsh_bench.checks.test_files import TestFiles
from dsh_bench.errors import BenchError, listed, refuse
from dsh_bench.files.git import git, is_shallow, read_objects
from dsh_bench.files.instructions import is_instruction
from dsh_bench.i18n import _

SUBMODULE, LINK = "160000", "120000"


class Blob(NamedTuple):
    mode: str
    id: str


@dataclass(frozen=True)
class Repository:
    folder: Path
    """Only what lies under this folder of the repository is taken."""
    withheld: tuple[str, ...]
    """The paths that no agent may see, such as the suites."""


@dataclass(frozen=True)
class Commit:
    """It is compared with its first parent, so that a merge stands for all that it brought in."""

    repository: Repository
    id: str
    tree_before: str
    """Git's hash of the files' contents. It is empty if there were none."""
    tree_after: str


def find_commits(repository: Repository, revisions: Sequence[str], place: object) -> dict[str, Commit]:
    """All at once. Raises a `BenchError` that says what to fetch, if the clone lacks any."""
    folder = repository.folder
    objects = read_objects(folder, [f"{revision}^{{commit}}" for revision in revisions])
    # From the object itself, which names its parent even in a shallow clone that lacks it.
    parents = [re.match(rb"tree \w+\nparent (\w+)", each.content) if each else None for each in objects]
    ids = [
        (each.id if each else "", parent[1].decode() if parent else "")
        for each, parent in zip(objects, parents, strict=True)
    ]
    known = sorted({each for pair in ids for each in pair if each})
    present = dict(zip(known, read_objects(folder, known), strict=True))
    trees = dict(zip(known, read_objects(folder, [f"{each}:./" for each in known]), strict=True))
    lacking = [
        name for name, (own, parent) in zip(revisions, ids, strict=True) if not own or (parent and not present[parent])
    ]
    if lacking:
        raise not_fetched(folder, place, lacking)

    def tree_of(commit: str) -> str:
        return tree.id if (tree := trees.get(commit)) else ""

    return {
        name: Commit(repository, own, tree_of(parent), tree_of(own))
        for name, (own, parent) in zip(revisions, ids, strict=True)
    }


def not_fetched(folder: Path, place: object, commits: Sequence[str]) -> BenchError:
    cause = _(
        "this clone lacks these commits, or their parents: {names}", names=listed([each[:12] for each in commits])
    )
    if is_shallow(folder):
        return refuse(
            place, cause, _("run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`")
        )
    return refuse(place, cause, _("run `git fetch origin {commits}`", commits=" ".join(commits[:20])))


class Changes:
    """A commit's files, told apart into the fixture, the hidden tests and the solution."""

    def __init__(self, commit: Commit) -> None:
        self.commit = commit
        self.before, self.after = (dict(self._files(tree)) for tree in (commit.tree_before, commit.tree_after))
        self._changed = {path: blob for path, blob in self.after.items() if self.before.get(path) != blob}
        self._gone = sorted(self.before.keys() - self.after.keys())
        self.test_files = TestFiles(self.before.keys() | self.after.keys(), self._latest_text)

    @cached_property
    def hidden(self) -> dict[str, Blob]:
        return {path: blob for path, blob in self._changed.items() if self._is_for_tests(path)}

    @property
    def solution(self) -> dict[str, Blob]:
        return {path: blob for path, blob in self._changed.items() if path not in self.hidden}

    @cached_property
    def outdated(self) -> tuple[str, ...]:
        """A test that the commit deletes may demand the old behaviour, and would then fail every right answer."""
        return tuple(filter(self._is_for_tests, self._gone))

    @property
    def deleted(self) -> tuple[str, ...]:
        return tuple(path for path in self._gone if path not in self.outdated)

    def texts(self, files: Mapping[str, Blob]) -> dict[str, str]:
        objects = read_objects(self.commit.repository.folder, [blob.id for blob in files.values()])
        return {
            path: each.content.decode(errors="replace") if each else ""
            for path, each in zip(files, objects, strict=True)
        }

    def _latest_text(self, path: str) -> str:
        return self.texts({path: self.after.get(path) or self.before[path]})[path]

    def _is_for_tests(self, path: str) -> bool:
        return path in self.test_files and (self.test_files.in_folder(path) or not self._is_imported(path))

    def _is_imported(self, path: str) -> bool:
        """By the product, as a Python module."""
        module = path.rpartition("/")[2].removesuffix(".py")
        if not (path.endswith(".py") and module.isidentifier() and self.commit.tree_after):
            return False
        search = ("grep", "-lzE", rf"^\s*(from|import) (.*[ .,])?{module}([ .,]|$)", self.commit.id, "--", "*.py")
        try:
            names = os.fsdecode(git(self.commit.repository.folder, *search)).split("\0")
        except BenchError:  # It found none.
            return False
        importers = (name.partition(":")[2] for name in names if name)
        return any(importer in self.after and importer not in self.test_files for importer in importers)

    def _files(self, tree: str) -> Iterator[tuple[str, Blob]]:
        repository = self.commit.repository
        listing = git(repository.folder, "ls-tree", "-r", "-z", "--full-tree", tree) if tree else b""
        withheld = tuple(f"{name}/" for name in repository.withheld)
        for line in filter(None, os.fsdecode(listing).split("\0")):
            details, _tab, path = line.partition("\t")
            mode, _kind, blob = details.split()
            is_safe = {"..", ".git", ""}.isdisjoint(path.lower().split("/"))
            if is_safe and mode != SUBMODULE and not (f"{path}/".startswith(withheld) or is_instruction(path)):
                yield path, Blob(mode, blob)
