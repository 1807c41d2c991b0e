"""The choice between stock DSH and the user's own agent."""

import os
import pty
import subprocess

import pytest
import yaml
from plugins import everyday_home
from support import BENCH, NOTHING

from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.own_agent import OwnAgent
from dsh_bench.workflows.own_agent import save_choice, unchosen_agent

OWN = {"home": "~/.dsh", "profile": "web"}


def test_without_a_terminal_the_run_says_what_it_left_out(place, model):
    everyday_home(place)
    place.case(assertions=[NOTHING])
    said = place.bench("run", "demo").stderr
    assert (
        "stock DSH, without your own instructions: ~/.dsh/AGENTS.md; skills: deploy, review; plugins: word-count"
        in said
    )
    assert "--home ~/.dsh --profile web" in said and "default (stock DSH)" in said
    assert not (place.root / "bench.yaml").exists()
    place.write("bench.yaml", {"targets": {"default": {}}})
    assert unchosen_agent(place.project, RunRequest()) is None


def run_in_a_terminal(suite, typed=""):
    """The exit code, and whether the question was put."""
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    with subprocess.Popen([*BENCH, "run", suite], stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL) as bench:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):  # The terminal has closed.
            while True:
                shown += os.read(ours, 65_536)
    os.close(ours)
    return bench.returncode, b"Test your own agent" in shown


def saved_targets(place):
    return yaml.safe_load((place.root / "bench.yaml").read_text())["targets"]


def test_a_yes_in_a_terminal_is_saved_and_runs_the_own_agent(place, model, bench_process):
    everyday_home(place)
    place.case(assertions=[NOTHING])
    assert run_in_a_terminal("demo", "y\n") == (0, True)
    assert "word_count" in place.project.store.find("latest").card.setup.tools
    assert saved_targets(place) == {"default": OWN}


def test_a_terminal_asks_once(place, bench_process):
    """The question comes before the suite is looked for, so no agent needs to start."""
    everyday_home(place)
    assert run_in_a_terminal("missing", "n\n") == (2, True)
    assert saved_targets(place) == {"default": {}}
    assert run_in_a_terminal("missing", "y\n") == (2, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# mine\nlanguage: en",
        "targets:\n",
        "targets:\r\n    low: {effort: low}  # mine\r\n    # more\r\nlanguage: en\r\n",
        "\ufefftargets:\n  low:\n    effort: low",
        "targets: {low: {effort: low}}",
        '{"language": "en"}',
    ],
)
def test_the_answer_is_added_to_the_settings_as_they_were_saved(place, text):
    file = place.write("bench.yaml", text)
    project = save_choice(place.project, OwnAgent.read(everyday_home(place), place.home / ".agents"))
    assert project.settings.targets["default"].profile == "web"
    after = iter(file.read_bytes().decode())
    assert all(character in after for character in text)
