"""The error rates of confirming, in simulation."""

import runpy

from support import REPOSITORY


def test_the_simulated_suite_meets_its_goals():
    rates = runpy.run_path(str(REPOSITORY / "scripts/simulate.py"))["rates"]
    unchanged, broken = (rates(30, drop, 0, comparisons=2000, seed=3) for drop in (None, 0.1))
    assert unchanged["regressed"] <= 0.05
    assert unchanged["inconclusive"] <= 0.10
    assert broken["confirmed"] >= 0.85
    assert max(unchanged["trials"], broken["trials"]) <= 90
