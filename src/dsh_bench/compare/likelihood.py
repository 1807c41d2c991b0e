"""Computes how likely a suite's trials are under each explanation of them.

Each case has an unknown pass rate. The rates of one suite come from a common distribution, its shape, which is learnt
from all the cases together: that is how one trial of a case can mean much in a steady suite and little in a flaky one.
An explanation says what happened to the rates. Its Bayes factor is how many times better than "nothing changed" it
predicts the trials.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class TrialCounts(NamedTuple):
    """The trials of one case."""

    recorded_passes: int = 0
    recorded_failures: int = 0
    """The baseline's trials before this comparison."""
    baseline_passes: int = 0
    baseline_failures: int = 0
    """The baseline's reruns, which show how it does now."""
    candidate_passes: int = 0
    candidate_failures: int = 0


RATES = np.array([0.002, 0.01, 0.03, 0.06, *np.arange(10, 91, 5) / 100, 0.94, 0.97, 0.99, 0.998])
"""The pass rates that a case can have."""

# Beta distributions: a weight and two parameters. Real suites are U-shaped, with most cases near 0 or 1. Every spread
# comes at every mean, or a suite that fits no shape would be explained as another shape and a drop.
_MEANS = (0.04, 0.12, 0.22, 0.32, 0.41, 0.5, 0.59, 0.68, 0.78, 0.88, 0.95)
_WEIGHT_BY_CONCENTRATION = {0.33: 8, 0.7: 6, 2.5: 1.5, 60: 3}
SHAPES = [
    (weight, concentration * mean, concentration * (1 - mean))
    for concentration, weight in _WEIGHT_BY_CONCENTRATION.items()
    for mean in _MEANS
]

SIZES = np.array([0.8, 0.6, 0.5, 0.07])
"""What a drop multiplies a pass rate by, and a rise a failure rate."""
SLIGHT, CLEAR, HALVED, BROKEN = range(4)
CANDIDATE_FELL, BOTH_FELL, CANDIDATE_ROSE = range(3)
"""What can have happened. Both sides fall when something outside the snapshots gets worse, such as the provider."""


def _masses(a: float, b: float) -> Array:
    """Return the share of a beta distribution that lies nearest to each rate.

    It is summed over logits, where it is smooth.
    """
    logits = np.arange(-90, 90, 0.05)
    density = np.exp(-a * np.logaddexp(0, -logits) - b * np.logaddexp(0, logits))
    below = (np.cumsum(density) - density / 2) / density.sum()
    edges = (RATES[1:] + RATES[:-1]) / 2
    return np.diff(np.interp(np.log(edges / (1 - edges)), logits, below), prepend=0, append=1) + 1e-9


PRIORS = np.array([_masses(a, b) for _weight, a, b in SHAPES]).T
_LOG_WEIGHTS = np.log([weight for weight, _a, _b in SHAPES])
_SAME, _LOWER, _HIGHER = np.tile(RATES, (len(SIZES), 1)), RATES * SIZES[:, None], 1 - (1 - RATES) * SIZES[:, None]
# Each side's rate now: first if nothing changed, and then for each of the three scenarios at each size.
_BASELINE = np.vstack([RATES, _SAME, _LOWER, _SAME])
_CANDIDATE = np.vstack([RATES, _LOWER, _LOWER, _HIGHER])
_LOG_CHANCES = np.array(
    [
        np.log(chance)
        for rate in (np.broadcast_to(RATES, _BASELINE.shape), _BASELINE, _CANDIDATE)
        for chance in (rate, 1 - rate)
    ]
)
_LARGEST_LOG = 600
_CHANGE_WEIGHT = 1e-4


@lru_cache(maxsize=2048)
def _integrals(tally: TrialCounts) -> Array:
    """Integrate over a case's rate, for each explanation and shape.

    Return the likelihood, and the same times each side's rate and times a trial's variance.
    """
    logs = np.tensordot(tally, _LOG_CHANCES, 1)
    likelihood = np.exp(np.minimum(logs - logs[0].max(), _LARGEST_LOG / 2))
    factors = (1, _BASELINE, _CANDIDATE, RATES * (1 - RATES))
    return np.array([(likelihood * factor) @ PRIORS for factor in factors]) + 1e-250


def rate_chances(tally: TrialCounts, shapes: Array) -> Array:
    """Return the chance of each of `RATES` for one case, if nothing changed."""
    logs = np.tensordot(tally, _LOG_CHANCES[:, 0], 1)
    chances: Array = np.exp(logs - logs.max()) * (PRIORS @ shapes)
    return chances / chances.sum()


class Factors:
    """The Bayes factors of a suite. Cases with equal tallies share a row, so large suites cost little."""

    def __init__(self, tallies: Sequence[TrialCounts]) -> None:
        counted = Counter(tallies)
        rows = {tally: row for row, tally in enumerate(counted)}
        self.row_of = np.array([rows[tally] for tally in tallies])
        self.tallies = np.array(list(counted))
        self.cases = np.array(list(counted.values()))
        """How many cases each row stands for."""
        integrals = np.array([_integrals(tally) for tally in counted])
        likelihood = integrals[:, 0]
        joint = np.einsum("r,res->es", self.cases, np.log(likelihood)) + _LOG_WEIGHTS
        joint = np.exp(np.minimum(joint - joint[0].max(), _LARGEST_LOG))
        self._shapes_if_same = joint[0] / joint[0].sum()
        # After a large change, "nothing changed" fits only a suite of coin flips, in which no broken case stands out.
        # So a single case is judged with these. A product over many cases would multiply their slight bias.
        shapes = joint[0] + _CHANGE_WEIGHT * joint[1:].mean(0)
        self.shapes: Array = shapes / shapes.sum()
        """The chance of each shape."""
        self.all_cases: Array = (joint[1:].sum(1) / joint[0].sum()).reshape(3, -1)
        """By scenario and size: the Bayes factor for it having happened to every case."""
        relative = integrals / likelihood[:, None, :1]
        self._by_shape = relative[:, 0, 1:].reshape(len(rows), 3, len(SIZES), -1)
        averaged = relative @ self.shapes
        self.one_case: Array = averaged[:, 0, 1:].reshape(len(rows), 3, -1)
        """By row, scenario and size: the Bayes factor for it having happened to this case alone."""
        rates = np.clip(averaged[:, 1:3] / np.maximum(averaged[:, :1], 1e-300), 0, 1)
        self.rates_if_same: Array = rates[:, :, 0]
        """By row and side: the chance that the next trial passes, if nothing changed."""
        self.rates: Array = rates[:, :, 1:].reshape(len(rows), 2, 3, -1)
        """The same by scenario and size."""
        self.variance: Array = averaged[:, 3, 0]
        """By row: the variance of one trial."""

    def some_cases(self, scenario: int, sizes: Array, shares: Array) -> float:
        """Return the Bayes factor for it having happened to each case independently, with its row's share as chance."""
        hit = np.einsum("rzs,z->rs", self._by_shape[:, scenario], sizes)
        logs = self.cases @ np.log1p(shares[:, None] * (hit - 1))
        return float(np.exp(np.minimum(logs, _LARGEST_LOG)) @ self._shapes_if_same)
