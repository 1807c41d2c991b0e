"""Estimates how much the pass rate and the cost of the work changed, each with a 95% interval."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import NormalDist, fmean

from dsh_bench.compare.model import Measure, RateChange
from dsh_bench.results.pool import FIGURES, LogStats, Pool

Pairs = Sequence[tuple[Pool, Pool]]
"""The baseline's and the candidate's trials of each case."""

_LEAST_SPREAD = 0.1  # In the logarithm. Real agents vary more, and a few equal trials must not pass for certainty.
_NOTABLE = 0.05


def rate_change(stored: Pairs, pooled: Pairs, variances: Sequence[float]) -> RateChange:
    """Estimate the mean over cases of the change in their share of passes.

    `variances` are of one trial of each case. Reruns go to the cases that failed, and stop once they pass, which
    flatters them. So the interval also spans the change as it was before the reruns.
    """
    first, estimate = (fmean(after.rate - before.rate for before, after in pairs) for pairs in (stored, pooled))
    terms = (
        v * (1 / before.measured + 1 / after.measured) for (before, after), v in zip(pooled, variances, strict=True)
    )
    margin = NormalDist().inv_cdf(0.975) * math.sqrt(sum(terms)) / len(pooled)
    low, high = max(min(first, estimate) - margin, -1), min(max(first, estimate) + margin, 1)
    return RateChange(estimate=round(estimate, 4), low=round(low, 4), high=round(high, 4), cases=len(pooled))


def measures(pairs: Pairs, *, timed_alike: bool, exact: bool) -> Iterator[Measure]:
    """Yield the change in each figure, such as tokens or time.

    Only trials that passed count, since giving up is cheap. With `exact`, all but the time is free of noise.
    """
    for name in FIGURES:
        known = [
            (old.figures[name], new.figures[name]) for old, new in pairs if name in old.figures and name in new.figures
        ]
        if known and (timed_alike or name != "durationMs"):
            yield _measure(name, known, exact and name != "durationMs")


def _measure(name: str, cases: list[tuple[LogStats, LogStats]], exact: bool) -> Measure:
    """Compute a t interval for the mean change in a figure's logarithm.

    Its spread comes from repeats and from cases that disagree.
    """
    weights = [old.trials * new.trials / (old.trials + new.trials) for old, new in cases]
    changes = [new.mean - old.mean for old, new in cases]
    change = fmean(changes, weights)
    squares = sum(old.squares + new.squares for old, new in cases)
    squares += sum(weight * (each - change) ** 2 for weight, each in zip(weights, changes, strict=True))
    freedom = sum(old.trials + new.trials - 1 for old, new in cases) - 1
    before = sum(math.exp(old.mean) for old, _new in cases)
    measure = Measure.model_validate(
        {"name": name, "before": round(before, 8), "after": round(before * math.exp(change), 8), "cases": len(cases)}
    )
    measure.change = round(math.expm1(change), 4)
    if exact:
        measure.low = measure.high = measure.at_least = measure.change
    elif freedom:
        error = max(math.sqrt(squares / freedom), _LEAST_SPREAD) / math.sqrt(sum(weights))
        bounds = (-t_quantile(0.975, freedom), t_quantile(0.975, freedom), -t_quantile(0.95, freedom))
        measure.low, measure.high, measure.at_least = (round(math.expm1(change + t * error), 4) for t in bounds)
    measure.moved = (measure.low or 0) > _NOTABLE or (measure.high or 0) < -_NOTABLE
    return measure


@cache
def t_quantile(share: float, freedom: int) -> float:
    """Return a quantile of Student's t, for a share above one half.

    SciPy has it, but takes longer to import than a comparison takes.
    """
    freedom = min(freedom, 1000)
    low, high = 0.0, math.pi / 2
    for _step in range(40):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_probability(angle, freedom) < 2 * share - 1 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _central_probability(angle: float, freedom: int) -> float:
    """Return the chance that |t| is below sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if is_odd else math.sin(angle) * total
