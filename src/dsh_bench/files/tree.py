"""Lists a folder of a case once, so that it can be hashed, and copied for each trial."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dsh_bench import limits
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.files.digest import digest, file_hash, whole_hash
from dsh_bench.files.writer import FolderWriter, is_inside
from dsh_bench.i18n import _

BYTECODE = "__pycache__"
CACHES = frozenset({BYTECODE, ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"})
"""What tools leave behind. One checkout has them and another does not."""
_SMALL_BYTES = limits.MB


class Member(NamedTuple):
    path: str
    """Relative, with forward slashes."""
    mode: int
    link: str | None = None


@dataclass(frozen=True, slots=True)
class Tree:
    root: Path
    members: tuple[Member, ...]
    """Each folder comes before what it holds."""

    @staticmethod
    def read(root: Path, skip: Callable[[str, bool], bool] | None = None, *, any_links: bool = False) -> "Tree":
        """List a folder. Links that leave it, unless `any_links`, and what is no file, folder or link, are refused."""
        members: list[Member] = []
        problems: list[Problem] = []
        size = 0
        try:
            for path, entry in _walk(str(root), skip):
                status = entry.stat(follow_symlinks=False)
                link = os.readlink(entry.path) if entry.is_symlink() else None
                if not (link and any_links) and (problem := _entry_problem(root, entry.path, status.st_mode, link)):
                    problems.append(problem)
                members.append(Member(path, status.st_mode, link))
                size += status.st_size
                if len(members) > limits.FIXTURE_FILES or size > limits.FIXTURE_BYTES:
                    most = {"files": limits.FIXTURE_FILES, "size": limits.FIXTURE_BYTES // limits.MB}
                    cause = _("holds more than {files} files or {size} MB", **most)
                    raise refuse(root, cause, _("keep only what the task needs"))
        except OSError as error:
            raise refuse(error.filename, str(error.strerror), _("check the path and its permissions")) from None
        if problems:
            raise BenchError(*problems)
        return Tree(root, tuple(sorted(members)))

    @property
    def files(self) -> list[Member]:
        return [member for member in self.members if not stat.S_ISDIR(member.mode)]

    def copy_to(self, folder: str | Path) -> None:
        """Copy everything into a folder, replacing what is in the way."""
        writer = FolderWriter(os.path.realpath(folder))
        for member in self.members:
            self.copy_member(member, writer)

    def copy_member(self, member: Member, writer: FolderWriter) -> None:
        if member.link is not None:
            writer.link(member.path, member.link)
        elif stat.S_ISDIR(member.mode):
            writer.make_folder(member.path)
        else:
            writer.copy(member.path, f"{self.root}/{member.path}", member.mode)

    def digest(self) -> str:
        """Hash the files alike on every checkout, ignoring line ends, and empty folders, which git does not keep."""
        lines = []
        for member in self.files:
            if member.link is None:
                content = file_hash(os.path.join(self.root, member.path), keep_line_ends=False)
            else:
                content = whole_hash(os.fsencode(member.link))
            lines.append(os.fsencode(member.path) + (b"\0x" if member.mode & stat.S_IXUSR else b"\0-") + content)
        return digest(b"".join(lines))

    def text(self, member: Member) -> str:
        """Read a file for searching. A link or a large file gives "", and a binary one comes out as nonsense."""
        path = self.root / member.path
        is_small = member.link is None and path.stat().st_size <= _SMALL_BYTES
        return path.read_text(encoding="utf-8", errors="replace") if is_small else ""

    @property
    def empty_folders(self) -> list[str]:
        parents = {member.path.rpartition("/")[0] for member in self.members}
        return [member.path for member in self.members if stat.S_ISDIR(member.mode) and member.path not in parents]


def _walk(root: str, skip: Callable[[str, bool], bool] | None) -> Iterator[tuple[str, os.DirEntry[str]]]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(os.path.join(root, prefix))):
            path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name in CACHES or (skip and skip(path, is_folder)):
                continue
            yield path, entry
            if is_folder:
                pending.append(path + "/")


def _entry_problem(root: Path, path: str, mode: int, link: str | None) -> Problem | None:
    if link is None:
        if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
            return None
        return Problem(path, _("this is not a regular file"), _("move it out of the folder"))
    return link_problem(root, path, link)


def link_problem(root: Path, path: str, link: str) -> Problem | None:
    """Return the problem with a link that leaves the root or loops, if it has one."""
    hint = _("use a relative link inside the folder, or a copy of the file")
    # A link that goes out and comes back by the folder's name would lead elsewhere once copied.
    spelled = os.path.normpath(os.path.join(os.path.relpath(os.path.dirname(path), root), link))
    if os.path.isabs(link) or spelled.split(os.sep)[0] == ".." or not is_inside(path, os.path.realpath(root)):
        return Problem(path, _("the link leads outside {folder}/", folder=root.name), hint)
    if os.path.islink(os.path.realpath(path)):
        return Problem(path, _("the link is a loop"), hint)
    return None
