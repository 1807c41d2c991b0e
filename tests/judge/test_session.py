"""The judge that borrows a DeepSeek target's key."""

import json

import pytest
from support import REVIEW, bash, verdict

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.judge.asking import ROLE


@pytest.mark.slow
def test_a_judge_that_is_a_dsh_session_is_offered_no_tool(place, model):
    def answer(request):
        is_judge = ROLE in json.dumps(request.body.get("system"))
        return Reply('{"score": 1, "reason": "Judged."}' if is_judge else "Done.")

    model.answer = answer
    place.case(llmReview={"criteria": "It is tidy."})
    review = place.trial().review
    agent, judge = model.requests
    assert (review.reason, review.score, judge.tools, bool(agent.tools)) == ("Judged.", 1, {}, True)


@pytest.mark.slow
def test_a_deepseek_target_lends_its_key_but_not_its_model(place, model):
    def answer(request):
        if ROLE in json.dumps(request.body.get("system")):
            return verdict(0.8)
        return Reply("ok") if request.step else bash("touch done.txt")

    model.answer = answer
    place.case(llmReview=REVIEW)
    assert place.trial(flags={"model": "deepseek-v4-pro"}).review.score == 0.8
    asked = model.requests[-1]
    assert (asked.body["model"], asked.key, asked.tools, asked.body["max_tokens"]) == (
        "deepseek-flash",
        model.key,
        {},
        1200,
    )


@pytest.mark.slow
def test_a_borrowed_judge_that_thinks_at_length_gets_room(place, model):
    def answer(request):
        if ROLE not in json.dumps(request.body.get("system")):
            return Reply("Done.")
        return verdict(0.8) if request.body["max_tokens"] > 10_000 else Reply("Let me see", out_of_tokens=True)

    model.answer = answer
    place.case(llmReview=REVIEW)
    assert place.trial().review.score == 0.8
