"""Reading what a process prints."""

import json
import re
import subprocess
import sys

import pytest

from dsh_bench import limits

MB = limits.MB


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_400_mb_of_output_leaves_the_bench_under_200_mb(place, bench_process):
    place.case()
    measured = """
import atexit, dsh_bench.cli, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
dsh_bench.cli.main()"""
    agent = place.agent("echo first; yes some words | head -c 400000000; echo last; touch done.txt")
    words = [sys.executable, "-c", measured, "run", "--json", "--agent-cmd", agent]
    answer = json.loads(subprocess.check_output(words))["cases"][0]["trials"][0]["answer"]
    assert int(re.search(r"VmHWM:\s+(\d+)", (place.root / "status").read_text())[1]) * 1024 < 200 * MB
    assert re.fullmatch(r"first.*\[… 39999\d{4} characters cut …\].*last", answer, re.S)
