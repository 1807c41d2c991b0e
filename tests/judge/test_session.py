"""The judge that borrows a DeepSeek target's key."""

import json

from support import REVIEW, verdict

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.judge.asking import ROLE


def test_a_deepseek_target_lends_its_key_but_not_its_model_to_a_judge_with_no_tool_and_room_to_think(place, model):
    def answer(request):
        if ROLE not in json.dumps(request.body.get("system")):
            return Reply("Done.")
        thinking = Reply("Let me see", out_of_tokens=True)
        return verdict(0.8, "Judged.") if request.body["max_tokens"] > 10_000 else thinking

    model.answer = answer
    place.case(llmReview=REVIEW)

    review = place.trial(flags={"model": "deepseek-v4-pro"}).review

    agent, *judges = model.requests
    assert (review.score, review.reason, bool(agent.tools)) == (0.8, "Judged.", True)
    assert [(judge.body["model"], judge.key, judge.tools, judge.body["max_tokens"]) for judge in judges] == [
        ("deepseek-flash", model.key, {}, 1200),
        ("deepseek-flash", model.key, {}, 16_000),
    ]
