"""Runs git, and reads what it knows about the files around a folder."""

import io
import os
import re
import struct
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dsh_bench import limits
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.digest import whole_hash
from dsh_bench.files.writer import is_inside
from dsh_bench.i18n import _

_VERSIONS_SEARCHED = 30
# There they would point at another repository, or at its index.
_SET_IN_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# The layout is that of https://git-scm.com/docs/index-format.
_HEADER = struct.Struct(">4sII")
_MODE_AT, _OBJECT_AT = 24, 40
_SHA1_BYTES, _SHA256_BYTES = 20, 32
_HAS_MORE_FLAGS = 0x40
_NUMBER_GOES_ON = 0x80


class GitObject(NamedTuple):
    id: str
    content: bytes


def git(
    folder: Path, *arguments: str, stdin: bytes = b"", refusal: BenchError | None = None, env: Mapping[str, str] = {}
) -> bytes:
    """Run git and return what it prints. Raises `refusal`, or git's own message, if it fails."""
    words = ["git", "-C", str(folder), *arguments]
    inherited = {name: value for name, value in os.environ.items() if name not in _SET_IN_HOOKS}
    try:
        done = subprocess.run(words, input=stdin, capture_output=True, env={**inherited, **env})
    except FileNotFoundError:
        raise refuse("git", _("there is no such program, or it is not executable"), _("install git")) from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise refusal or refuse(folder, cause, _("run this in a project that git tracks"))
    return done.stdout


def read_objects(folder: Path, names: Sequence[str]) -> list[GitObject | None]:
    """Read git objects in one call, with None for each that this clone lacks."""
    replies = io.BytesIO(git(folder, "cat-file", "--batch", stdin="".join(f"{name}\n" for name in names).encode()))
    objects: list[GitObject | None] = []
    for _name in names:
        header = replies.readline().split()
        is_there = header[-1].isdigit()
        objects.append(GitObject(header[0].decode(), replies.read(int(header[-1]) + 1)[:-1]) if is_there else None)
    return objects


def unignored_files(folder: Path, *globs: str) -> list[str]:
    """List the tracked files, and the untracked ones that are not ignored, that match these globs."""
    return _null_separated(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *globs)


def tracked_files(folder: Path) -> set[str]:
    """List the tracked files, relative to the folder. Outside a repository there are none."""
    return set(_null_separated(folder, "ls-files", "-z"))


def ignored_files(folder: Path, paths: Iterable[str]) -> list[str]:
    """Return those of the paths that `git add` would pass over."""
    return _null_separated(folder, "check-ignore", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, paths)))


def exclude_from_git(root: str, paths: Iterable[str]) -> None:
    """Keep new files out of `git status`, if this folder is a repository."""
    info = os.path.join(root, ".git/info")
    if os.path.isdir(info) and is_inside(rules := os.path.join(info, "exclude"), root):
        patterns = (re.sub(r"([][*?\\])", r"\\\1", path) for path in sorted(paths))
        with open(rules, "ab") as file:
            file.writelines(os.fsencode(f"\n/{pattern}") for pattern in patterns)
            file.write(b"\n")


def is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"


def is_partial(git_folder: Path) -> bool:
    """Tell whether this is a partial clone, which fetches a file's content when it is first asked for."""
    return any((git_folder / "objects/pack").glob("*.promisor"))


def past_versions(folder: Path, path: str) -> Iterator[bytes]:
    """Yield the committed contents of a file, newest first, as far as this clone has them."""
    search = ("--literal-pathspecs", "log", "-z", "--no-show-signature", "--format=%H", f"-{_VERSIONS_SEARCHED}")
    for commit in _null_separated(folder, *search, "--", path):
        try:
            yield git(folder, "cat-file", "blob", f"{commit}:./{path}")
        except BenchError:
            continue  # That commit deleted it.


def _null_separated(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    try:
        return [os.fsdecode(name) for name in git(folder, *arguments, stdin=stdin).split(b"\0") if name]
    except BenchError:
        return []


def is_index(path: str) -> bool:
    """Tell whether a path is that of a git index."""
    return path.endswith("/index") and ".git" in path.split("/")


def index_hash(path: str) -> bytes | None:
    """Hash every index entry's mode, object, flags and name. None if the file cannot be read as an index."""
    try:
        with open(path, "rb") as file:
            return whole_hash(_entries(file.read(limits.WHOLE_FILE_BYTES)))
    except (OSError, ValueError, IndexError, struct.error):
        return None


def _entries(data: bytes) -> bytes:
    signature, version, count = _HEADER.unpack_from(data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    is_sha256 = data[-_SHA256_BYTES:] == whole_hash(data[:-_SHA256_BYTES])
    entries, start = [], _HEADER.size
    for _entry in range(count):
        flags = start + _OBJECT_AT + (_SHA256_BYTES if is_sha256 else _SHA1_BYTES)
        name = flags + (4 if data[flags] & _HAS_MORE_FLAGS else 2)
        if version == 4:  # A number comes first: how much of the previous name to drop.
            while data[name] & _NUMBER_GOES_ON:
                name += 1
            name += 1
        end = data.index(b"\0", name) + 1
        entries.append(data[start + _MODE_AT : start + _MODE_AT + 4] + data[start + _OBJECT_AT : end])
        start = end if version == 4 else end + (start - end) % 8
    return b"".join(entries)
