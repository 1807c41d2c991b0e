"""Writes and deletes files inside a folder, and never outside it."""

import errno
import os
import stat
from collections.abc import Collection
from pathlib import Path

_DEEPEST_BYTES = 400
_CHUNK_BYTES = 1 << 17
_BINARY = getattr(os, "O_BINARY", 0)
_CHMOD_TAKES_DESCRIPTORS = os.chmod in os.supports_fd


class LeavesFolder(PermissionError):
    """A path leads out of the folder, through `..` or a link, or names the folder itself."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(errno.EACCES, os.strerror(errno.EACCES), str(path))


class FolderWriter:
    """Puts files, links and folders below a root. It makes their parents, and replaces whatever is in their place.

    Each parent is checked only once, so use a new writer after another process has been at the folder.
    """

    def __init__(self, real_root: str | Path) -> None:
        self._root = str(real_root)
        self._checked_folders: set[str] = set()

    def write(self, path: str | Path, data: bytes, mode: int | None = None) -> None:
        """Write a file. Without a mode, it gets the default for new files."""
        full = self._make_room(path)
        Path(full).write_bytes(data)
        if mode is not None:
            os.chmod(full, stat.S_IMODE(mode))

    def copy(self, path: str | Path, source: str | Path, mode: int) -> None:
        """Copy a regular file. Each trial's fixture comes this way, so the usual case costs no extra system call."""
        full = f"{self._root}/{path}"
        if os.name != "nt" and full.rpartition("/")[0] in self._checked_folders:
            try:
                return copy_file(source, full, mode, exclusive=True)
            except FileExistsError:
                pass
        return copy_file(source, self._make_room(path), mode)

    def link(self, path: str | Path, target: str | Path) -> None:
        os.symlink(target, self._make_room(path))

    def make_folder(self, path: str | Path) -> None:
        """Make a folder. One that is there already keeps what it holds."""
        full = self.full_path(path)
        if not os.path.isdir(full) or os.path.islink(full):
            os.mkdir(self._make_room(full))
        self._checked_folders.add(full)

    def delete(self, path: str | Path) -> None:
        """Delete whatever is at the path, if anything."""
        remove(self.full_path(path))
        self._checked_folders.clear()

    def full_path(self, path: str | Path) -> str:
        """Join a path to the root, or raise `LeavesFolder`. A link at the path itself is not followed."""
        full = os.path.normpath(os.path.join(self._root, path))
        parent = os.path.dirname(full)
        if parent not in self._checked_folders and not is_inside(parent, self._root):
            raise LeavesFolder(path)
        return full

    def _make_room(self, path: str | Path) -> str:
        """Return the full path, with its parents made and nothing at it."""
        full = self.full_path(path)
        if os.path.lexists(full):
            self.delete(full)
        if (parent := os.path.dirname(full)) not in self._checked_folders:
            os.makedirs(parent, exist_ok=True)
            self._checked_folders.add(parent)
        return full


def copy_file(source: str | Path, to: str, mode: int, *, exclusive: bool = False) -> None:
    """Copy a regular file. `shutil.copyfile` makes twice the system calls, which shows in a tree of small files."""
    reading = os.open(source, os.O_RDONLY | _BINARY)
    try:
        writing = os.open(to, os.O_WRONLY | os.O_CREAT | (os.O_EXCL if exclusive else os.O_TRUNC) | _BINARY, 0o600)
        try:
            while data := os.read(reading, _CHUNK_BYTES):
                while data:
                    data = data[os.write(writing, data) :]
            os.chmod(writing if _CHMOD_TAKES_DESCRIPTORS else to, stat.S_IMODE(mode))
        except OSError as error:
            raise OSError(error.errno, error.strerror, to) from None
        finally:
            os.close(writing)
    finally:
        os.close(reading)


def is_inside(path: str, real_root: str) -> bool:
    """Tell whether a path is the root or lies under it, once links are resolved."""
    return (os.path.realpath(path) + os.sep).startswith(real_root + os.sep)


def remove(path: str) -> None:
    """Delete whatever is there, however deep or read-only. Links are never followed."""
    if not os.path.isdir(path) or os.path.islink(path):
        if os.path.lexists(path):
            _unlink(path)
        return
    pending = [path]
    while pending:
        folder = pending[-1]
        if len(os.fsencode(folder[len(path) :])) > _DEEPEST_BYTES:  # Hoist it before its paths get too long to use.
            os.chmod(folder, stat.S_IRWXU)
            os.chmod(path, stat.S_IRWXU)
            pending[-1] = os.path.join(path, os.urandom(8).hex())
            os.rename(folder, pending[-1])
            continue
        try:
            inner = _empty_of_files(folder)
        except PermissionError:
            os.chmod(folder, stat.S_IRWXU)
            inner = _empty_of_files(folder)
        if inner:
            pending += inner
        else:
            os.rmdir(pending.pop())


def empty(folder: str, but: Collection[str] = ()) -> None:
    """Delete all that a folder holds, apart from the names in `but`."""
    os.chmod(folder, stat.S_IRWXU)
    for name in os.listdir(folder):
        if name not in but:
            remove(os.path.join(folder, name))


def _empty_of_files(folder: str) -> list[str]:
    """Delete the files in a folder, and return its subfolders."""
    folders = []
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            folders.append(entry.path)
        else:
            _unlink(entry.path)
    if folders:
        os.chmod(folder, stat.S_IRWXU)
    return folders


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        if os.name != "nt" or os.path.islink(path):
            raise
        os.chmod(path, stat.S_IWRITE)  # Windows will not delete a read-only file.
        os.unlink(path)
