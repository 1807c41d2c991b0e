"""The search for the change that causes a drop meets its goal."""

import runpy

import pytest
from support import REPOSITORY

from dsh_bench.compare.causes import expected_trials

pytestmark = pytest.mark.usefixtures("simulation")


def test_among_eight_changes_it_finds_the_exact_one_in_few_trials():
    counts, trials = runpy.run_path(str(REPOSITORY / "scripts/simulate_why.py"))["simulate"](
        "8 changes, 0.95 to 0.1", 100
    )
    assert (counts["exact"] >= 90, counts["wrong"] <= 3, trials <= 20) == (True, True, True)


def test_the_failures_for_which_the_cases_of_a_broad_drop_were_picked_do_not_mislead_it():
    counts, _trials = runpy.run_path(str(REPOSITORY / "scripts/simulate_why.py"))["simulate"](
        "all of 30 cases, 0.95 to 0.5", 40
    )
    assert (counts["exact"] >= 32, counts["wrong"] <= 1) == (True, True)


def test_trials_side_by_side_spread_over_mixes_and_cost_about_what_is_said():
    counts, trials = runpy.run_path(str(REPOSITORY / "scripts/simulate_why.py"))["simulate"]("8 changes, --jobs 8", 40)
    assert (counts["exact"] >= 36, trials) == (True, pytest.approx(expected_trials(8, jobs=8), abs=3))
