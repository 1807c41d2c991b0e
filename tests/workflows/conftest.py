"""Most of these tests pin a baseline."""

import pytest


@pytest.fixture(autouse=True)
def few_simulated_gates(monkeypatch):
    """`bench baseline` plays 30 gates for each size of drop, to say what its pin can find."""
    monkeypatch.setattr("dsh_bench.compare.simulation._GATES", 2)
    monkeypatch.setattr("dsh_bench.compare.simulation._FEWEST_GATES", 2)
