"""What the command line loads before it answers."""

import subprocess
import sys


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dsh_bench", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"textual", "pydantic", "deepseek_harness", "rich", "yaml"}
