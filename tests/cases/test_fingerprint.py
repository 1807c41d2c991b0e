"""Which edits make a case another case."""

import pytest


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
    for given in ({}, keys):
        place.case(**given)
        place.run("touch done.txt")
    assert place.compare().cases[0].change == change
