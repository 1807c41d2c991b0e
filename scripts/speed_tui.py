"""Time the terminal UI: the real command on a pseudo-terminal of 200x50, from a key to the text that answers it."""

import contextlib
import fcntl
import json
import os
import random
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from speed_inputs import shell_trace

from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Store
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Trace

CASES, RUNS, STEPS = 1000, 1000, 5000
IDLE_SECONDS = 5
_QUIET_SECONDS = 0.3
_ESCAPE = "\x1b[27u"  # Unlike a bare escape, it is not held back to see whether a sequence follows.
# Each key, and the text of the screen that it opens, if any.
_MOVES = [("j", ""), ("j", ""), ("G", ""), ("k", ""), ("g", "")]
_FILTER = [("/", "to filter"), ("1", "/1"), ("2", "/12"), (_ESCAPE, "")]
_MANY_CASES = [
    ("\r", ""),
    ("\r", "Run of"),
    *_MOVES,
    *_FILTER,
    ("c", "Comparison of"),
    *_MOVES,
    ("?", "On this screen"),
]
_MANY_RUNS = [("H", "History of"), *_MOVES, ("h", ""), ("H", ""), ("l", ""), ("\r", "Assertions")]
_LONG_TRACE = [("c", "Comparison of"), ("\r", "Assertions"), ("3", ""), *_MOVES, ("\r", ""), ("\r", ""), *_FILTER]


class Terminal:
    def __init__(self, descriptor: int, process: psutil.Process) -> None:
        self._descriptor, self._process = descriptor, process

    @property
    def cpu_s(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def wait_for(self, text: str) -> None:
        output = b""
        while not output or text.encode() not in output:
            if not select.select([self._descriptor], [], [], 60)[0]:
                raise TimeoutError(f"{text!r} did not appear")
            output += os.read(self._descriptor, 1 << 16)

    def read_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._descriptor], [], [], left)[0]:
                os.read(self._descriptor, 1 << 16)

    def settle(self) -> None:
        before = -1.0
        while self.cpu_s - before > 0.015:
            before = self.cpu_s
            self.read_for(_QUIET_SECONDS)

    def press(self, key: str, text: str) -> tuple[int, int, int]:
        """Press a key. Return the ms until anything is drawn, the CPU's part of those, and the ms until `text` is."""
        self.settle()
        started, cpu_s = time.perf_counter(), self.cpu_s
        os.write(self._descriptor, key.encode())
        select.select([self._descriptor], [], [], 60)
        answered, cpu_s = time.perf_counter(), self.cpu_s - cpu_s
        self.wait_for(text)
        return round((answered - started) * 1000), round(cpu_s * 1000), round((time.perf_counter() - started) * 1000)


@contextlib.contextmanager
def bench(root: Path, *arguments: str) -> Iterator[Terminal]:
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    env = {"PATH": os.defpath, "HOME": str(root / "home"), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    command = [sys.executable, "-m", "dsh_bench", *arguments]
    process = subprocess.Popen(command, cwd=root, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    terminal = Terminal(ours, psutil.Process(process.pid))
    try:
        yield terminal
    finally:
        process.terminate()
        while process.poll() is None:
            terminal.read_for(0.05)
        os.close(ours)
        os.close(theirs)


def write_project(root: Path, *, cases: int, runs: int, steps: int) -> Path:
    chance, store = random.Random(6), Store(root / ".agent-bench")
    names = [f"case-{number}" for number in range(cases)]
    for name in names:
        (folder := root / "benchmarks/speed" / name).mkdir(parents=True)
        assertions = [{"kind": "file-absent", "path": "nothing"}]
        (folder / "case.json").write_text(json.dumps({"id": name, "task": "Wait.", "assertions": assertions}))
    for number in range(runs):
        results = []
        for name in names:
            passed = number < runs - 1 if name == names[0] else chance.random() < 0.9
            check = AssertionResult(kind="command", subject="pytest", passed=passed, detail="exit 1\n" + "output\n" * 9)
            trial = Trial(outcome="pass" if passed else "fail", assertions=[check], cost_usd=chance.random() / 100)
            results.append(CaseResult(id=name, fingerprint="same", trials=[trial]))
        card = Scorecard(
            run_id=f"20270101000000-{number:08x}",
            suite_id="speed",
            started_at="2027-01-01T00:00:00Z",
            finished_at="2027-01-01T00:01:00Z",
            complete=True,
            setup=Setup(target="default"),
            summary=summarize(results),
            cases=results,
        )
        files = store.files(card.run_id, "speed")
        files.trials.mkdir(parents=True)
        files.scorecard.write_text(card.model_dump_json())
        if number >= runs - 2:
            files.artifacts(names[0], 1).write_text(Artifacts(trace=_trace(steps, number)).model_dump_json())
    return root


def _trace(steps: int, exit_code: int) -> Trace:
    return shell_trace([*(f"cat {step}.txt" for step in range(steps - 1)), f"exit {exit_code}"])


def measure(verbose: bool = False) -> dict[str, float]:
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as name:
        small = write_project(Path(name, "small"), cases=10, runs=5, steps=10)
        starts = []
        for _attempt in range(3):
            started = time.perf_counter()
            with bench(small) as terminal:
                terminal.wait_for("Recent runs of speed")
                starts.append((time.perf_counter() - started, terminal.cpu_s))
        figures["first_screen_s"], figures["first_screen_cpu_s"] = sorted(starts)[1]

        for figure, sizes, keys in (
            ("key_1000_cases_ms", {"cases": CASES, "runs": 2, "steps": 10}, _MANY_CASES),
            ("key_1000_runs_ms", {"cases": 20, "runs": RUNS, "steps": 10}, _MANY_RUNS),
            ("key_5000_steps_ms", {"cases": 2, "runs": 2, "steps": STEPS}, _LONG_TRACE),
        ):
            with bench(write_project(Path(name, figure), **sizes)) as terminal:
                terminal.wait_for("Recent runs of speed")
                times = [(key, *terminal.press(key, text)) for key, text in keys]
            figures[figure] = max(each[1] for each in times)
            for total, column in (("slowest_key_cpu_ms", 2), ("slowest_new_screen_ms", 3)):
                figures[total] = max(figures.get(total, 0), *(each[column] for each in times))
            if verbose:
                print(figure, times)

        with bench(small, "run", "speed", "--tui", "--agent-cmd", "sleep 60") as terminal:
            terminal.wait_for("Live: ")
            terminal.read_for(2)
            before = terminal.cpu_s
            terminal.read_for(IDLE_SECONDS)
            figures["idle_cpu_percent"] = (terminal.cpu_s - before) / IDLE_SECONDS * 100
    return figures


if __name__ == "__main__":
    for figure, value in measure(verbose="-v" in sys.argv).items():
        print(f"{figure}: {value:.2f}")
