"""Stores the contents of files, each once under its digest. No secret reaches the disk."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from dsh_bench.documents.text import write_atomically
from dsh_bench.files.digest import digest
from dsh_bench.redaction import Redactor

_REDACTED = ".redacted"


def as_text(data: bytes) -> str | None:
    """Decode a file's content, or return None if it is binary."""
    text = data.decode(errors="replace")
    return text if "\0" not in text and text.encode() == data else None


def with_lf(data: bytes) -> bytes:
    """Convert the line ends of a text to LF, since text that differs only in those is the same text."""
    return data.replace(b"\r\n", b"\n") if b"\0" not in data else data


class Contents:
    """A store of contents by digest. One that holds a secret is written only redacted, which is enough for a diff.

    The whole of it stays in memory, for the trials of the command that read it.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._in_memory: dict[str, bytes] = {}
        self.known_files: dict[tuple[object, ...], str] = {}
        """The digest of each file that was read, by its path and status, so that none is read twice."""
        self.settings: dict[tuple[str, str], str] = {}
        """Each setting before redaction, by its target's name and its digest."""

    def add(self, data: bytes, redact: Redactor | None) -> str:
        """Keep a content, and return its digest. Without `redact`, it is known to hold no secret."""
        name = digest(data)
        if self.is_stored(name):
            return name
        if not redact:
            self._write(name, data)
            return name
        text = as_text(data)
        readable = data.decode(errors="replace").replace("\0", "") if text is None else text  # UTF-16 is seen too.
        clean = redact(readable)
        if clean == readable:
            self._write(name, data)
            return name
        if text is not None:
            self._write(name + _REDACTED, clean.encode())
        return self.keep_in_memory(data)

    def keep_in_memory(self, data: bytes) -> str:
        """Keep a content in memory alone, and return its digest."""
        self._in_memory[name := digest(data)] = data
        return name

    def is_stored(self, name: str) -> bool:
        """Tell whether a content is on disk unredacted, which one with a secret never is."""
        return self._path(name).exists()

    def whole(self, name: str) -> bytes | None:
        """Return a content unredacted, or None if it is not here or is damaged."""
        if name in self._in_memory:
            return self._in_memory[name]
        data = self._read(name)
        if data is not None and digest(data) != name:
            self._path(name).unlink(missing_ok=True)  # So that it can be added again.
            return None
        return data

    def redacted(self, name: str) -> str | None:
        """Return the redacted form of a content that holds a secret, if that was stored."""
        data = self._read(name + _REDACTED)
        return None if data is None else data.decode(errors="replace")

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep `sweep` away from what a command has added, while no scorecard names it yet."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark = self.root / f"in-use-{os.getpid()}-{id(self)}.lock"
        with FileLock(mark, thread_local=False):
            yield
        mark.unlink(missing_ok=True)

    def sweep(self, needed: Collection[str], *, dry_run: bool) -> int:
        """Delete every content that is not needed, unless a command is using the store. Returns the bytes freed."""
        for mark in self.root.glob("in-use-*.lock"):
            try:
                FileLock(mark, timeout=0).acquire().lock.release()
            except Timeout:
                return 0
            mark.unlink(missing_ok=True)
        unneeded = [
            path
            for path in self.root.glob("[0-9a-f][0-9a-f]/" + "[0-9a-f]" * 16 + "*")
            if path.name.removesuffix(_REDACTED) not in needed
        ]
        size = sum(path.stat().st_size for path in unneeded)
        if not dry_run:
            for path in unneeded:
                path.unlink()
        return size

    def _path(self, name: str) -> Path:
        return self.root / name[:2] / name

    def _read(self, name: str) -> bytes | None:
        try:
            return self._path(name).read_bytes()
        except FileNotFoundError:
            return None

    def _write(self, name: str, data: bytes) -> None:
        self._path(name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path(name), data)
