"""Works out the totals of a run, and its pass@k figures."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import comb, floor
from statistics import fmean

from dsh_bench.results.scorecard import CaseResult, Summary, Trial
from dsh_bench.results.trace import Usage


def _pass_rate(cases: Iterable[CaseResult]) -> float | None:
    rates = [case.passes / len(measured) for case in cases if (measured := case.measured)]
    return round(fmean(rates), 6) if rates else None


def total_usage(trials: list[Trial]) -> Usage | None:
    usages = [trial.usage for trial in trials if trial.usage]
    if not usages or any(trial.usage_missing for trial in trials):
        return None
    return Usage(**{name: sum(getattr(usage, name) for usage in usages) for name in Usage.model_fields})


def total_cost(trials: list[Trial]) -> float | None:
    if any(trial.usage_missing for trial in trials):
        return None
    priced = any(trial.cost_usd is not None or any(retry.cost_usd for retry in trial.retries) for trial in trials)
    return round(sum(trial.spent_usd for trial in trials), 8) if priced else None


def _for_each_k(cases: list[CaseResult], chance: Callable[[int, int, int], Fraction]) -> dict[int, float]:
    """Average a chance over the measured cases.

    That is done for each k up to 10 that all of them have enough trials for, and for the largest.
    """
    counts = [(len(measured), case.passes) for case in cases if (measured := case.measured)]
    if max(counts, default=(0, 0))[0] < 2:
        return {}
    most = min(counts)[0]
    return {k: mean([chance(n, c, k) for n, c in counts]) for k in sorted({*range(1, min(most, 10) + 1), most})}


def summarize(cases: list[CaseResult]) -> Summary:
    outcomes = Counter(case.outcome for case in cases)
    trials = [trial for case in cases for trial in case.trials]
    return Summary(
        total=len(cases),
        passed=outcomes["pass"],
        failed=outcomes["fail"],
        flaky=outcomes["flaky"],
        errored=outcomes["error"],
        not_run=outcomes["not-run"],
        pass_rate=_pass_rate(cases),
        trials=len(trials),
        errored_trials=sum(trial.outcome == "error" for trial in trials),
        trials_missing_usage=sum(trial.usage_missing for trial in trials),
        usage=total_usage(trials),
        cost_usd=total_cost(trials),
        duration_ms=sum(trial.duration_ms for trial in trials),
        pass_at_k=_for_each_k(cases, pass_at_k),
        pass_pow_k=_for_each_k(cases, pass_pow_k),
    )


def pass_at_k(samples: int, correct: int, k: int) -> Fraction:
    """Return the exact chance that k of the samples hold a pass."""
    return 1 - Fraction(comb(samples - correct, k), comb(samples, k))


def pass_pow_k(samples: int, correct: int, k: int) -> Fraction:
    """Return the exact chance that k of the samples all pass."""
    return Fraction(comb(correct, k), comb(samples, k))


def six_decimals(value: Fraction) -> float:
    """Round half up."""
    return floor(value * 10**6 + Fraction(1, 2)) / 10**6


def mean(values: Sequence[Fraction]) -> float:
    """Average exactly, and round once, at the end."""
    return six_decimals(sum(values, Fraction()) / len(values)) if values else 0.0
