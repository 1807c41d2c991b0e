"""Which edits make a case another case."""

import pytest

import dsh_bench


@pytest.mark.parametrize(
    ("keys", "change"),
    [
        ({"title": "Another", "llmReview": {"criteria": "x"}, "files": {"solution/a": "x"}}, "unchanged"),
        ({"task": "Other."}, "edited"),
        ({"timeoutSeconds": 9}, "edited"),
        ({"setup": "true"}, "edited"),
        ({"allowedPaths": ["*"]}, "edited"),
        *(({"files": {f"{folder}/a": "x"}}, "edited") for folder in ("fixture", "hidden", "expect")),
    ],
)
def test_what_a_fingerprint_covers(place, keys, change):
    fingerprints = set()
    for given in ({}, keys):
        place.case(**given)
        fingerprints.add(dsh_bench.load_suite("demo").cases[0].fingerprint)
    assert len(fingerprints) == {"unchanged": 1, "edited": 2}[change]


def test_a_comparison_goes_by_the_fingerprint(place):
    for text in ("One.", "Other."):
        place.case("a", title=text)
        place.case("b", task=text)
        place.run("touch done.txt")
    assert {case.id: case.change for case in place.compare().cases} == {"a": "unchanged", "b": "edited"}
