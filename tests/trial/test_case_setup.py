"""A case's `setup` command."""

from support import file_check


def test_a_setup_that_fails_is_an_error(place):
    place.case(assertions=[file_check("absent")], setup="exit 4")
    assert place.trial("true").outcome == "error"


def test_setup_output_is_not_the_agents_change_and_its_failure_is_an_error(place):
    place.case("a", setup="echo built > out.bin", allowedPaths=["done.txt"])
    place.case("b", setup="echo broken >&2; exit 2")
    run = place.run("cp out.bin done.txt")
    assert [case.outcome for case in run.card.cases] == ["pass", "error"]
    assert [file.path for file in run.artifacts("a", 1).files] == ["done.txt"]
    assert "broken" in run.card.cases[1].trials[0].reason
