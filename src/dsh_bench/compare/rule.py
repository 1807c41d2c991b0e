"""Decides what the trials of a suite show, and which trial would tell most. It is a pure function of their counts.

The odds of a scenario are a weighted mean of its Bayes factors. If nothing changed, the chance that they ever reach k
is at most 1/k, whichever trials are chosen and however often one looks (Ville's inequality). So confirming again only
goes on with the same test.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dsh_bench.compare.likelihood import (
    BOTH_FELL,
    CANDIDATE_FELL,
    CANDIDATE_ROSE,
    HALVED,
    SLIGHT,
    Array,
    Factors,
    TrialCounts,
)

BASELINE, CANDIDATE = 0, 1
NextTrial = tuple[int, int]
"""A case's index, and a side."""
Conclusion = Literal["worse", "baseline-worse", "better", "same", "open"]
Mask = NDArray[np.bool_]

# The odds that a finding needs. `scripts/simulate.py` measures what all these numbers come to.
WORSE_ODDS = 22
BETTER_ODDS = 100
_BLAME_ODDS = 11  # For the candidate alone having fallen, against both sides.
_EXCUSE_ODDS, _EXCUSE_FAILURES = 40, 3  # The other way round. One or two failures could be a hiccup.
_LOOKS_WORSE_ODDS = 2
_CLEARED_FACTOR = 0.16  # Below this, a slight drop on every case is ruled out.
_NAMED_CHANCE = 0.9

# What a scenario is expected to look like: one case, some cases or all of them, and the weight of each size.
ONE, SOME, ALL = 0.4, 0.15, 0.45
CASE_SIZES = np.array([0, 0, 0.5, 0.5])
SUITE_SIZES = np.array([0.6, 0.35, 0, 0.05])
SOME_SHARE = 0.1

_SUSPECT_DOUBT, _PLAIN_SUSPECT_DOUBT = 0.42, 1.0
_DOUBT_FOR_EACH_REPEAT = 0.3  # A user who asks for repeats wants smaller drops followed up.
_SECOND_LOOK = 3  # How much more a trial is worth on a case that has not had a second one.
_LEAST_GAIN, _LEAST_CASE_GAIN = 0.0015, 0.01  # A trial that would tell less is not worth its cost.
_PENDING_DISCOUNT = 0.5


@dataclass(frozen=True)
class DecisionContext:
    """The circumstances of a decision, apart from the counts."""

    thorough: bool = True
    """Trials may be spent. Otherwise the question is only whether anything looks worse."""
    may_drift: bool = True
    """The baseline's record is older than the candidate's trials, so the world may have changed in between."""
    unavailable: Collection[NextTrial] = ()
    reproduced: bool = True
    """A rerun of the candidate has failed."""


class Scenario:
    """The odds of one thing having happened, to one case, to some or to all."""

    def __init__(self, factors: Factors, scenario: int, weights: Array) -> None:
        """Combine the scenario's Bayes factors. `weights` say, by row, how likely a case is to be the one."""
        self._factors, self._scenario = factors, scenario
        self._one = factors.one_case[:, scenario] * CASE_SIZES
        hit, shares = self._one.sum(1), SOME_SHARE * weights / weights.max()
        as_one = ONE * weights / (weights @ factors.cases)
        some = SOME * factors.some_cases(scenario, CASE_SIZES, shares)
        whole = ALL * factors.all_cases[scenario] * SUITE_SIZES
        self.odds = float((as_one * hit) @ factors.cases + some + whole.sum())
        odds = max(self.odds, 1e-300)
        self.broad_chance = float(whole.sum() / odds)
        own = (as_one / odds + some / odds * shares / (1 - shares + shares * hit))[:, None] * self._one
        self._chances = own + whole / odds
        self.own_odds: Array = as_one * hit / ONE
        """By row: the odds from this case alone, allowing for the number of cases."""
        self.case_chances: Array = self._chances[:, HALVED:].sum(1)
        """By row: the chance that this case was at least halved, if the scenario is true."""

    @property
    def rates(self) -> Array:
        """By row and side: the chance that the next trial passes, if the scenario is true."""
        same, hit = self._factors.rates_if_same, self._factors.rates[:, :, self._scenario]
        return np.clip(same + np.einsum("rdz,rz->rd", hit - same[:, :, None], self._chances), 0, 1)

    @property
    def case_gains(self) -> Array:
        """By row and side: how well a trial tells this case being hit from nothing having changed."""
        sizes = self._one / np.maximum(self._one.sum(1, keepdims=True), 1e-300)
        return np.einsum("rdz,rz->rd", self._distances, sizes)

    @property
    def suite_gains(self) -> Array:
        """By row and side: how well a trial tells every case being hit from nothing having changed."""
        sizes = self._factors.all_cases[self._scenario] * SUITE_SIZES + 1e-300
        return self._distances @ (sizes / sizes.sum())

    @property
    def _distances(self) -> Array:
        return _distance(self._factors.rates_if_same[:, :, None], self._factors.rates[:, :, self._scenario])


