"""The intervals, against SciPy."""

import math

import pytest
from scipy import stats

from dsh_bench.compare.intervals import measures, t_quantile
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import Trial


def pool(*costs):
    return Pool.of(Trial(outcome="pass", cost_usd=cost) for cost in costs)


def measure(*pairs):
    (found,) = measures(pairs, timed_alike=True, exact=False)
    return found


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 74, 999])
def test_students_t(freedom):
    assert t_quantile(0.975, freedom) == pytest.approx(stats.t.ppf(0.975, freedom))


def test_repeats_of_one_case_give_the_two_sample_interval():
    before, after = [1, 1.5, 0.7, 2, 1.1], [2, 3.5, 2.4]
    expected = stats.ttest_ind(*([math.log(cost) for cost in costs] for costs in (after, before))).confidence_interval()
    found = measure((pool(*before[:2]) + pool(*before[2:]), pool(*after)))
    assert (found.low, found.high) == pytest.approx(tuple(map(math.expm1, expected)), abs=1e-4)


def test_one_trial_of_several_cases_gives_the_paired_interval():
    before, after = [1, 10, 0.2, 4], [1.9, 11, 0.5, 5]
    expected = stats.ttest_rel(*([math.log(cost) for cost in costs] for costs in (after, before))).confidence_interval()
    found = measure(*((pool(old), pool(new)) for old, new in zip(before, after, strict=True)))
    assert (found.low, found.high, found.moved) == pytest.approx((*map(math.expm1, expected), False), abs=1e-4)


def test_one_trial_on_each_side_shows_nothing_and_a_failure_costs_nothing():
    after = pool(9)
    after.add(Trial(outcome="fail", cost_usd=0.001))
    found = measure((pool(1), after))
    assert (found.change, found.low, found.moved, found.against(0.25)) == (8, None, False, "open")
