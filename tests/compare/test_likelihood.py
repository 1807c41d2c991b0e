"""The rule's arithmetic, against plain loops over SciPy's distributions."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from dsh_bench.compare import rule
from dsh_bench.compare.likelihood import RATES, SHAPES, SIZES, Factors, TrialCounts

TALLIES = [
    TrialCounts(5, 0, 1, 0, 0, 2),
    TrialCounts(5, 0, 0, 0, 1, 0),
    TrialCounts(2, 3, 0, 1, 1, 1),
    TrialCounts(5, 0, 0, 0, 1, 0),
]
EDGES = [0, *(RATES[1:] + RATES[:-1]) / 2, 1]
MASSES = [np.diff(stats.beta.cdf(EDGES, a, b)) for _weight, a, b in SHAPES]


@cache
def case_likelihood(tally, shape, story, size):
    lower, higher = RATES * size, 1 - (1 - RATES) * size
    baseline, candidate = {"same": (RATES, RATES), 0: (RATES, lower), 1: (lower, lower), 2: (RATES, higher)}[story]
    chances = MASSES[shape]
    for (passes, failures), rate in zip((tally[:2], tally[2:4], tally[4:]), (RATES, baseline, candidate), strict=True):
        chances = chances * stats.binom.pmf(passes, passes + failures, rate)
    return chances.sum()


def factor(tallies, story, sizes):
    """`sizes` has each case's, or None where nothing happened to it."""

    def likelihood(sizes):
        return sum(
            weight
            * math.prod(
                case_likelihood(tally, shape, "same" if size is None else story, size or 1)
                for tally, size in zip(tallies, sizes, strict=True)
            )
            for shape, (weight, _a, _b) in enumerate(SHAPES)
        )

    return likelihood(sizes) / likelihood([None] * len(tallies))


@pytest.mark.parametrize("story", range(3))
def test_the_bayes_factors(story):
    factors = Factors(TALLIES)
    for index, size in enumerate(SIZES):
        assert factors.all_cases[story, index] == pytest.approx(factor(TALLIES, story, [size] * 4), rel=0.01)
        expected = factor(TALLIES, story, [None, None, size, None])
        assert factors.one_case[factors.row_of[2], story, index] == pytest.approx(expected, rel=0.01)


def test_the_odds_of_a_drop_sum_over_every_way_that_it_could_happen():
    tallies = TALLIES[:3]
    weights = np.array([((tally[0] + 0.25) / (tally[0] + tally[1] + 0.5)) ** 2 for tally in tallies])
    sizes = {size: weight for size, weight in zip(SIZES, rule.CASE_SIZES, strict=True) if weight}
    one = some = 0
    for hits in itertools.product([None, *sizes], repeat=3):
        found, shares = factor(tallies, 0, hits), rule.SOME_SHARE * weights / weights.max()
        some += found * math.prod(
            share * sizes[hit] if hit else 1 - share for hit, share in zip(hits, shares, strict=True)
        )
        if hits.count(None) == 2:
            one += (
                found
                * sum(weight * sizes.get(hit, 0) for hit, weight in zip(hits, weights, strict=True))
                / weights.sum()
            )
    whole = sum(weight * factor(tallies, 0, [size] * 3) for size, weight in zip(SIZES, rule.SUITE_SIZES, strict=True))
    expected = rule.ONE * one + rule.SOME * some + rule.ALL * whole
    assert rule.Decision(tallies).fell.odds == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("side", [rule.BASELINE, rule.CANDIDATE])
def test_if_nothing_changed_another_trial_is_expected_to_leave_the_odds_as_they_are(side):
    """This is why looking again and again does not raise the chance of a false alarm."""
    now = rule.Decision(TALLIES)
    passing = now.factors.rates_if_same[0, side]
    odds = []
    for field in TrialCounts._fields[2 + 2 * side :][:2]:
        after = TALLIES[0]._replace(**{field: getattr(TALLIES[0], field) + 1})
        odds.append(rule.Decision([after, *TALLIES[1:]]).fell.odds)
    assert passing * odds[0] + (1 - passing) * odds[1] == pytest.approx(now.fell.odds, rel=0.01)
