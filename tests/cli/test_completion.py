"""Completion in the shell."""

import os
import subprocess
import sys
from pathlib import Path


def test_completion(place):
    def offered(line):
        env = {"_BENCH_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        program = Path(sys.executable).parent / "bench"
        return subprocess.run([program], env=os.environ | env, capture_output=True, text=True).stdout.split()

    place.case("first")
    run_id = place.run("true").card.run_id
    assert offered("bench run d") == ["demo", "discipline"]
    assert offered("bench run demo --case f") == offered(f"bench show {run_id} f") == ["first"]
    assert offered("bench run demo --target scripted-") == ["scripted-sloppy", "scripted-idle"]
    assert offered("bench compare demo 2") == [run_id]
