"""Shards, and `bench merge`."""

import shutil

import pytest
from support import Refused


@pytest.fixture
def parts(place):
    """Three parts of five cases, each run in a clone of its own."""
    for name in "abcde":
        place.case(name)
    place.agent("touch done.txt")
    cards = []
    for index in (1, 2, 3):
        clone = shutil.copytree(place.root, place.base / f"machine {index}")
        done = place.bench("run", "demo", "--agent-cmd", "./agent.sh", "--shard", f"{index}/3", cwd=clone)
        assert done.returncode == 0, done.stderr
        cards += map(str, clone.glob(".agent-bench/runs/*/demo.json"))
    return cards


def test_shards_merge_into_a_whole_run_and_a_missing_one_leaves_it_incomplete(place, parts):
    whole = place.json("merge", *parts)
    assert ([case["id"] for case in whole["cases"]], whole["complete"], whole["filtered"]) == (
        list("abcde"),
        True,
        False,
    )
    assert "+++ b/done.txt" in place.bench("show", "latest", "e").stdout
    lacking = place.json("merge", parts[0], parts[2], exit_code=3)
    assert [case["id"] for case in lacking["cases"] if case["outcome"] == "not-run"] == ["b", "e"]
    assert lacking["stopReason"].endswith("2/3")


def test_parts_that_do_not_belong_together_are_refused(place, parts):
    other_agent = place.run("touch done.txt other", shard="2/3")
    place.case("a", task="Edited.")
    other_case = place.run("touch done.txt", shard="2/3")
    strangers = {
        "agent.sh": other_agent.files.scorecard,
        "other cases": other_case.files.scorecard,
        "twice": parts[0],
    }
    for cause, stranger in strangers.items():
        with pytest.raises(Refused, match=cause):
            place.json("merge", parts[0], stranger)
