"""Assertions that a judge decides."""

import json

import pytest
from support import RUBRIC, Refused

from dsh_bench.agents.scripted.wire import Reply


def test_a_bad_judge_key_stops_a_run_that_depends_on_it(place, judge):
    judge.replies = [Reply("bad key", status=401)]
    for name in ("a", "b"):
        place.case(name, [RUBRIC])
    assert [case.outcome for case in place.run("echo hi").card.cases] == ["error", "not-run"]


@pytest.mark.parametrize(
    ("assertion", "reply", "outcome"),
    [
        (RUBRIC, {"pass": True, "score": 0.6}, "pass"),
        (RUBRIC | {"threshold": 0.8}, {"pass": True, "score": 0.6}, "fail"),
        (RUBRIC, {"pass": False, "score": 1}, "fail"),
        (RUBRIC, {"pass": "false", "score": 1}, "error"),
        ({"kind": "factuality", "value": "Paris"}, {"category": "B"}, "pass"),
        ({"kind": "factuality", "value": "Paris"}, {"category": "D"}, "fail"),
        ({"kind": "factuality", "value": "Paris"}, {"category": "AB"}, "error"),
    ],
)
def test_judged_assertions_decide(place, judge, assertion, reply, outcome):
    judge.replies = [Reply(json.dumps(reply))]
    place.case(assertions=[assertion])
    assert place.trial("echo hello").outcome == outcome


def test_a_judged_assertion_without_a_judge_is_refused_before_any_model_call(place, model):
    place.case(assertions=[RUBRIC])
    with pytest.raises(Refused, match="JUDGE_BASE_URL"):
        place.run()
    assert not model.requests
