"""The command that a hint gives stays on the agent that the user was testing."""

import shlex

import pytest


def next_command(done):
    return shlex.split(done.stderr.rpartition("Next: ")[2].partition("   (")[0])


def test_hints_keep_the_target(place):
    place.case("a")
    place.case("b")
    place.write("bench.yaml", {"targets": {"mine": {"command": place.agent("touch done.txt")}}})
    on_mine = ["bench", "run", "demo", "--target", "mine"]
    assert next_command(place.bench(*on_mine[1:], "--case", "a")) == on_mine
    assert next_command(place.bench("history")) == on_mine
    place.bench(*on_mine[1:], "--repeat", 5)
    assert next_command(place.bench("baseline", "demo")) == [*on_mine, "--gate"]


@pytest.mark.parametrize("target", [[], ["--target", "mine"], ["--target", "default"]])
def test_a_hint_keeps_the_target_whose_command_was_replaced(place, target):
    place.case("a")
    place.case("b")
    named = {"command": "false", "env": {"MODE": "good"}}
    place.write("bench.yaml", {"targets": {"mine": named, "default": named}})
    words = ["run", "demo", *target, "--agent-cmd", place.agent("touch done.txt")]
    assert next_command(place.bench(*words, "--case", "a")) == ["bench", *words]


def test_a_failed_gate_leads_to_why_and_back_to_the_gate(place):
    place.case("a")
    command = place.agent('test "$MODE" = bad || touch done.txt')
    place.write("bench.yaml", {"targets": {"default": {"command": command, "env": {"MODE": "good", "NOTE": "a"}}}})
    place.bench("run", "demo", "--repeat", 5)
    place.bench("baseline", "demo")
    place.write("bench.yaml", {"targets": {"default": {"command": command, "env": {"MODE": "bad", "NOTE": "b"}}}})
    assert next_command(place.bench("run", "demo", "--gate")) == ["bench", "why", "demo"]
    assert next_command(place.bench("why", "demo")) == ["bench", "run", "demo", "--gate"]


@pytest.mark.slow
def test_a_plugins_first_run_leads_to_its_pin(place):
    place.case("a", solution={"run": ["touch done.txt"]})
    place.write("plugin/package.json", '{"name": "idle", "version": "1.0.0", "type": "module", "main": "index.js"}')
    place.write("plugin/index.js", "export function apply() {}")
    done = place.bench("run", "demo", "--target", "scripted", "--plugin", "plugin")
    assert next_command(done) == ["bench", "baseline", "demo"]
