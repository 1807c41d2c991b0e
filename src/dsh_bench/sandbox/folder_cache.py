"""Caches folders: each is filled when first needed, shared while in use, and deleted once many newer ones are idle."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from dsh_bench.files.writer import remove
from dsh_bench.sandbox.scratch import Scratch

T = TypeVar("T")
_KEPT_IDLE = 32  # More than the 25 cases of a usual suite from history, whose repeats take them in turn.


@dataclass
class _Entry(Generic[T]):
    folder: Path
    value: T | None = None
    users: int = 0
    writing: threading.Lock = field(default_factory=threading.Lock)


class FolderCache(Generic[T]):
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._known: dict[Hashable, _Entry[T]] = {}
        self._counting = threading.Lock()

    @contextmanager
    def opened(self, key: Hashable, fill: Callable[[Path], T]) -> Iterator[T]:
        """Hold a key's folder, and yield its value.

        The first time, `fill` is given the empty folder and returns that value.
        """
        with self._counting:
            entry = self._known.pop(key) if key in self._known else _Entry[T](self._scratch.new_folder())
            self._known[key] = entry  # It is now the newest.
            entry.users += 1
        try:
            with entry.writing:
                if entry.value is None:
                    remove(str(entry.folder))
                    entry.folder.mkdir()
                    entry.value = fill(entry.folder)
            yield entry.value
        finally:
            with self._counting:
                entry.users -= 1
                idle = [key for key, each in self._known.items() if not each.users]
                oldest = [self._known.pop(key) for key in idle[:-_KEPT_IDLE]]
            for each in oldest:
                remove(str(each.folder))
