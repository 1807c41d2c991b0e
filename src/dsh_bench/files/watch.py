"""Telling that files are as they were, without reading them or listing their folders again."""

import os
import time
from pathlib import Path

CLOCK_TICK_NS = 50_000_000
"""A file that changed this recently could change again without getting a new time."""

Status = tuple[int, int, int, int, int]


class Watch:
    """Note each path before it is read. A folder's status changes when an entry comes or goes."""

    def __init__(self) -> None:
        self._noted: dict[str, Status | None] = {}
        self._is_sure = os.name != "nt"  # There the last of the times is that of a file's creation.

    def note(self, path: str | Path) -> None:
        status = self._noted.setdefault(str(path), _status(str(path)))
        if status and status[-1] > time.time_ns() - CLOCK_TICK_NS:
            self._is_sure = False

    def saw_no_change(self) -> bool:
        """False does not mean that a content differs."""
        return self._is_sure and all(_status(path) == status for path, status in self._noted.items())


def _status(path: str) -> Status | None:
    """Of what the path leads to."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
