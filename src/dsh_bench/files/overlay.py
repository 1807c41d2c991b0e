"""Puts a case's files over a workspace, while checks still see the agent's version of every path."""

import itertools
import os
import stat
from contextlib import ExitStack

from dsh_bench.files.tree import Tree
from dsh_bench.files.workspace import Stamp, stamp_of
from dsh_bench.files.writer import FolderWriter, is_inside, remove


class LeavesWorkspace(Exception):
    """A path leads out of the workspace through a link."""


class Overlay:
    """The files that were laid over a workspace, and the agent's files that they displaced."""

    def __init__(self, root: str, aside: str) -> None:
        """Keep displaced files in `aside`, which must be a path that the agent cannot write."""
        self._root, self._aside = root, aside
        self._displaced: dict[str, str | None] = {}
        self._laid: dict[str, Stamp] = {}

    def locate(self, path: str) -> str | None:
        """Find the agent's version of a path, with links resolved. None if it left nothing there."""
        if (found := self._agent_version(path)) is None:
            return None
        if os.path.islink(found) and found.startswith(self._aside):
            found = os.path.join(self._root, os.path.dirname(path), os.readlink(found))
        elif found.startswith(self._aside):
            if not is_inside(found, self._aside):
                raise LeavesWorkspace
            return found if os.path.exists(found) else None
        real = os.path.realpath(found)
        if not (real + os.sep).startswith(self._root + os.sep):
            raise LeavesWorkspace
        found = self._agent_version(real[len(self._root) + 1 :].replace(os.sep, "/"))
        if found and found.startswith(self._aside) and not is_inside(found, self._aside):
            raise LeavesWorkspace
        return found if found and os.path.exists(found) else None

    def lay(self, tree: Tree) -> None:
        """Lay a folder over the workspace, without writing through any link. Laying it again repairs it."""
        writer = FolderWriter(self._root)
        for member in tree.members:
            to = os.path.join(self._root, member.path)
            present = stamp_of(to) if os.path.lexists(to) else None
            is_folder = stat.S_ISDIR(member.mode)
            if present and (stat.S_ISDIR(present.mode) if is_folder else present == self._laid.get(member.path)):
                if is_folder and present.mode & stat.S_IRWXU != stat.S_IRWXU:
                    os.chmod(to, stat.S_IRWXU)
                continue
            if member.path in self._displaced or not present:
                self._displaced.setdefault(member.path, None)
            else:
                os.makedirs(self._aside, exist_ok=True)
                self._displaced[member.path] = kept = os.path.join(self._aside, str(len(self._displaced)))
                os.rename(to, kept)
            tree.copy_member(member, writer)
            self._laid[member.path] = stamp_of(to)

    def _agent_version(self, path: str) -> str | None:
        if path in self._displaced:
            return self._displaced[path]
        for parent, kept in self._displaced.items():
            if kept and path.startswith(parent + "/"):
                return kept + path[len(parent) :]
        return os.path.join(self._root, path)


class Swap(ExitStack):
    """Takes files out of a workspace, and on leaving puts them back. Nothing is done through a link."""

    def __init__(self, root: str, aside: str) -> None:
        super().__init__()
        self._root, self._aside = root, aside
        self._numbers = itertools.count()

    def clear(self, path: str) -> None:
        """Take a path out of the workspace, unless a link lies on the way to it."""
        full = os.path.join(self._root, path)
        if os.path.realpath(os.path.dirname(full)) == os.path.dirname(full) and os.path.lexists(full):
            self._move_aside(full)

    def make_room(self, path: str) -> str:
        """Return the full path, with real folders above it and nothing at it."""
        full = self._root
        *folders, name = path.split("/")
        for folder in folders:
            full = os.path.join(full, folder)
            if os.path.islink(full) or not os.path.isdir(full):
                self._move_aside(full)
                os.mkdir(full)
        self._move_aside(full := os.path.join(full, name))
        return full

    def _move_aside(self, full: str) -> None:
        kept = os.path.join(self._aside, str(next(self._numbers)))
        if os.path.lexists(full):
            os.rename(full, kept)
        self.callback(self._put_back, full, kept)

    def _put_back(self, full: str, kept: str) -> None:
        if os.path.isdir(os.path.dirname(full)) and is_inside(os.path.dirname(full), self._root):
            remove(full)
            if os.path.lexists(kept):
                os.rename(kept, full)
