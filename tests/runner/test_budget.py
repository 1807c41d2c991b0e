"""`--budget`."""

import pytest
from support import Refused


@pytest.mark.slow
def test_a_budget_stops_a_run_and_needs_a_price(place, model):
    for name in "ab":
        place.case(name)
    card = place.run(budget_usd=1e-9).card
    assert (card.complete, card.summary.trials, len(model.requests)) == (False, 1, 1)
    with pytest.raises(Refused, match="no price is known"):
        place.run("true", budget_usd=1)
