"""Exact tests. They use whole numbers, so they hold for any count."""

from functools import lru_cache
from math import comb

ALPHA = 0.05


@lru_cache(maxsize=4096)
def drop_p_value(passed_before: int, before: int, passed_after: int, after: int) -> float:
    """Fisher's exact test, one-sided: the chance that so few of the passes fall on the later side."""
    passes = passed_before + passed_after
    ways = sum(comb(after, k) * comb(before, passes - k) for k in range(passed_after + 1))
    return ways / comb(before + after, passes)


def sign_test_p_value(worse: int, better: int) -> float:
    """The two-sided sign test on the cases that moved."""
    moved = worse + better
    ways = term = 1
    for k in range(min(worse, better)):
        term = term * (moved - k) // (k + 1)
        ways += term
    return min(1.0, 2 * ways / (1 << moved))


def missable_rate(trials: int) -> float:
    """A case that always passed could now pass this often, and one time in twenty still show no failure."""
    return float(ALPHA ** (1 / trials))
