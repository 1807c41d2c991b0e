"""Tracks the folder that the agent works in: what it started as, and what changed."""

import os
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from dsh_bench import limits
from dsh_bench.files.digest import file_hash
from dsh_bench.files.git import index_hash, is_index
from dsh_bench.files.ignore_rules import IGNORE_FILE, IgnoreRules
from dsh_bench.files.tree import BYTECODE, CACHES, Tree
from dsh_bench.files.watch import CLOCK_TICK_NS
from dsh_bench.files.writer import FolderWriter, remove

_NOT_WORK = CACHES | {".git"}
_SMALL_FILE_BYTES = 65_536


class Stamp(NamedTuple):
    """What `lstat` says of a path, which shows most changes without reading the file."""

    mode: int
    size: int
    inode: int
    changed_ns: int
    link: str | None = None


@dataclass(frozen=True)
class FileChange:
    path: str
    change: Literal["added", "modified", "deleted"]
    stamp: Stamp
    """Of the file as it is now, or as it was if deleted."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.stamp.mode)

    @property
    def is_file_change(self) -> bool:
        """Whether it is more than a folder that came or went. One that replaced a file counts as modified."""
        return not self.is_folder or self.change == "modified"


class Workspace:
    def __init__(self, root: str, fixture: Tree | None) -> None:
        self.root = root
        self.changes: list[FileChange] = []
        self.ignored: list[FileChange] = []
        """What is new and covered by the starting .gitignore files, such as build output. It is no change."""
        self.ignored_are_lost = False
        """This is stored work put back, without the ignored files that the agent left."""
        self.git_changed = False
        self.all_changes: list[FileChange] = []
        """With caches, git's own files and ignored ones."""
        self.unwatched: set[str] = set()
        """Installed dependencies. What happens at these paths is not looked at."""
        self._fixture = fixture
        self._made_by_setup: dict[str, tuple[bytes, bytes | None]] = {}
        os.mkdir(root)
        if fixture:
            fixture.copy_to(root)
        self._start_from(self._scan())

    def accept_setup(self) -> None:
        """Count what is here now as the starting files."""
        budget = limits.STORED_BYTES
        stamps = self._scan()
        for change in self._compare(stamps):
            if change.change != "deleted" and stat.S_ISREG(change.stamp.mode):
                path = os.path.join(self.root, change.path)
                small = change.stamp.size <= min(_SMALL_FILE_BYTES, budget)
                budget -= change.stamp.size if small else 0
                self._made_by_setup[change.path] = _digest(path), Path(path).read_bytes() if small else None
        self._start_from(stamps)

    def _start_from(self, stamps: dict[str, Stamp]) -> None:
        """Record the starting state.

        The ignore rules are read now, so that the agent cannot hide a file by editing them.
        """
        self._start, self._start_ns = stamps, time.time_ns()
        self._end = stamps
        rules: dict[str, bytes] = {}
        self._index_hashes: dict[str, bytes] = {}
        for path, stamp in stamps.items():
            folder, _slash, name = path.rpartition("/")
            if name == IGNORE_FILE and stat.S_ISREG(stamp.mode):
                rules[folder] = Path(self.root, path).read_bytes()
            elif is_index(path) and stat.S_ISREG(stamp.mode) and (entries := index_hash(os.path.join(self.root, path))):
                self._index_hashes[path] = entries
        self._rules = IgnoreRules(rules)

    def record_changes(self) -> None:
        """Compare the workspace with its start. Call it once the agent's processes are dead."""
        if os.path.islink(self.root) or not os.path.isdir(self.root):
            remove(self.root)
            os.mkdir(self.root)
        self._end = self._scan()
        changes = self.all_changes = self._compare(self._end)
        self.changes, self.ignored = [], []
        for change in changes:
            if _is_work(change.path):
                is_ignored = change.change == "added" and self.ignores(change.path)
                (self.ignored if is_ignored else self.changes).append(change)
        self.git_changed = any(".git" in change.path.split("/") for change in changes)

    def changes_under(self, path: str) -> list[FileChange]:
        """List the changes at or below a path. Caches, git's files and ignored ones count only if it is one of them."""
        if not _is_work(path):
            changes = self.all_changes
        elif self.ignores(path):
            changes = self.changes + self.ignored
        else:
            made_for_ignored = _folders_above(self.ignored)
            changes = [
                change for change in self.changes if change.is_file_change or change.path not in made_for_ignored
            ]
        return [change for change in changes if path == "." or f"{change.path}/".startswith(f"{path}/")]

    def ignores(self, path: str) -> bool:
        """Tell whether the starting rules ignore a path. Where nothing is there, it may be a file or a folder."""
        stamp = self._end.get(path) or self._start.get(path)
        kinds = [stat.S_ISDIR(stamp.mode)] if stamp else [False, True]
        return path != "." and any(self._rules.cover(path, is_folder=is_folder) for is_folder in kinds)

    def lost_at(self, path: str) -> str | None:
        """Return the path, or where its links lead, if stored work may lack what the agent left there."""
        if not self.ignored_are_lost:
            return None
        real = os.path.relpath(os.path.realpath(os.path.join(self.root, path)), os.path.realpath(self.root))
        for each in (path, real.replace(os.sep, "/")):
            if not self.had_file(each) and self.ignores(each):
                return each
        return None

    def had(self, path: str) -> bool:
        """Tell whether the agent found something at this path."""
        return path in self._start or path == "."

    @property
    def starting_paths(self) -> Iterable[str]:
        return self._start

    def had_file(self, path: str) -> bool:
        return path in self._start and not stat.S_ISDIR(self._start[path].mode)

    def copy_original(self, path: str, to: str) -> None:
        """Write a starting file or link to a path in the workspace, if its content is still known."""
        stamp = self._start[path]
        if stamp.link is not None:
            FolderWriter(self.root).link(to, stamp.link)
        elif (content := self.original(path, stamp.size)) is not None:
            FolderWriter(self.root).write(to, content, stamp.mode)

    def started_as(self, path: str) -> str:
        """Resolve a path through the links that the fixture had."""
        if not self._fixture:
            return path
        real = os.path.realpath(self._fixture.root / path)
        return os.path.relpath(real, os.path.realpath(self._fixture.root)).replace(os.sep, "/")

    def original(self, path: str, limit: int) -> bytes | None:
        """Read up to `limit` bytes of a file as the agent found it, where that is still known."""
        if path in self._made_by_setup:
            return self._made_by_setup[path][1]
        if not (self._fixture and path in self._start and stat.S_ISREG(self._start[path].mode)):
            return None
        with open(self._fixture.root / path, "rb") as file:
            return file.read(min(limit, self._start[path].size))

    def _scan(self) -> dict[str, Stamp]:
        """Stamp everything in the workspace. Bytecode is deleted on the way, so that stale code is never run."""
        stamps: dict[str, Stamp] = {}
        pending = [("", os.lstat(self.root).st_mode)]
        while pending:
            prefix, mode = pending.pop()
            folder = os.path.join(self.root, prefix)
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(folder, mode | stat.S_IRWXU)
            for name in os.listdir(folder):
                if prefix + name in self.unwatched:
                    continue
                if name == BYTECODE:
                    remove(folder + name)
                    continue
                stamp = stamps[prefix + name] = stamp_of(folder + name)
                if not stat.S_ISDIR(stamp.mode):
                    continue
                if len(os.fsencode(folder + name)) < limits.PATH_BYTES:
                    pending.append((f"{prefix}{name}/", stamp.mode))
                else:
                    stamps[prefix + name] = Stamp(stat.S_IFIFO, 0, 0, 0)  # Beyond reach, but still a change.
        return stamps

    def _compare(self, stamps: dict[str, Stamp]) -> list[FileChange]:
        changes = [FileChange(path, "deleted", stamp) for path, stamp in self._start.items() if path not in stamps]
        for path, stamp in stamps.items():
            if path not in self._start:
                changes.append(FileChange(path, "added", stamp))
            elif self._differs(path, self._start[path], stamp):
                changes.append(FileChange(path, "modified", stamp))
        return sorted(changes, key=lambda change: change.path)

    def _differs(self, path: str, old: Stamp, new: Stamp) -> bool:
        if stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode) or old.link != new.link:
            return True
        if not stat.S_ISREG(new.mode):
            return False
        if path in self._index_hashes:
            return index_hash(os.path.join(self.root, path)) != self._index_hashes[path]
        if old.size != new.size or (old.mode ^ new.mode) & (stat.S_IXUSR | stat.S_IRUSR):
            return True
        if old == new and old.changed_ns < self._start_ns - CLOCK_TICK_NS and os.name != "nt":
            return False
        now = _digest(os.path.join(self.root, path))
        if path in self._made_by_setup:
            return now != self._made_by_setup[path][0]
        source = os.path.join(self._fixture.root, path) if self._fixture else ""
        return not os.path.isfile(source) or now != _digest(source)


def _is_work(path: str) -> bool:
    """Tell whether a path can be the agent's work, which caches and git's own files are not."""
    return _NOT_WORK.isdisjoint(path.split("/")) and "node_modules/.cache/" not in f"{path}/"


def _folders_above(changes: list[FileChange]) -> set[str]:
    folders: set[str] = set()
    for change in changes:
        folder = change.path
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    return folders


def stamp_of(path: str) -> Stamp:
    status = os.lstat(path)
    link = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
    return Stamp(status.st_mode, status.st_size, status.st_ino, status.st_ctime_ns, link)


def _digest(path: str) -> bytes:
    return file_hash(path, keep_line_ends=True)
