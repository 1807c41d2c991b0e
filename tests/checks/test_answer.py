"""Assertions on the answer."""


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
