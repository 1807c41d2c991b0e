"""One command that runs two targets."""


def test_two_targets_are_interleaved_and_compared(place, agents):
    place.case("two")
    agents.plan("P", "F")
    document = place.json("run", "demo", "--target", "old", "--target", "new", exit_code=3)
    assert agents.calls == ["old", "new", "new", "old"]
    assert [card["setup"]["target"] for card in document["runs"]] == ["old", "new"]
    assert [case["change"] for case in document["comparisons"][0]["cases"]] == ["regressed"] * 2
    more = place.json("run", "demo", "--target", "old", "--target", "new", "--repeat", 2, exit_code=1)["comparisons"][0]
    assert (more["cases"][0]["baseline"], more["baselineUnchecked"]) == ({"passed": 3, "measured": 3}, False)


def test_a_bad_second_target_is_refused_before_the_first_spends(place, model):
    place.case()
    place.write("bench.yaml", {"targets": {"good": {}, "bad": {"effort": "enormous"}}})
    assert place.bench("run", "demo", "--target", "good", "--target", "bad").returncode == 2
    assert not model.requests
