"""The sequential test that settles a case from reruns made in pairs.

The evidence is an e-value for two Bernoulli streams (Turner, Ly and Grünwald, "Generic E-variables for exact
sequential k-sample tests"). If both sides pass equally often, the chance that it ever reaches 1/a is at most a,
however long one looks. The trials that made a case a suspect are not reused, since they were picked for flipping.
"""

from collections.abc import Sequence
from math import prod
from typing import Literal

from dsh_bench.compare.model import Counts
from dsh_bench.compare.statistics import ALPHA

Pair = tuple[bool, bool]
"""Whether the baseline passed, and whether the candidate did."""
Ruling = Literal["regressed", "flaky", "baseline-fails"]

MOST_PAIRS = 20
"""For one case in one confirmation."""

# The drops that are looked for: a weight, the baseline's pass rate and the candidate's.
_DROPS = ((0.6, 0.97, 0.08), (0.3, 0.97, 0.45), (0.1, 0.6, 0.03))
_CLEAR_AT = 0.1
_ENOUGH_PAIRS = 6


def e_value(pairs: Sequence[Pair]) -> float:
    def chance(passed: bool, rate: float) -> float:
        return rate if passed else 1 - rate

    def ratio(pair: Pair, before: float, after: float) -> float:
        same = (before + after) / 2
        return chance(pair[0], before) * chance(pair[1], after) / (chance(pair[0], same) * chance(pair[1], same))

    return sum(weight * prod(ratio(pair, before, after) for pair in pairs) for weight, before, after in _DROPS)


def rule(pairs: Sequence[Pair], suspects: int, earlier: Counts) -> Ruling | None:
    """None asks for another pair. `earlier` counts the case's trials in older runs of the baseline's setup."""
    before, after = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    evidence = e_value(pairs)
    if evidence >= suspects / ALPHA:
        return "regressed"
    if len(pairs) >= 2 and before <= after and earlier.measured >= 2 and earlier.rate < 0.5:
        return "flaky"  # The baseline was known to fail it, and its pass was luck.
    # Pairs in which both fail lower the evidence too, but only the candidate's own passes can speak for it.
    kept_up = len(pairs) >= _ENOUGH_PAIRS and after >= before
    if after and 2 * after >= before and (evidence <= _CLEAR_AT or kept_up):
        return "flaky"
    if len(pairs) >= _ENOUGH_PAIRS and not (before or after):
        return "baseline-fails"
    return None
