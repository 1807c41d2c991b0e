"""Finds the commit that a case names, and what it changes."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dsh_bench.checks.test_files import TestFiles, is_code
from dsh_bench.errors import BenchError, listed, refuse
from dsh_bench.files.git import git, is_shallow, read_objects
from dsh_bench.files.instructions import is_instruction
from dsh_bench.i18n import _

SUBMODULE, LINK = "160000", "120000"
_DATA = re.compile(
    r"(?<!^package)(?<!-lock)(?<!config)\.(jsonl?|ya?ml|csv|tsv|xml|html|golden|snap|out|in|expected|bin|dat|png|gz|zip)$"
)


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
    """A commit, compared with its first parent, so that a merge stands for all that it brought in."""

    repository: Repository
    id: str
    tree_before: str
    """Git's hash of the files' contents. It is empty if there were none."""
    tree_after: str


def find_commits(repository: Repository, revisions: Sequence[str], place: object) -> dict[str, Commit]:
    """Look up many revisions at once. Raises a `BenchError` that says what to fetch, if the clone lacks any."""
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
    """Build the error for commits that this clone lacks."""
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
        """The tests that the commit deletes. They may demand the old behaviour, and so fail every right answer."""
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
        """Tell whether a file belongs to the tests.

        What the product uses does not, and data that only tests name does.
        """
        *folders, name = path.split("/")
        if path.endswith(".py") and path in self.test_files:
            return folders[:1] in (["test"], ["tests"]) or not self._is_imported(folders, name.removesuffix(".py"))
        if self.test_files.in_folder(path) or self.test_files.is_test(path) or not _DATA.search(name):
            return path in self.test_files
        users = self._files_with("-F", name)
        return not any(map(self._is_product, users)) and (path in self.test_files or any(map(is_code, users)))

    def _is_imported(self, folders: list[str], module: str) -> bool:
        """Tell whether the product imports a module. One in a folder of tests is known by that folder's name too."""
        if not module.isidentifier():
            return False
        words = rf"(.*[ .,])?{module}"
        if folders and self.test_files.in_folder("/".join([*folders, module])):
            words = rf"(.*[ .,])?{re.escape(folders[-1])}(\.| import (.*[ ,])?){module}"
        users = self._files_with("-E", rf"^\s*(from|import) {words}([ .,]|$)")
        return any(user.endswith(".py") and self._is_product(user) for user in users)

    def _is_product(self, path: str) -> bool:
        return is_code(path) and path not in self.test_files

    def _files_with(self, syntax: str, pattern: str) -> list[str]:
        try:
            names = git(self.commit.repository.folder, "grep", "-lz", syntax, "-e", pattern, self.commit.id, "--")
        except BenchError:  # It found none.
            return []
        paths = (name.partition(":")[2] for name in os.fsdecode(names).split("\0"))
        return [path for path in paths if path in self.after]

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
