"""The one test that calls a real model. It costs money, so it runs only when asked: DSH_BENCH_LIVE=1."""

import pytest
from support import REAL_ENVIRONMENT

ASKED = REAL_ENVIRONMENT.get("DSH_BENCH_LIVE") == "1" and REAL_ENVIRONMENT.get("DEEPSEEK_API_KEY")


@pytest.mark.skipif(not ASKED, reason="needs DSH_BENCH_LIVE=1 and DEEPSEEK_API_KEY")
def test_core_is_measured_on_the_live_model(place, runtime, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    for name in REAL_ENVIRONMENT.keys() & {"DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"}:
        monkeypatch.setenv(name, REAL_ENVIRONMENT[name])

    card = place.run(suite="core").card

    # A live model may fail a case. The bench must still measure them all.
    assert [trial.reason for case in card.cases for trial in case.trials if trial.outcome == "error"] == []
    assert card.complete and card.summary.passed and card.summary.usage.total
