"""Asking git about the files around a folder."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _

_VERSIONS_SEARCHED = 30


def git(folder: Path, *arguments: str, stdin: bytes = b"", refusal: BenchError | None = None) -> bytes:
    """What git prints. Raises `refusal`, or git's own words, if it fails."""
    words = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(words, input=stdin, capture_output=True, env=git_environment())
    except FileNotFoundError:
        raise refuse("git", _("there is no such program, or it is not executable"), _("install git")) from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise refusal or refuse(folder, cause, _("run this in a project that git tracks"))
    return done.stdout


def git_environment() -> dict[str, str]:
    """Inside a git hook these would point at another repository."""
    return {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}


def tracked_files(folder: Path) -> set[str]:
    """Relative to the folder. Outside a repository there are none."""
    return set(_names(folder, "ls-files", "-z"))


def ignored_files(folder: Path, paths: Iterable[str]) -> list[str]:
    """Those of the paths that `git add` would pass over."""
    return _names(folder, "check-ignore", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, paths)))


def past_versions(folder: Path, path: str) -> Iterator[bytes]:
    """The committed contents of a file, newest first, as far as this clone has them."""
    search = ("--literal-pathspecs", "log", "-z", "--no-show-signature", "--format=%H", f"-{_VERSIONS_SEARCHED}")
    for commit in _names(folder, *search, "--", path):
        try:
            yield git(folder, "cat-file", "blob", f"{commit}:./{path}")
        except BenchError:
            continue  # That commit deleted it.


def _names(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    try:
        return [os.fsdecode(name) for name in git(folder, *arguments, stdin=stdin).split(b"\0") if name]
    except BenchError:
        return []
