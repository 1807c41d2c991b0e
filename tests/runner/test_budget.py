"""`--budget`."""

from dataclasses import replace

import pytest
from support import REVIEW, Refused, verdict


def test_a_budget_stops_a_run_and_needs_a_price(place, model):
    for name in "ab":
        place.case(name)
    card = place.run(budget_usd=1e-9).card
    assert (card.complete, card.summary.trials, len(model.requests)) == (False, 1, 1)
    with pytest.raises(Refused, match="no price is known"):
        place.run("true", budget_usd=1)


def test_a_priced_judge_that_sends_no_usage_stops_a_budget(place, model, judge):
    judge.replies = [replace(verdict(1), has_usage=False)]
    place.write("bench.yaml", {"prices": {"judge": {"cacheHit": 1, "cacheMiss": 1, "output": 1}}})
    for name in "ab":
        place.case(name, llmReview=REVIEW)
    assert "sent no token counts" in place.run(budget=5).card.stop_reason
