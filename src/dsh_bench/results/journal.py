"""Writes and reads the journal: the append-only file that trials go to as they end."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from dsh_bench.results.migrations import DAMAGE, upgrade_journal_line
from dsh_bench.results.record import VERSION, Record
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.setup import Setup

_SYNC_SECONDS = 0.5


class JournalLine(Record):
    version: int = VERSION
    case: str
    trial: Trial
    setup: Setup | None = None
    """Present when the runtime has reported something new."""


class Journal:
    """Appends lines that reach the operating system at once, so that killing the bench loses nothing.

    It reaches the disk at once too, unless another did in the last half second.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab")
        self._synced = 0.0

    def append(self, line: JournalLine) -> None:
        # The line starts with its break, so that it never joins one that a crash left unfinished.
        self._file.write(b"\n" + line.model_dump_json(exclude_none=True).encode())
        self._file.flush()
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path) -> Iterator[JournalLine]:
    try:
        lines = path.read_bytes().split(b"\n")
    except FileNotFoundError:
        return
    for line in filter(None, lines):
        try:
            yield JournalLine.model_validate(upgrade_journal_line(json.loads(line)))
        except DAMAGE:
            continue  # Cut short by a crash. Its trial counts as not run.
