"""The command that a hint gives stays on the agent that the user was testing."""

import shlex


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
