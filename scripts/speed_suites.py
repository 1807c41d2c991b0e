"""What a real suite adds to a trial: dependencies, a large repository, and a large agent.

Each figure is a difference between two commands, so that the bench's start and the agent cancel out.
"""

import os
import random
from pathlib import Path
from statistics import median

import speed_inputs as inputs
from speed_timing import BENCH, header, row, scratch, timed

_ROUNDS = 3
_MORE_TRIALS = 10


def measure(rng: random.Random) -> None:
    header("Job", "Figure", "Against")
    for job in (_prepared_files, _large_repository, _unused_profile, _large_agent, _large_plugin):
        with scratch() as root:
            job(root, rng)


def _prepared_files(root: Path, rng: random.Random, files: int = 30_000) -> None:
    case = inputs.suite(root, rng, 1)[0]
    without = _each_trial(root, "--target", "shell")
    # Above a folder on PATH, where a sandbox can read it.
    tools = root.parent / "tools"
    (tools / "bin").mkdir(parents=True)
    inputs.node_packages(tools / "node_modules", rng, files)
    inputs.change_case(case, prepare=f"cp -r {tools}/node_modules .")
    added = _each_trial(root, "--target", "shell", path=tools / "bin") - without
    copies = (timed(["cp", "-r", tools / "node_modules", f"../copy{each}"], root) for each in range(_ROUNDS))
    copying = median(cost.seconds for cost in copies)
    row(
        f"{files:,} prepared files, each trial",
        f"{added:.3f} s",
        f"{copying:.2f} s to copy them: {added / copying:.2f}",
    )


def _large_repository(root: Path, rng: random.Random, files: int = 5000, cases: int = 10) -> None:
    """The agent and the test do nothing, so all of the time is the bench's."""
    for number, commit in enumerate(inputs.repository(root, rng, files, cases)):
        case = {"id": f"case-{number}", "task": "Wait.", "commit": commit}
        checks = [{"kind": "command", "run": "true"}]
        inputs.write(root / f"benchmarks/speed/case-{number}/case.json", case | {"assertions": checks})
    idle = ("--agent-cmd", "true")
    one = _seconds(root, *idle, "--case", "case-0")
    row(f"A repository of {files:,} files, the whole command for one case", f"{one:.2f} s", "")
    row("Each further case", f"{(_seconds(root, *idle) - one) / (cases - 1):.2f} s", "")
    row("Each further trial of a case", f"{_each_trial(root, *idle, '--case', 'case-0'):.2f} s", "")


def _unused_profile(root: Path, rng: random.Random, files: int = 28_000) -> None:
    inputs.suite(root, rng, 1)
    inputs.dsh_home(home := root.parent / "dsh", rng, 5)
    words = ("--target", "scripted", "--home", str(home), "--profile", "sdk", "--repeat", "3")
    without = _seconds(root, *words)
    inputs.plugin(home / "profiles/other", rng, files)
    row(
        f"Three trials beside an unused profile of {files:,} files",
        f"{_seconds(root, *words):.2f} s",
        f"{without:.2f} s without",
    )


def _large_agent(root: Path, rng: random.Random, files: int = 5000) -> None:
    """A folder is copied once. An installed program runs where it lies, so each trial checks that it is unchanged."""
    inputs.suite(root, rng, 1)
    without = f"{_each_trial(root, '--target', 'shell'):.3f} s with one file"
    package = root / "node_modules/agent"
    inputs.node_packages(package / "lib", rng, files)
    inputs.write(package / "package.json", {"name": "agent", "version": "1.0.0"})
    inputs.write(package / "run.sh", inputs.AGENT).chmod(0o755)
    (program := root / "node_modules/.bin/agent").parent.mkdir()
    program.symlink_to("../agent/run.sh")
    installed = _each_trial(root, "--agent-cmd", "node_modules/.bin/agent")
    row(f"An installed agent of {files:,} files, each trial", f"{installed:.3f} s", without)
    package.rename(root / "agent")
    inputs.write(root / "bench.yaml", {"targets": {"shell": {"command": "agent/run.sh", "readable": ["agent"]}}})
    row(f"An agent's folder of {files:,} files, each trial", f"{_each_trial(root, '--target', 'shell'):.3f} s", without)


def _large_plugin(root: Path, rng: random.Random, files: int = 5000) -> None:
    inputs.suite(root, rng, 1)
    words = ("--target", "scripted", "--plugin", "plugin")
    inputs.plugin(root / "plugin", rng, 0)
    without = _each_trial(root, *words)
    inputs.plugin(root / "plugin", rng, files)
    row(f"A plugin of {files:,} files, each trial", f"{_each_trial(root, *words):.2f} s", f"{without:.2f} s with two")


def _each_trial(root: Path, *words: str, path: Path | None = None) -> float:
    many = _seconds(root, *words, "--repeat", str(1 + _MORE_TRIALS), path=path)
    return (many - _seconds(root, *words, path=path)) / _MORE_TRIALS


def _seconds(root: Path, *words: str, path: Path | None = None) -> float:
    """The median, so that the first run, which fills the caches, does not count."""
    env = {"PATH": f"{path}{os.pathsep}{os.defpath}"} if path else None
    return median(timed([BENCH, "run", "speed", *words], root, env).seconds for _ in range(_ROUNDS))
