"""Rows of `simulate.py`, through the `bench` command: pin, commit, clone, change the agent, and gate.

The agent is a shell script that passes each case at that case's rate.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from simulate_worlds import TUNED, Rates

_WORLDS = ("unchanged", "one case to 0.1", "all times 0.8")
_CASE = "task: Create done.txt.\nassertions:\n  - {kind: file-exists, path: done.txt}\n"
_GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@localhost")


def write_agent(project: Path, rates: Rates, comment: str) -> None:
    limits = "".join(f"  case-{number}) limit={round(rate * 65536)};;\n" for number, rate in enumerate(rates))
    script = project / "agent.sh"
    script.write_text(
        f"#!/bin/sh\n# {comment}\ncase $BENCH_CASE_ID in\n{limits}esac\n"
        "if [ $(od -An -N2 -tu2 /dev/urandom) -lt $limit ]; then touch done.txt; fi\n"
    )
    script.chmod(0o755)


def gate(bench: str, folder: Path, baseline: Rates, candidate: Rates) -> tuple[str, int]:
    """The verdict, and the trials that the gate spent."""
    origin, clone = folder / "origin", folder / "clone"

    def run(*command: str, cwd: Path = origin, check: bool = True) -> str:
        return subprocess.run(command, cwd=cwd, check=check, capture_output=True, text=True).stdout

    for number in range(len(baseline)):
        case = origin / f"benchmarks/mine/case-{number}/case.yaml"
        case.parent.mkdir(parents=True)
        case.write_text(f"id: case-{number}\ntitle: A case\n{_CASE}")
    (origin / "bench.yaml").write_text("targets:\n  agent: {command: ./agent.sh}\n")
    write_agent(origin, baseline, "As pinned.")
    run(*_GIT, "init")
    run(*_GIT, "add", ".")
    run(bench, "run", "mine", "--target", "agent", "--repeat", "5", check=False)
    run(bench, "baseline", "mine")
    run(*_GIT, "add", ".")
    run(*_GIT, "commit", "-m", "Pin")
    run(*_GIT, "clone", str(origin), str(clone))
    write_agent(clone, candidate, "Edited since.")
    printed = run(bench, "run", "mine", "--target", "agent", "--gate", "--json", cwd=clone, check=False)
    comparison = json.loads(printed)["comparison"]
    reruns = (case.get(side) for case in comparison["cases"] for side in ("baselineReruns", "candidateReruns"))
    return comparison["verdict"], len(candidate) + sum(counts["measured"] for counts in reruns if counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="bench", help="the command to run")
    parser.add_argument("--gates", type=int, default=40, help="for each world")
    given = parser.parse_args()
    for world in _WORLDS:
        verdicts: Counter[str] = Counter()
        spent = 0
        for number in range(given.gates):
            _pinned, baseline, candidate = TUNED[world](np.random.default_rng(number), 30)
            with TemporaryDirectory() as folder:
                verdict, trials = gate(given.bench, Path(folder), baseline, candidate)
            verdicts[verdict] += 1
            spent += trials
        print(f"{world}: {dict(verdicts)}, {spent / given.gates:.1f} trials", flush=True)


if __name__ == "__main__":
    main()