def _distance(one: Array, other: Array) -> Array:
    """Return the squared Hellinger distance between two chances of passing: how much one trial tells them apart."""
    return 1 - np.sqrt(one * other) - np.sqrt((1 - one) * (1 - other))


class Decision:
    """What the counts show so far. The questions are taken in order, and the first that is open gets the next trial."""

    def __init__(self, tallies: Sequence[TrialCounts], context: DecisionContext = DecisionContext()) -> None:
        self._context = context
        self.factors = factors = Factors(tallies)
        passes, failures = factors.tallies[:, ::2], factors.tallies[:, 1::2]
        recorded = (passes[:, 0] + 0.25) / (passes[:, 0] + failures[:, 0] + 0.5)
        self._weights = recorded**2
        self.fell, self.both_fell = (
            Scenario(factors, scenario, self._weights) for scenario in (CANDIDATE_FELL, BOTH_FELL)
        )
        self.rose = Scenario(factors, CANDIDATE_ROSE, (1 - recorded) ** 2)
        self._drift_odds = self.both_fell.odds if context.may_drift else 0.0
        self._has_failed: Mask = failures[:, 2] > 0
        self._is_lower: Mask = passes[:, 2] * failures[:, :2].sum(1) < passes[:, :2].sum(1) * failures[:, 2]
        self._can_fall = bool(passes[:, :2].any())
        self._flipped_down: Mask = (failures[:, :2].sum(1) == 0) & (passes[:, 2] == 0)
        self._flipped_up: Mask = (passes[:, :2].sum(1) == 0) & (failures[:, 2] == 0)
        self._repeats = int(min((passes[:, 2] + failures[:, 2]).min(), 4))
        self._available = np.ones((len(tallies), 2))
        for case, side in context.unavailable:
            self._available[case, side] = 0
        self._has_repeated: Mask = self._is_lower & (failures[:, 2] > 1)
        # The baseline's trials can prove nothing against one trial of the candidate.
        self._available[:, BASELINE] *= np.maximum(self._available[:, CANDIDATE], self._has_repeated[factors.row_of])
        self._baseline_failures = int(failures[:, 1] @ factors.cases)
        self._gains: Array | None = None
        self._suspects = self._find_suspects()
        self.baseline_checked = False
        """Reruns of the baseline have shown that it did not fall too."""
        self.finding = self._conclude()

    @property
    def has_fallen(self) -> bool:
        """Whether a drop is shown, whichever side is to blame."""
        return max(self.fell.odds, self._drift_odds) >= WORSE_ODDS

    @property
    def wants_trials(self) -> bool:
        return self._gains is not None

    def next_trial(self, pending: Mapping[NextTrial, int] = {}) -> NextTrial | None:
        """Return the trial that would tell most, given those that are under way, or None if none is needed."""
        if self._gains is None:
            return None
        gains = self._gains.copy()
        for trial, count in pending.items():
            gains[trial] *= _PENDING_DISCOUNT**count
        case, side = np.unravel_index(gains.argmax(), gains.shape)
        return int(case), int(side)

    @property
    def suspects(self) -> list[bool]:
        """By case: it looks worse, and that is not settled."""
        return self._by_case(self._suspects & ~self._broken)

    @property
    def broken(self) -> list[bool]:
        """By case: it is shown to be worse."""
        return self._by_case(self._broken)

    @property
    def fixed(self) -> list[bool]:
        return self._by_case(self._fixed)

    @property
    def _broken(self) -> Mask:
        is_shown = (self.fell.case_chances >= _NAMED_CHANCE) | (self.fell.own_odds >= WORSE_ODDS)
        is_only = self._is_lower & (self._is_lower @ self.factors.cases == 1)
        return (self.finding == "worse") & ((is_shown & self._suspects) | is_only)

    @property
    def _fixed(self) -> Mask:
        has_risen = self.factors.one_case[:, CANDIDATE_ROSE, HALVED] > 1.5
        return (self.rose.odds >= BETTER_ODDS) & (self.rose.case_chances >= _NAMED_CHANCE) & has_risen

    def _by_case(self, rows: Mask) -> list[bool]:
        return list(rows[self.factors.row_of].tolist())

    def _find_suspects(self) -> Mask:
        """Flag each failed case that a drop explains well and that had a high rate, and each that now only fails."""
        factors = self.factors
        solid = factors.rates[:, BASELINE, CANDIDATE_FELL] ** 4
        self._doubts = (factors.one_case[:, CANDIDATE_FELL] * solid) @ CASE_SIZES
        least = _PLAIN_SUSPECT_DOUBT
        if self._context.thorough:
            least = _SUSPECT_DOUBT * _DOUBT_FOR_EACH_REPEAT ** (self._repeats - 1)
        in_doubt = self._has_failed & (self._doubts > least)
        if not self._available[:, BASELINE].any():
            # Once the candidate has no more to tell, a doubt lasts only if it is unusual among this many cases.
            in_doubt &= (self.fell.case_gains[:, CANDIDATE] > _LEAST_CASE_GAIN) | (self.fell.own_odds > 1)
        return in_doubt | self._flipped_down

    def _conclude(self) -> Conclusion:
        if self.has_fallen:
            return self._attribute_drop()
        thorough, factors = self._context.thorough, self.factors
        is_open = False
        if self._suspects.any():
            is_open = True
            if self._request(self.fell.case_gains, self._suspects * (self._doubts + 0.01), _LEAST_CASE_GAIN):
                return "open"
        is_uncleared = thorough and self._can_fall and factors.all_cases[CANDIDATE_FELL, SLIGHT] > _CLEARED_FACTOR
        if is_uncleared or (self.fell.odds > _LOOKS_WORSE_ODDS and not is_open):
            is_open = True
            halved = factors.one_case[:, CANDIDATE_FELL, HALVED]
            unseen = self._weights / self._weights.max() * halved / (1 + halved)
            if self._request(self.fell.suite_gains, 1 + _SECOND_LOOK * unseen):
                return "open"
        if is_open:
            return "open"
        if thorough and self._drift_odds > _LOOKS_WORSE_ODDS and self._request(self._drift_gains):
            return "open"
        self._request(self.rose.case_gains, (self._flipped_up & ~self._fixed) * 1.0)
        return "better" if self.rose.odds >= BETTER_ODDS else "same"

    @property
    def _drift_gains(self) -> Array:
        return _distance(self.factors.rates_if_same, self.both_fell.rates)

    def _attribute_drop(self) -> Conclusion:
        """Decide what is to blame for a drop.

        The change is blamed only once the baseline is seen not to be worse too.
        """
        context = self._context
        if context.thorough and context.may_drift and not context.reproduced:
            # One bad run can have a passing cause, so the candidate has to fail again.
            gains = _distance(self.factors.rates_if_same, self.fell.rates) * [0, 1]
            if self._request(gains, 1 + _SECOND_LOOK * self._flipped_down, least=0) or not self._has_repeated.any():
                return "open"
        if self._drift_odds >= _EXCUSE_ODDS * self.fell.odds:
            if self._baseline_failures >= _EXCUSE_FAILURES:
                return "baseline-worse"
            self._request(_distance(self.fell.rates, self.both_fell.rates) * [1, 0], least=0)
            return "open"
        self.baseline_checked = self.fell.odds >= _BLAME_ODDS * self._drift_odds
        if not self.baseline_checked:
            gains = _distance(self.fell.rates, self.both_fell.rates)
            if self._request(gains * [1, 0]) and context.thorough:
                self._request(gains)
                return "open"
            if self._drift_odds > 1.01 * self.fell.odds:  # They are equal while the baseline has no rerun.
                return "open"
        if self.baseline_checked:  # It is still worth knowing which of the other suspects are broken too.
            chances = self.fell.case_chances
            self._request(self.fell.case_gains, self._suspects * (chances < _NAMED_CHANCE) * (chances > 0.4) * chances)
        return "worse"

    def _request(self, gains: Array, priorities: Array | None = None, least: float = _LEAST_GAIN) -> bool:
        """Ask for these trials, if any that can be run would tell something. Both are given by row."""
        useful = np.where(gains > least, gains, 0)
        weighted = useful if priorities is None else useful * priorities[:, None]
        by_case = weighted[self.factors.row_of] * self._available
        if not by_case.any():
            return False
        self._gains = by_case
        return True


def most_reruns(cases: int) -> int:
    """Return the most trials that one confirmation may spend."""
    return 4 * cases + 40
