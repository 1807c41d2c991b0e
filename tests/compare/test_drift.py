"""Changes in the judge's opinion."""

import json

from support import REVIEW, RUBRIC, verdict

from dsh_bench.agents.scripted.wire import Reply


def test_drift_is_listed_apart_and_leaves_the_exit_code_alone(place, judge, monkeypatch):
    place.case(llmReview=REVIEW)
    for reply in (verdict(0.9, "neat"), verdict(0.2, "messy")):
        judge.replies = [reply]
        monkeypatch.setenv("JUDGE_MODEL_NAME", json.loads(reply.text)["reason"])
        place.run("touch done.txt")
    done = place.bench("compare", "demo")
    assert done.returncode == 0
    for part in ("Judge drift", "The judge itself changed", "0.90 approved: neat", "0.20 rejected: messy"):
        assert part in done.stdout
    judge.replies = [Reply("")]
    place.run("touch done.txt")
    assert place.compare().drift == []


def test_worse_only_through_the_judge_is_unclear(place, judge):
    place.case(assertions=[RUBRIC])
    for reply in (verdict(1), verdict(0)):
        judge.replies = [reply]
        place.run("echo hello")
    comparison = place.compare()
    assert (comparison.cases[0].change, comparison.drift[0].kind, comparison.exit_code) == ("unclear", "llm-rubric", 3)
