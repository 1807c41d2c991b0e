"""Tells that files are unchanged, without reading them or listing their folders again."""

import os
import time
from pathlib import Path

CLOCK_TICK_NS = 50_000_000
"""A file that changed this recently could change again without getting a new time."""
_SECOND_NS = 1_000_000_000

Status = tuple[int, int, int, int, int]


class Watch:
    """The statuses of some paths, each noted before it is read. A folder's changes when an entry comes or goes."""

    def __init__(self) -> None:
        self._noted: dict[str, Status | None] = {}
        self._real_paths: dict[Path, str] = {}
        self._is_sure = os.name != "nt"  # There the last of the times is that of a file's creation.

    def note(self, path: str | Path) -> None:
        status = self._noted.setdefault(str(path), _status(str(path)))
        if status and _is_recent(status[-1]):
            self._is_sure = False

    def note_with_links(self, path: Path) -> None:
        """Note a path, and also where its links lead. Two versions of a package may share a file, as hard links."""
        self._real_paths.setdefault(path, os.path.realpath(path))
        self.note(path)

    def saw_no_change(self) -> bool:
        """Tell whether every noted path is surely unchanged. False does not mean that a content differs."""
        return (
            self._is_sure
            and all(os.path.realpath(path) == real for path, real in self._real_paths.items())
            and all(_status(path) == status for path, status in self._noted.items())
        )


def _is_recent(changed_ns: int) -> bool:
    """Tell whether a time is within a clock tick of now.

    Some file systems keep only whole seconds, and FAT only every other one.
    """
    tick_ns = CLOCK_TICK_NS if changed_ns % _SECOND_NS else 2 * _SECOND_NS + CLOCK_TICK_NS
    return changed_ns > time.time_ns() - tick_ns


def _status(path: str) -> Status | None:
    """Return the status of what the path leads to, or None if that cannot be read."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
