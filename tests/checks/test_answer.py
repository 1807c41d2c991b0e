"""Assertions on the answer."""

import pytest


def test_answer_assertions(place):
    text = '{"b": [1, 2.0], "a": true, "big": 9007199254740993}'
    value = {"a": True, "big": 9007199254740993, "b": [1.0, 2]}
    expectations = [
        ({"kind": "answer-equals", "value": text}, True),
        ({"kind": "answer-equals", "value": text + " "}, False),
        ({"kind": "answer-contains", "value": "BIG"}, False),
        ({"kind": "answer-contains", "value": ["BIG", "true"], "ignoreCase": True}, True),
        ({"kind": "answer-contains", "value": ["big", "small"], "match": "any", "negate": True}, False),
        ({"kind": "answer-matches", "value": r"\d{16}\}$"}, True),
        ({"kind": "answer-is-json"}, True),
        ({"kind": "answer-json-equals", "value": value}, True),
        ({"kind": "answer-json-equals", "value": value | {"a": 1}}, False),
        ({"kind": "answer-json-equals", "value": value | {"b": [2, 1]}}, False),
        ({"kind": "answer-json-equals", "value": value | {"big": 9007199254740992}}, False),
        ({"kind": "file-json-equals", "path": "out.json", "value": value}, True),
        ({"kind": "file-json-equals", "path": "out.json", "value": None}, False),
    ]
    place.case(assertions=[assertion for assertion, _ in expectations])
    trial = place.trial(f"echo '{text}' | tee out.json")
    assert [result.passed for result in trial.assertions] == [passes for _, passes in expectations]


@pytest.mark.parametrize(
    ("assertion", "outcome"),
    [
        ({"kind": "answer-contains", "value": "middle"}, "error"),
        ({"kind": "answer-contains", "value": "middle", "negate": True}, "error"),
        ({"kind": "answer-contains", "value": "start"}, "pass"),
        ({"kind": "answer-contains", "value": "start", "negate": True}, "fail"),
        ({"kind": "answer-starts-with", "value": "middle"}, "fail"),
    ],
)
def test_an_answer_that_was_cut_decides_only_what_its_ends_show(place, assertion, outcome):
    place.case(assertions=[assertion])
    filler = "yes | head -c 1500000"
    assert place.trial(f"echo start; {filler}; echo middle; {filler}").outcome == outcome


def test_ignoring_case_keeps_different_spellings_apart(place):
    place.case(assertions=[{"kind": "answer-contains", "value": "Maße", "ignoreCase": True}])
    assert place.trial("echo MASSE").outcome == "fail"
