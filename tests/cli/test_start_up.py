"""What the command line loads before it answers."""

import os

import pytest
from support import NOTHING

pytestmark = pytest.mark.usefixtures("bench_process")


def packages_loaded(place, *arguments):
    done = place.process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["run"], ["pack", "lint"]], ids=" ".join)
def test_help_loads_nothing_heavy(place, command):
    loaded = packages_loaded(place, *command, "--help")
    assert "typer" in loaded
    assert not loaded & {"textual", "deepseek_harness", "rich", "yaml", "psutil"}
    assert command or "pydantic" not in loaded  # Typer loads it for a command's options.


def test_a_run_of_a_command_loads_no_library_that_it_does_not_use(place):
    place.case(assertions=[NOTHING])
    loaded = packages_loaded(place, "run", "--agent-cmd", "true")
    assert "pydantic" in loaded
    assert not loaded & {"textual", "numpy", "openai", "distributed", "mcp", "deepseek_harness", "jinja2"}
