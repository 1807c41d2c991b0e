"""`bench baseline`: what it pools, and what it says of the pin."""

import shutil

import pytest
from support import Refused


def pinned_counts(place):
    return str(place.compare().cases[0].baseline)


def test_an_unlucky_pinned_run_is_pooled_with_its_history_and_still_guards(place, agents):
    agents.plan("PPPPPPPPPFP", "F")
    for repeat in (4, 5, 1):
        place.run(target="old", repeat=repeat)
    pinned = place.json("baseline", "demo")
    assert (pinned["runs"], pinned["trials"], pinned["strength"]["unguarded"]) == (3, 10, [])
    place.run(target="new")
    assert pinned_counts(place) == "9/10"  # The stored runs are not counted again.
    shutil.rmtree(place.root / ".agent-bench")
    assert place.json("run", "demo", "--target", "new", "--gate", exit_code=1)["comparison"]["cases"][0]["confirmed"]


def test_pinning_again_in_a_fresh_clone_adds_to_the_pin(place, agents):
    agents.plan("P", "P")
    place.run(target="old", repeat=2)
    assert place.json("baseline", "demo")["strengthenWith"] == "bench run demo --target old --repeat 3"
    shutil.rmtree(place.root / ".agent-bench")
    place.run(target="old", repeat=3)
    for _again in range(2):
        pinned = place.json("baseline", "demo")
        assert (pinned["trials"], pinned["strengthenWith"]) == (5, None)


def test_merged_and_regraded_runs_count_their_trials_once(place, agents):
    agents.plan("P", "P")
    place.case("two")
    parts = [place.run(target="old", shard=f"{index}/2").card.run_id for index in (1, 2)]
    place.runs("merge", *parts)
    place.runs("regrade", "latest")
    assert place.json("baseline", "demo")["trials"] == 2
    place.run(target="old")
    assert place.json("baseline", "demo")["trials"] == 4


def test_it_names_what_it_cannot_guard_and_refuses_a_pin_that_guards_nothing(place):
    for name in ("solid", "hard"):
        place.case(name)
    place.run("true")
    with pytest.raises(Refused, match="no case passes often enough"):
        place.json("baseline", "demo")
    assert not (place.root / "benchmarks/demo.baseline.json").exists()
    place.run("test $BENCH_CASE_ID = hard || touch done.txt", repeat=5)
    shown = place.bench("baseline", "demo").stdout
    for words in ("cannot guard these cases, which fail too often: hard", "A gate takes about", "it finds a loss of"):
        assert words in shown
