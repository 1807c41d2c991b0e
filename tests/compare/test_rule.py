"""The rule's findings and its choice of trials, directly and in simulation."""

import importlib

import pytest
from support import REPOSITORY

from dsh_bench.compare.likelihood import TrialCounts
from dsh_bench.compare.rule import BASELINE, CANDIDATE, Decision, DecisionContext
from dsh_bench.compare.simulation import strength

SOLID, HARD = TrialCounts(5, 0, 0, 0, 1, 0), TrialCounts(0, 5, 0, 0, 0, 1)
SUITE = [SOLID] * 10 + [HARD] * 10


def test_a_case_that_failed_is_rerun_first_and_the_baseline_before_any_blame():
    assert Decision([*SUITE, TrialCounts(5, 0, 0, 0, 0, 1)]).next_trial() == (20, CANDIDATE)
    unchecked = Decision([*SUITE, TrialCounts(5, 0, 0, 0, 0, 6)])
    assert (unchecked.finding, unchecked.next_trial()) == ("open", (20, BASELINE))
    assert Decision([*SUITE, TrialCounts(5, 0, 2, 0, 0, 6)]).broken == [False] * 20 + [True]
    assert Decision([*SUITE, TrialCounts(5, 0, 0, 3, 0, 6)]).finding == "baseline-worse"


@pytest.mark.parametrize(("recorded", "finding"), [((5, 0), "worse"), ((1, 0), "open")])
def test_without_the_baseline_its_record_decides_if_it_is_long_enough(recorded, finding):
    question = DecisionContext(unavailable=[(case, BASELINE) for case in range(21)])
    decision = Decision([*SUITE, TrialCounts(*recorded, 0, 0, 0, 12)], question)
    assert (decision.finding, decision.baseline_checked) == (finding, False)
    assert decision.next_trial() is None or decision.next_trial()[0] != 20


def test_second_looks_are_spread_over_the_cases_that_pass_and_over_the_jobs():
    decision, pending = Decision(SUITE[4:]), {}
    for _job in range(6):
        pending[decision.next_trial(pending)] = 1
    assert sorted(pending) == [(case, CANDIDATE) for case in range(6)]
    assert Decision([SOLID._replace(candidate_passes=2)] * 10 + [HARD] * 10).finding == "same"


@pytest.mark.parametrize(
    "tally",
    [TrialCounts(4000, 0, 0, 0, 0, 4000), TrialCounts(0, 4000, 0, 0, 4000, 0), TrialCounts(900, 900, 0, 0, 900, 900)],
)
@pytest.mark.filterwarnings("error")
def test_any_amount_of_evidence_stays_within_floating_point(tally):
    finding = {0: "worse", 4000: "better", 900: "same"}[tally.candidate_passes]
    assert Decision([tally] * 1000, DecisionContext(thorough=False)).finding == finding


def test_a_pin_guards_the_cases_that_pass_and_a_gate_finds_a_broad_drop(simulation):
    found = strength({"hard": TrialCounts(0, 5)} | {name: TrialCounts(5, 0) for name in "abc"})
    assert (found.unguarded, found.fewest_trials, found.undecided_share < 0.1) == (["hard"], 5, True)
    assert found.drop_found and 4 < found.trials < found.trials_to_find


@pytest.fixture
def simulate(monkeypatch, simulation):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    return importlib.import_module("simulate")


def test_on_real_agents_flakiness_it_stays_near_its_published_figures(simulate):
    """Each bound is about three standard errors of this few gates from the figure in docs/verdict.md."""
    unchanged, broken, broad, provider = (
        simulate.figures(simulate.Row(world), gates=100, seed=5)
        for world in ("unchanged", "one case to 0.1", "all times 0.8", "provider got worse")
    )
    assert unchanged["regressed"] + unchanged["improved"] <= 0.04
    assert (unchanged["inconclusive"] <= 0.03, unchanged["trials"] <= 52) == (True, True)
    assert (broken["regressed"] >= 0.87, broad["regressed"] >= 0.77) == (True, True)
    assert provider["regressed"] <= 0.13


def test_a_rise_in_cost_is_caught_and_noise_is_not(simulate):
    assert (simulate.cost_alarms(0.6, 100, seed=5) >= 0.9, simulate.cost_alarms(0, 100, seed=5) <= 0.01) == (True, True)
    assert simulate.cost_alarms(0, 50, seed=5, provider=0.6) <= 0.15


@pytest.mark.parametrize(("world", "cases"), [("every case at 0.5", 30), ("unchanged", 300)])
def test_a_thin_pin_alone_raises_no_false_alarms(simulate, world, cases):
    """One trial of each case says little about the suite's shape, and a wrong shape can look like a drop."""
    found = simulate.figures(simulate.Row(world, cases, pin=1, reruns_baseline=False), gates=30, seed=5)
    assert found["regressed"] + found["improved"] <= 0.07
