"""The command that a hint gives stays on the agent that the user was testing."""

import shlex

import pytest
from support import scorecard

from dsh_bench.cli import hints
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run
from dsh_bench.workflows.run import RunResult


def next_command(done):
    return shlex.split(done.stderr.rpartition("Next: ")[2].partition("   (")[0])


@pytest.mark.parametrize("target", [[], ["--target", "mine"], ["--target", "default"]])
def test_a_hint_keeps_the_target_whose_command_was_replaced(place, target):
    place.case("a")
    place.case("b")
    named = {"command": "false", "env": {"MODE": "good"}}
    place.write("bench.yaml", {"targets": {"mine": named, "default": named}})
    words = ["run", "demo", *target, "--agent-cmd", place.agent("touch done.txt")]
    assert next_command(place.bench(*words, "--case", "a")) == ["bench", *words]


def test_hints_lead_from_a_run_to_a_gate_to_why_and_back_on_the_same_target(place):

    def configure(**env):
        command = place.agent('test "$MODE" = bad || touch done.txt')
        place.write("bench.yaml", {"targets": {"mine": {"command": command, "env": env}}})

    place.case("a")
    configure(MODE="good", NOTE="a")
    on_mine = ["bench", "run", "demo", "--target", "mine"]
    place.bench(*on_mine[1:], "--repeat", 5)
    assert next_command(place.bench("history")) == on_mine
    assert next_command(place.bench("baseline", "demo")) == [*on_mine, "--gate"]
    configure(MODE="bad", NOTE="b")
    assert next_command(place.bench(*on_mine[1:], "--gate")) == ["bench", "why", "demo"]
    assert next_command(place.bench("why", "demo")) == [*on_mine, "--gate"]


@pytest.mark.parametrize(
    ("setup", "filtered", "expected"),
    [
        (Setup(target="mine"), True, "bench run demo --target mine"),
        (Setup(target="scripted"), False, "bench run demo --target scripted-sloppy"),
        (Setup(target="scripted", flags={"plugins": ["plugin"]}), False, "bench baseline demo"),
    ],
)
def test_the_hint_after_a_first_run_that_passed(place, setup, filtered, expected):
    card = scorecard(a="P").model_copy(update={"setup": setup, "filtered": filtered})
    command, _purpose = hints.after_run(place.project, RunResult([Run(card, files=None)]), ["demo"])
    assert command == expected
