"""Timing one command, with its processor time and its peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

BENCH = str(Path(sys.executable).parent / "bench")
_ROUNDS = 3
# A child's peak starts at its parent's, so a small process of its own does the measuring.
_METER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
cost = time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
print("\\n", *cost, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of all its processes. Other work on the machine changes this far less."""
    megabytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.cpu_seconds:.3f} s of CPU, {self.megabytes:.0f} MB"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="speed-") as name:
        (folder := Path(name, "project")).mkdir()
        yield folder


def timed(
    words: Sequence[object], folder: Path, env: dict[str, str] | None = None, exit_codes: Sequence[int] = (0,)
) -> Cost:
    """With no real key in its environment, and every endpoint and proxy on loopback."""
    nowhere = "http://127.0.0.1:9"
    base = {"PATH": os.defpath, "HOME": str(folder.parent / "home"), "LANG": "C.UTF-8", "DSH_TELEMETRY_DISABLED": "1"}
    base |= {"DEEPSEEK_BASE_URL": nowhere, "HTTP_PROXY": nowhere, "HTTPS_PROXY": nowhere, "NO_PROXY": "127.0.0.1"}
    meter = [sys.executable, "-S", "-c", _METER, *map(str, words)]
    done = subprocess.run(
        meter, cwd=folder, env=base | (env or {}), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode or int(done.stdout.split()[-1]) not in exit_codes:
        raise SystemExit(f"{words} failed:\n{done.stdout[-1500:]}\n{done.stderr[-1500:]}")
    return Cost(*map(float, done.stdout.split()[-4:-1]))


def in_turns(*commands: Callable[[], Cost]) -> list[Cost]:
    """The median cost of each. They take turns, so that a busy spell slows all alike."""
    rounds = [[command() for command in commands] for _ in range(_ROUNDS)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def ratio(cost: Cost, other: Cost, digits: int = 1) -> str:
    return f"{cost.seconds / other.seconds:.{digits}f} (CPU {cost.cpu_seconds / other.cpu_seconds:.{digits}f})"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
