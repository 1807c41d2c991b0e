"""A case's folders from a commit: its parent is the fixture, its tests are hidden, and the rest is the solution."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dsh_bench.cases.naming import belongs_to_tests
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.sandbox.tree import is_inside

_LINK, _EXECUTABLE, _SUBMODULE = "120000", "100755", "160000"
_TRAILER = re.compile(r"^([\w-]+-by|Change-Id): .*\n?", re.MULTILINE | re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Blob(NamedTuple):
    mode: str
    id: str


@dataclass(frozen=True)
class Commit:
    folder: Path
    """Only what lies under this folder of the repository is taken."""
    id: str
    message: str
    before: dict[str, Blob]
    """The files of the first parent, so that a merge stands for all that it brought in."""
    after: dict[str, Blob]

    @staticmethod
    def read(folder: Path, revision: str) -> "Commit":
        commit = (
            _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", place=revision)
            .decode()
            .strip()
        )
        # From the object itself, which names its parent even in a shallow clone that lacks it.
        parent = re.search(rb"\Atree \w+\nparent (\w+)", _git(folder, "cat-file", "commit", commit))
        message = _git(folder, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit).decode(
            errors="replace"
        )
        message = _TRAILER.sub("", _UNPRINTABLE.sub("", message)).strip() or "Make the tests pass."
        return Commit(
            folder, commit, message, _files(folder, parent[1].decode()) if parent else {}, _files(folder, commit)
        )


def write_commit_folders(commit: Commit, case: Path, private: Collection[Path]) -> tuple[list[str], list[str]]:
    """Returns the paths that the solution deletes, and notes on what was left out."""
    prefixes = tuple(
        f"{path.relative_to(commit.folder).as_posix()}/" for path in private if commit.folder in path.parents
    )

    def kept(files: dict[str, Blob]) -> dict[str, Blob]:
        return {path: blob for path, blob in files.items() if not f"{path}/".startswith(prefixes)}

    before, after = kept(commit.before), kept(commit.after)
    changed = {path: blob for path, blob in after.items() if before.get(path) != blob}
    hidden = {path: blob for path, blob in changed.items() if belongs_to_tests(path)}
    solution = {path: blob for path, blob in changed.items() if path not in hidden}
    deleted = sorted(before.keys() - after.keys())
    if not solution and all(map(belongs_to_tests, deleted)):
        raise refuse(
            commit.id[:12], _("this commit changes nothing but tests"), _("name the commit that holds the fix")
        )
    folders = {"fixture": before, "hidden": hidden, "solution": solution}
    left_out = sorted({path for name, files in folders.items() for path in _write(commit.folder, files, case / name)})
    notes = (
        [_("Left out, as a submodule or a link that leads outside: {paths}", paths=", ".join(left_out[:10]))]
        if left_out
        else []
    )
    if not hidden:
        notes.append(_("The commit changes no test, so the case has no hidden tests."))
    return deleted, notes


def _files(folder: Path, commit: str) -> dict[str, Blob]:
    files = {}
    for line in filter(None, _git(folder, "ls-tree", "-r", "-z", commit, place=commit[:12]).split(b"\0")):
        details, _tab, path = os.fsdecode(line).partition("\t")
        mode, _kind, blob = details.split()
        if {"..", ".git", ""}.isdisjoint(path.lower().split("/")):
            files[path] = Blob(mode, blob)
    return files


def _write(repository: Path, files: dict[str, Blob], to: Path) -> Iterator[str]:
    """The stored bytes, untouched by attributes and filters. Yields the paths that cannot be part of a case."""
    yield from (path for path, blob in files.items() if blob.mode == _SUBMODULE)
    links = {}
    words = ["git", "-C", str(repository), "cat-file", "--batch"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_environment()) as git:
        assert git.stdin and git.stdout
        for path, blob in ((path, blob) for path, blob in files.items() if blob.mode != _SUBMODULE):
            git.stdin.write(f"{blob.id}\n".encode())
            git.stdin.flush()
            if len(header := git.stdout.readline().split()) != 3:
                raise refuse(path, _("git does not have this file's content"), _("fetch the full history"))
            content = git.stdout.read(int(header[2]) + 1)[:-1]
            (file := to / path).parent.mkdir(parents=True, exist_ok=True)
            if blob.mode == _LINK:
                links[path] = os.fsdecode(content)
            else:
                file.write_bytes(content)
                file.chmod(0o755 if blob.mode == _EXECUTABLE else 0o644)
    for path, target in links.items():  # Last, so that nothing is written through one.
        (to / path).symlink_to(target)
    for path in [
        path for path in links if os.path.isabs(links[path]) or not is_inside(str(to / path), str(to.resolve()))
    ]:
        (to / path).unlink()
        yield path


def _git(folder: Path, *arguments: str, place: str = "git") -> bytes:
    try:
        done = subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True, env=_environment())
    except FileNotFoundError:
        raise refuse("git", _("there is no such program, or it is not executable"), _("install git")) from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise refuse(place, cause, _("name a commit of this project's repository, whose parent the clone has too"))
    return done.stdout


def _environment() -> dict[str, str]:
    """Inside a git hook these would point at another repository."""
    return {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
