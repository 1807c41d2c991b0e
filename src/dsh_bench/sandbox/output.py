"""Waits for a child process and collects its output, in bounded time and memory."""

import contextlib
import os
import re
import selectors
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import IO

from dsh_bench import limits
from dsh_bench.errors import Interrupted

TICK_SECONDS = 0.05
_PAUSE_SECONDS = 1.0
_HALF = limits.OUTPUT_BYTES // 2
_CHUNK = 65_536


class Capture:
    """The head and the tail of a stream."""

    def __init__(self, half: int = _HALF) -> None:
        self._half = half
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._dropped = 0

    @staticmethod
    def of_file(descriptor: int, size: int, half: int = _HALF) -> "Capture":
        capture = Capture(half)
        capture.add(os.read(descriptor, half))
        if size > half:
            capture._dropped = os.lseek(descriptor, max(half, size - half), os.SEEK_SET) - half
            capture.add(os.read(descriptor, half))
        return capture

    def add(self, data: bytes) -> None:
        if len(self._head) < self._half:
            self._head += data
            return
        self._tail.append(data)
        self._tail_size += len(data)
        while self._tail_size - len(self._tail[0]) >= self._half:
            size = len(self._tail.popleft())
            self._tail_size -= size
            self._dropped += size

    def read_all(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError):
            while data := os.read(stream.fileno(), _CHUNK):
                self.add(data)

    @property
    def cut(self) -> bool:
        return self._dropped > 0

    @property
    def text(self) -> str:
        head, tail = bytes(self._head), b"".join(list(self._tail))
        if self.cut:  # Half of a secret could not be recognised, so the words at the cut go too.
            kept_head = re.sub(rb"\A\S{0,4096}", b"", head[::-1])[::-1]
            kept_tail = re.sub(rb"\A\S{0,4096}", b"", tail)
            dropped = self._dropped + len(head) + len(tail) - len(kept_head) - len(kept_tail)
            head, tail = kept_head + f"\n[… {dropped} bytes cut …]\n".encode(), kept_tail
        return (head + tail).decode(errors="replace")


@dataclass
class Finished:
    """The exit code and the output of a command."""

    exit_code: int | None = None
    """None after a timeout; negative when a signal ended it."""
    stdout: Capture = field(default_factory=Capture)
    stderr: Capture = field(default_factory=Capture)
    paused_s: float = 0.0


class PauseDetector:
    """A detector of long gaps between ticks. They are the machine's doing, and count against no time limit."""

    def __init__(self) -> None:
        self._asked_at = time.monotonic()

    def since_last_tick(self) -> float:
        """Return the seconds since the last call if they were a pause, and else 0. Call it on every tick."""
        before, self._asked_at = self._asked_at, time.monotonic()
        return self._asked_at - before if self._asked_at - before > _PAUSE_SECONDS else 0.0


def collect(process: subprocess.Popen[bytes], timeout_s: float, stop: threading.Event) -> Finished:
    """Read until the process exits or its time is up. A descendant that holds the pipes is not waited for."""
    assert process.stdout
    finished = Finished() if process.stderr else Finished(stdout=Capture(limits.TEST_OUTPUT_BYTES // 2))
    streams = {process.stdout: finished.stdout} | ({process.stderr: finished.stderr} if process.stderr else {})
    deadline, pauses = time.monotonic() + timeout_s, PauseDetector()
    with contextlib.closing(
        _ThreadedReader(process, streams) if sys.platform == "win32" else _PollingReader(process, streams)
    ) as pump:
        while (code := process.poll()) is None and time.monotonic() < deadline + finished.paused_s:
            if stop.is_set():
                raise Interrupted
            pump.wait()
            finished.paused_s += pauses.since_last_tick()
        finished.exit_code = code
        pump.drain()
    return finished


class _PollingReader:
    """A reader of a process's output that polls its pipes."""

    def __init__(self, process: subprocess.Popen[bytes], streams: dict[IO[bytes], Capture]) -> None:
        self._process = process
        self._selector = selectors.PollSelector()
        for stream, capture in streams.items():
            self._selector.register(stream, selectors.EVENT_READ, capture)
        self._exit: int | None = None
        if sys.platform == "linux":  # Only Linux can wake us when the process exits.
            with contextlib.suppress(AttributeError, OSError):
                self._exit = os.pidfd_open(process.pid)
                self._selector.register(self._exit, selectors.EVENT_READ)

    def wait(self) -> None:
        if self._selector.get_map():
            self._read(TICK_SECONDS)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(TICK_SECONDS)

    def drain(self) -> None:
        for _chunk in range(32):  # More than a pipe holds, yet bounded while a descendant floods it.
            if not self._read(0):
                return

    def _read(self, timeout_s: float) -> bool:
        ready = [key for key, _events in self._selector.select(timeout_s) if key.data]
        for key in ready:
            if data := os.read(key.fd, _CHUNK):
                key.data.add(data)
            else:
                self._selector.unregister(key.fileobj)
        return bool(ready)

    def close(self) -> None:
        self._selector.close()
        if self._exit is not None:
            os.close(self._exit)


class _ThreadedReader:
    """A reader of a process's output with a thread for each pipe, since Windows cannot poll one."""

    def __init__(self, process: subprocess.Popen[bytes], streams: dict[IO[bytes], Capture]) -> None:
        self._process = process
        self._readers = [threading.Thread(target=to.read_all, args=(s,), daemon=True) for s, to in streams.items()]
        for reader in self._readers:
            reader.start()

    def wait(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(TICK_SECONDS)

    def drain(self) -> None:
        for reader in self._readers:
            reader.join(0.25)

    def close(self) -> None:
        """Do nothing, since the readers end when the processes do."""
