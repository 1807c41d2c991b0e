"""Which faults are retried, and which stop a run."""

import pytest
from support import inject_faults, set_retry_pauses


def test_a_transient_fault_is_retried_in_a_fresh_sandbox(place, monkeypatch):
    place.case(allowedPaths=["done.txt"])
    set_retry_pauses(monkeypatch, 0.001, 0.001)
    inject_faults(monkeypatch, ("429", "transient"), ("503", "transient"))
    trial = place.trial("true")
    assert (trial.outcome, [retry.reason for retry in trial.retries]) == ("pass", ["429", "503"])


@pytest.mark.parametrize(("scope", "attempts", "errors"), [("transient", 9, 3), ("run", 1, 1), ("trial", 5, 5)])
def test_faults_that_go_on_stop_the_run(place, monkeypatch, scope, attempts, errors):
    for name in "abcde":
        place.case(name)
    set_retry_pauses(monkeypatch, 0.001, 0.001)
    faults = inject_faults(monkeypatch, *[("down", scope)] * 20)
    card = place.run("true").card
    assert (20 - len(faults), card.summary.errored, card.exit_code) == (attempts, errors, 3)
