"""Writes a commit's files out as the folders of an ordinary case."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_bench.agents.base import Play
from dsh_bench.cases.commits import LINK, Blob, Changes
from dsh_bench.cases.model import Case
from dsh_bench.errors import refuse
from dsh_bench.files.git import git, is_partial
from dsh_bench.files.tree import Tree, link_problem
from dsh_bench.files.writer import FolderWriter
from dsh_bench.i18n import _
from dsh_bench.sandbox.folder_cache import FolderCache
from dsh_bench.sandbox.scratch import Scratch

_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})\s+size \d+\s*")
_POINTER_BYTES = 200
# No setting of the user's takes part, so the files and the one commit are the same on every machine.
_REPRODUCIBLE_GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": "",
}
for _role in ("AUTHOR", "COMMITTER"):
    _REPRODUCIBLE_GIT_ENV |= {
        f"GIT_{_role}_NAME": "dsh-bench",
        f"GIT_{_role}_EMAIL": "dsh-bench@localhost",
        f"GIT_{_role}_DATE": "2000-01-01T00:00:00Z",
    }


class Checkouts:
    """A cache of the cases whose commits have been checked out."""

    def __init__(self, scratch: Scratch) -> None:
        self._cache = FolderCache[Case](scratch)

    @contextmanager
    def opened(self, case: Case) -> Iterator[Case]:
        """Yield the case with all of its files on disk."""
        if not case.needs_checkout:
            yield case
            return

        with self._cache.opened((case.source, case.commit), partial(check_out, case)) as whole:
            yield case.with_files_of(whole)


def check_out(case: Case, folder: Path) -> Case:
    """Write a case's files into `folder`. The fixture is a git repository with one commit, and no other object."""
    assert case.commit and case.solution
    changes = Changes(case.commit)
    writer = _CommitWriter(changes, folder / "fixture")
    hidden = writer.write_files(changes.hidden, folder / "hidden", case.hidden)
    solution = writer.write_files(changes.solution, folder / "solution", case.solution.files)
    script = case.solution.script.model_copy(update={"delete": changes.deleted + case.solution.script.delete})
    fixture = writer.write_fixture()
    return replace(case, fixture=fixture, hidden=hidden, solution=Play(solution, script), outdated=changes.outdated)


class _CommitWriter:
    def __init__(self, changes: Changes, root: Path) -> None:
        self._changes, self._root, self._source = changes, root, changes.commit.repository.folder
        asked = ("rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
        object_format, git_folder = os.fsdecode(git(self._source, *asked)).splitlines()
        self._git_folder = Path(git_folder)
        # In quotes, since a colon would part it in two.
        objects = (self._git_folder / "objects").as_posix().replace("\\", "\\\\").replace('"', '\\"')
        self._env = _REPRODUCIBLE_GIT_ENV | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"'}
        root.mkdir()
        self._git("init", "-q", "--template=", "--initial-branch=main", f"--object-format={object_format}")
        FolderWriter(root).write(".git/info/attributes", b"* -filter\n")

    def write_files(self, files: Mapping[str, Blob], to: Path, own: Tree | None) -> Tree:
        """Write some of the commit's files, and over them those of the case's own folder."""
        to.mkdir()
        index = {"GIT_INDEX_FILE": f"{to}.index"}
        rules = {path: blob for path, blob in self._changes.after.items() if path.endswith(".gitattributes")}
        self._stage({**rules, **files}, index)
        self._git("checkout-index", f"--prefix={to}/", "-z", "--stdin", stdin=_null_terminated(files), env=index)
        self._fix_links_and_lfs(files, to)
        if own:
            own.copy_to(to)
        return Tree.read(to)

    def write_fixture(self) -> Tree:
        files = self._changes.before
        self._stage(files, {})
        self._git("checkout-index", "--all", "--index")
        if changed := self._fix_links_and_lfs(files, self._root):
            self._git("update-index", "--remove", "-z", "--stdin", stdin=_null_terminated(dict.fromkeys(changed)))
        commit = self._git("commit-tree", "-m", "Start", self._git("write-tree"))
        self._git("-c", "core.logAllRefUpdates=false", "update-ref", "HEAD", commit)
        self._git("pack-objects", "-q", "--revs", "--window=0", ".git/objects/pack/pack", stdin=b"HEAD\n")
        self._git("prune-packed")
        return Tree.read(self._root)

    def _stage(self, files: Mapping[str, Blob], env: dict[str, str]) -> None:
        self._fetch(files)
        entries = {f"{blob.mode} {blob.id}\t{path}": None for path, blob in files.items()}
        self._git("update-index", "-z", "--index-info", stdin=_null_terminated(entries), env=env)

    def _fetch(self, files: Mapping[str, Blob]) -> None:
        if is_partial(self._git_folder):
            ids = "".join(f"{blob.id}\n" for blob in files.values()).encode()
            hint = _("run `git fetch --refetch --no-filter`")
            lacking = refuse(self._changes.commit.id[:12], _("this clone lacks the contents of its files"), hint)
            git(self._source, "pack-objects", "-q", "--window=0", "--stdout", stdin=ids, refusal=lacking)

    def _fix_links_and_lfs(self, files: Mapping[str, Blob], folder: Path) -> list[str]:
        """Drop the links that lead outside, and fill in what Git LFS keeps. Returns the paths that it changed."""
        writer = FolderWriter(folder)
        changed = []
        for path, blob in files.items():
            file = os.path.join(folder, path)
            if blob.mode == LINK:
                if os.path.islink(file) and link_problem(folder, file, os.readlink(file)):
                    writer.delete(path)
                    changed.append(path)
            elif os.path.getsize(file) < _POINTER_BYTES and (pointer := _POINTER.fullmatch(Path(file).read_bytes())):
                writer.copy(path, self._large_file(path, pointer[1].decode()), os.stat(file).st_mode)
                changed.append(path)
        return changed

    def _large_file(self, path: str, name: str) -> Path:
        if not (file := self._git_folder / "lfs/objects" / name[:2] / name[2:4] / name).is_file():
            commit = self._changes.commit.id
            hint = _("run `git lfs fetch origin {commit} {commit}^`", commit=commit[:12])
            raise refuse(path, _("this clone lacks its content, which Git LFS keeps"), hint)
        return file

    def _git(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return git(self._root, *arguments, stdin=stdin, env={**self._env, **env}).decode().strip()


def _null_terminated(texts: Mapping[str, object]) -> bytes:
    return b"".join(os.fsencode(text) + b"\0" for text in texts)
