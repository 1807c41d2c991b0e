"""What the work cost on each side. Only cases that both always pass count, since giving up is cheap."""

from collections.abc import Callable
from typing import Any

from dsh_bench.compare.model import Measure
from dsh_bench.results.scorecard import CaseResult, Trial

FIGURES: dict[Any, Callable[[Trial], float | None]] = {
    "tokens": lambda trial: trial.usage.total if trial.usage else None,
    "cacheHits": lambda trial: trial.usage.cache_read_tokens if trial.usage else None,
    "steps": lambda trial: trial.metrics.get("dsh.tree.steps"),
    "durationMs": lambda trial: trial.duration_ms,
    "costUsd": lambda trial: trial.cost_usd,
}


def measures(pairs: list[tuple[CaseResult, CaseResult]], *, same_concurrency: bool) -> list[Measure]:
    passing = [(old.measured, new.measured) for old, new in pairs if old.outcome == new.outcome == "pass"]
    found = []
    for name, figure in FIGURES.items():
        known = [both for old, new in passing if None not in (both := (_mean(old, figure), _mean(new, figure)))]
        if known and (same_concurrency or name != "durationMs"):
            before, after = (round(sum(filter(None, side)), 8) for side in zip(*known, strict=True))
            found.append(Measure(name=name, before=before, after=after))
    return found


def _mean(trials: list[Trial], figure: Callable[[Trial], float | None]) -> float | None:
    values = [value for trial in trials if (value := figure(trial)) is not None]
    return sum(values) / len(values) if values else None
