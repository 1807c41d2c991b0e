"""Finds which change causes a drop, going by trials of mixes: the baseline with some of the candidate's changes.

Each hypothesis says which mixes are bad. Good mixes pass at one unknown rate and bad ones at a lower one. The next mix
is the one whose result is expected to tell most about the hypotheses. docs/why.md has the error rates.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dsh_bench.results.pool import Pool

Mix = frozenset[int]
"""The indexes of the changes that a mix has."""
Kind = Literal["one", "both", "either", "no-drop", "baseline-worse"]
Numbers = NDArray[np.float64]

_SURE, _SURE_OF_NO_DROP = 0.99, 0.95
MOST_TRIALS = 60
_MOST_PAIRED = 60
_PRIORS: dict[Kind, float] = {"one": 0.55, "both": 0.05, "either": 0.05, "no-drop": 0.32, "baseline-worse": 0.03}
_NO_BROAD_DROP = 0.01
_FAVOUR = 8
_LEAST_DROP = 0.25
_RATES = np.array([0.005, 0.03, 0.07, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.93, 0.97, 0.995])
_LEAST_GAIN = 1e-4
_PENDING_DISCOUNT = 0.5


@dataclass(frozen=True)
class Hypothesis:
    kind: Kind
    changes: tuple[int, ...] = ()


def expected_trials(changes: int, jobs: int = 1) -> int:
    """Estimate the trials needed for a case that drops from nearly always to nearly never, as simulated.

    Trials that run side by side are chosen without each other's results, so more are needed.
    """
    return min(round(7 + 1.5 * float(np.log2(changes))) + 2 * (jobs - 1), MOST_TRIALS)


class Search:
    """The probability of each hypothesis, updated as trials of mixes come in."""

    def __init__(
        self,
        changes: int,
        baseline: Pool,
        candidate: Pool,
        *,
        cases: int = 1,
        exact: bool = False,
        favoured: Collection[int] = (),
    ) -> None:
        """Start from each side's trials, which are pooled over so many `cases`.

        Several cases are searched together only for a drop that is shown. `exact` says that a mix does the same every
        time. The `favoured` changes have broken another case.
        """
        self._everything = frozenset(range(changes))
        pairs = list(combinations(range(changes), 2)) if changes <= _MOST_PAIRED else []
        self.hypotheses = [Hypothesis("one", (change,)) for change in range(changes)]
        self.hypotheses += [Hypothesis(kind, pair) for kind in ("both", "either") for pair in pairs]
        self.hypotheses += [Hypothesis("no-drop"), Hypothesis("baseline-worse")]
        self._kinds = np.array([hypothesis.kind for hypothesis in self.hypotheses])
        self._first, self._last = (
            np.array([(hypothesis.changes or (0,))[end] for hypothesis in self.hypotheses]) for end in (0, -1)
        )
        priors = _PRIORS if cases == 1 else _PRIORS | {"no-drop": _NO_BROAD_DROP}
        shares = {kind: prior / max(int((self._kinds == kind).sum()), 1) for kind, prior in priors.items()}
        favour = [
            _FAVOUR ** (bool(hypothesis.changes) and set(hypothesis.changes) <= set(favoured))
            for hypothesis in self.hypotheses
        ]
        self._good, self._bad, weights = _rates(exact)
        # By hypothesis and pair of rates.
        self._log = np.log(
            np.outer([shares[hypothesis.kind] for hypothesis in self.hypotheses] * np.array(favour), weights)
        )
        self._log += baseline.passed * np.log(self._good) + baseline.failed * np.log1p(-self._good)
        self._barred: set[Mix] = set()
        # Each case is here because it failed, so one failure of each is no news.
        self.add(self._everything, candidate if exact else candidate.without(Pool(0, cases)))

    def add(self, mix: Mix, pool: Pool) -> None:
        """Update the probabilities with these trials of a mix."""
        good, bad = (pool.passed * np.log(rate) + pool.failed * np.log1p(-rate) for rate in (self._good, self._bad))
        self._log += np.where(self._is_bad(mix)[:, None], bad, good)

    def exclude(self, mix: Mix) -> None:
        """Never suggest this mix again, since it cannot be run."""
        self._barred.add(mix)

    @property
    def conclusion(self) -> Hypothesis | None:
        """The hypothesis that is sure, if there is one."""
        chances = self._joint().sum(axis=1)
        hypothesis = self.hypotheses[int(chances.argmax())]
        return hypothesis if chances.max() >= (_SURE_OF_NO_DROP if hypothesis.kind == "no-drop" else _SURE) else None

    def suspects(self) -> list[int]:
        """List the changes that are not ruled out, the likeliest first."""
        involved = self._involved(self._joint().sum(axis=1))
        return [int(change) for change in np.argsort(-involved, kind="stable") if involved[change] > 0.05]

    def next_mix(self, pending: Mapping[Mix, int] = {}) -> Mix | None:
        """Return the mix to try next, given that the `pending` trials are under way.

        Return None once a hypothesis is sure, or no mix that can be run would tell more.
        """
        if self.conclusion:
            return None
        joint = self._joint()
        chances = joint.sum(axis=1)
        good, bad = (joint @ rate / np.maximum(chances, 1e-300) for rate in (self._good, self._bad))

        def gain(mix: Mix) -> float:
            passes = np.where(self._is_bad(mix), bad, good)
            return float(_entropy(chances @ passes) - chances @ _entropy(passes))

        gains = {mix: gain(mix) for mix in dict.fromkeys(self._mixes(chances)) if mix not in self._barred}
        useful = (mix for mix in gains if gains[mix] > _LEAST_GAIN)
        return max(useful, key=lambda mix: gains[mix] * _PENDING_DISCOUNT ** pending.get(mix, 0), default=None)

    def _mixes(self, chances: Numbers) -> Iterator[Mix]:
        """Yield the mixes worth weighing: the likeliest changes, alone or as a growing group, and all but those."""
        order = [int(change) for change in np.argsort(-self._involved(chances), kind="stable")]
        groups = [order[:count] for count in range(len(order) + 1)]
        groups += [order[start::2] for start in (0, 1)] + [order[1:count] for count in range(2, min(len(order), 9))]
        groups += [list(group) for size in (1, 2) for group in combinations(order[:5], size)]
        groups += [list(self.hypotheses[int(index)].changes) for index in np.argsort(-chances)[:5]]
        for group in map(frozenset, groups):
            yield from (group, self._everything - group)

    def _involved(self, chances: Numbers) -> Numbers:
        """Return, for each change, the chance that it is one of the causes."""
        count, is_pair = len(self._everything), np.isin(self._kinds, ("both", "either"))
        first = np.bincount(self._first, chances * (is_pair | (self._kinds == "one")), count)
        return (first + np.bincount(self._last, chances * is_pair, count)).astype(float)

    def _is_bad(self, mix: Mix) -> NDArray[np.bool_]:
        """Return, for each hypothesis, whether it says that this mix is bad."""
        has = np.zeros(len(self._everything), dtype=bool)
        has[list(mix)] = True
        first, last = has[self._first], has[self._last]
        by_changes = np.where(self._kinds == "either", first | last, first & last)
        return (by_changes & (self._kinds != "no-drop")) | (self._kinds == "baseline-worse")

    def _joint(self) -> Numbers:
        joint = np.exp(self._log - self._log.max())
        return joint / joint.sum()


def _rates(exact: bool) -> tuple[Numbers, Numbers, Numbers]:
    """Return each pair of a good and a bad rate, with its prior weight.

    Most cases nearly always pass, and most breaks are clean.
    """
    if exact:
        return np.array([0.9999]), np.array([0.0001]), np.array([1.0])
    good, bad = (grid.ravel() for grid in np.meshgrid(_RATES, _RATES))
    drops = good - bad >= _LEAST_DROP
    weights = (good * (1 - bad))[drops] ** 2
    return good[drops], bad[drops], weights / weights.sum()


def _entropy(chance: Numbers) -> Numbers:
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    return -chance * np.log(chance) - (1 - chance) * np.log1p(-chance)
