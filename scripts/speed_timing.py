"""Timing one command, with its peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

BENCH = str(Path(sys.executable).parent / "bench")
# A child's peak starts at its parent's, so a small process of its own does the measuring.
_METER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss / 1024} {os.waitstatus_to_exitcode(status)}")
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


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
    return Cost(*map(float, done.stdout.split()[-3:-1]))


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
