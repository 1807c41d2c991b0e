"""What a real suite adds to a trial: dependencies, a large repository, and a large agent.

Most figures are a difference between two commands, so that the bench's start and the agent cancel out.
"""

import os
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import speed_inputs as inputs
from speed_timing import BENCH, Cost, header, in_turns, ratio, row, scratch, timed

Run = Callable[..., Cost]
_MORE_TRIALS = 10


def measure(rng: random.Random) -> None:
    header("Job", "Figure", "Against")
    for job in (_prepared_files, _large_repository, _unused_profile, _large_agent, _large_plugin):
        with scratch() as root:
            job(root, rng)


def _prepared_files(root: Path, rng: random.Random, files: int = 30_000) -> None:
    """The figure is the whole trial, and not only the laying of its files."""
    # Above a folder on PATH, where a sandbox can read it.
    tools = root.parent / "tools"
    (tools / "bin").mkdir(parents=True)
    inputs.node_packages(tools / "node_modules", rng, files)
    inputs.change_case(inputs.suite(root, rng, 1)[0], prepare=f"cp -r {tools}/node_modules .")
    run = _run(root, "--target", "shell", path=tools / "bin")
    run()

    def copy() -> Cost:
        return timed(["cp", "-r", tools / "node_modules", tempfile.mkdtemp(dir=root.parent)], root)

    one, many, copying = in_turns(run, partial(run, 1 + _MORE_TRIALS), copy)
    trial = _each(many, one, _MORE_TRIALS)
    row(f"Each trial with {files:,} prepared files", trial, f"{copying} to copy them: {ratio(trial, copying, 2)}")


def _large_repository(root: Path, rng: random.Random, files: int = 5000, cases: int = 5) -> None:
    """The agent and the test do nothing, so all of the time is the bench's."""
    for number, commit in enumerate(inputs.repository(root, rng, files, cases)):
        case = {"id": f"case-{number}", "task": "Wait.", "commit": commit}
        checks = [{"kind": "command", "run": "true"}]
        inputs.write(root / f"benchmarks/speed/case-{number}/case.json", case | {"assertions": checks})
    first = _run(root, "--agent-cmd", "true", "--case", "case-0")
    one, every, repeated = in_turns(first, _run(root, "--agent-cmd", "true"), partial(first, cases))
    row(f"A repository of {files:,} files, the whole command for one case", one, "")
    row("Each further case", _each(every, one, cases - 1), "")
    row("Each further trial of a case", _each(repeated, one, cases - 1), "")


def _unused_profile(root: Path, rng: random.Random, files: int = 28_000) -> None:
    inputs.suite(root, rng, 1)
    homes = root.parent / "large", root.parent / "small"
    for home in homes:
        inputs.dsh_home(home, rng, 5)
    inputs.plugin(homes[0] / "profiles/other", rng, files)
    runs = [_run(root, "--target", "scripted", "--home", str(home), "--profile", "sdk") for home in homes]
    large, small = in_turns(*runs)
    row(f"A run beside an unused profile of {files:,} files", large, f"{small} without")


def _large_agent(root: Path, rng: random.Random, files: int = 5000) -> None:
    """A folder is copied once. An installed program runs where it lies, so each trial checks that it is unchanged."""
    inputs.suite(root, rng, 1)
    trials = 10 * _MORE_TRIALS  # They are short, beside the reading of the snapshot.
    without = f"{_each_trial(_run(root, '--target', 'shell'), trials)} with one file"
    package = root / "node_modules/agent"
    inputs.node_packages(package / "lib", rng, files)
    inputs.write(package / "package.json", {"name": "agent", "version": "1.0.0"})
    inputs.write(package / "run.sh", inputs.AGENT).chmod(0o755)
    (program := root / "node_modules/.bin/agent").parent.mkdir()
    program.symlink_to("../agent/run.sh")
    installed = _each_trial(_run(root, "--agent-cmd", "node_modules/.bin/agent"), trials)
    row(f"Each trial of an installed agent of {files:,} files", installed, without)
    package.rename(root / "agent")
    inputs.write(root / "bench.yaml", {"targets": {"shell": {"command": "agent/run.sh", "readable": ["agent"]}}})
    copied = _each_trial(_run(root, "--target", "shell"), trials)
    row(f"Each trial of an agent in a folder of {files:,} files", copied, without)


def _large_plugin(root: Path, rng: random.Random, files: int = 5000) -> None:
    inputs.suite(root, rng, 1)
    run = _run(root, "--target", "scripted", "--plugin", "plugin")
    inputs.plugin(root / "plugin", rng, 0)
    without = _each_trial(run, 4)
    inputs.plugin(root / "plugin", rng, files)
    row(f"Each trial with a plugin of {files:,} files", _each_trial(run, 4), f"{without} with two")


def _run(root: Path, *words: str, path: Path | None = None) -> Run:
    """Call the result with a number of trials."""
    env = {"PATH": f"{path}{os.pathsep}{os.defpath}"} if path else None
    return lambda repeat=1: timed([BENCH, "run", "speed", *words, "--repeat", repeat], root, env)


def _each_trial(run: Run, count: int) -> Cost:
    one, many = in_turns(run, partial(run, 1 + count))
    return _each(many, one, count)


def _each(many: Cost, one: Cost, further: int) -> Cost:
    return Cost((many.seconds - one.seconds) / further, (many.cpu_seconds - one.cpu_seconds) / further, many.megabytes)
