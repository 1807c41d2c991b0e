"""The first row of `simulate_why.py`, through the `bench` command: pin, edit eight rules, run, and ask why.

The agent is a shell script. It passes 95 times in 100, and 10 times once one of the rules has been edited.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

_RULES = 8
_CASE = "id: one\ntitle: A case\ntask: Create done.txt.\nassertions:\n  - {kind: file-exists, path: done.txt}\n"
_AGENT = """#!/bin/sh
if grep -q 'Law {culprit}' "$(dirname "$0")/rules.md"; then limit=6554; else limit=62259; fi
if [ $(od -An -N2 -tu2 /dev/urandom) -lt $limit ]; then touch done.txt; fi
"""


def search(bench: str, project: Path, culprit: int) -> tuple[str, int]:
    """Whether it named the edit that does the harm, and the trials that it spent."""

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([bench, *arguments], cwd=project, check=False, capture_output=True, text=True)

    def write(path: str, text: str) -> None:
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)

    write("benchmarks/mine/one/case.yaml", _CASE)
    write("bench.yaml", "targets:\n  default: {command: agent/run.sh, readable: [agent]}\n")
    write("agent/run.sh", _AGENT.format(culprit=culprit))
    (project / "agent/run.sh").chmod(0o755)
    write("agent/rules.md", "".join(f"Rule {number}.\n\n" for number in range(_RULES)))
    run("run", "mine", "--repeat", "5")
    run("baseline", "mine")
    write("agent/rules.md", "".join(f"Law {number}.\n\n" for number in range(_RULES)))
    while run("run", "mine").returncode == 0:  # Nobody asks why until the case has failed.
        pass
    found = json.loads(run("why", "mine", "one", "--json").stdout)
    added = [line for cause in found["causes"] for line in cause["diff"].splitlines() if line.startswith("+Law")]
    return "exact" if added == [f"+Law {culprit}."] else "wrong" if added else "nothing", found["trials"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="bench", help="the command to run")
    parser.add_argument("--searches", type=int, default=100)
    given = parser.parse_args()
    results = []
    for number in range(given.searches):
        with TemporaryDirectory() as folder:
            results.append(search(given.bench, Path(folder), number % _RULES))
    mean = sum(trials for _result, trials in results) / given.searches
    print(f"{dict(Counter(result for result, _trials in results))}, {mean:.1f} trials")


if __name__ == "__main__":
    main()
