"""Reduces any number of trials of one case on one snapshot to what a verdict needs."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dsh_bench.results.scorecard import Trial

FIGURES: dict[str, Callable[["Trial"], float | None]] = {
    "tokens": lambda trial: trial.usage.total if trial.usage else None,
    "cacheHits": lambda trial: trial.usage.cache_read_tokens if trial.usage else None,
    "steps": lambda trial: trial.metrics.get("dsh.tree.steps"),
    "durationMs": lambda trial: trial.duration_ms,
    "costUsd": lambda trial: trial.cost_usd,
}


class LogStats(NamedTuple):
    """The logarithms of a figure, over the trials that passed."""

    trials: int
    mean: float
    squares: float
    """The sum of the squared distances from the mean."""

    def joined(self, other: "LogStats") -> "LogStats":
        trials, gap = self.trials + other.trials, other.mean - self.mean
        between = gap**2 * self.trials * other.trials / trials
        return LogStats(trials, self.mean + gap * other.trials / trials, self.squares + other.squares + between)


@dataclass
class Pool:
    passed: int = 0
    measured: int = 0
    figures: dict[str, LogStats] = field(default_factory=dict)

    @staticmethod
    def of(trials: Iterable["Trial"], *, timed: bool = True) -> "Pool":
        pool = Pool()
        for trial in trials:
            pool.add(trial, timed=timed)
        return pool

    @property
    def failed(self) -> int:
        return self.measured - self.passed

    @property
    def rate(self) -> float:
        return self.passed / self.measured

    def add(self, trial: "Trial", *, timed: bool = True) -> None:
        """Count a trial. One that ran beside more or fewer others is not `timed`: its duration is left out."""
        if trial.outcome == "error":
            return
        self.measured += 1
        if trial.outcome == "pass":
            self.passed += 1
            for name, figure in FIGURES.items():
                if (value := figure(trial) or 0) > 0 and (timed or name != "durationMs"):
                    self._join(name, LogStats(1, math.log(value), 0))

    def __add__(self, other: "Pool") -> "Pool":
        if not other.measured:
            return self
        total = Pool(self.passed + other.passed, self.measured + other.measured, dict(self.figures))
        for name, logs in other.figures.items():
            total._join(name, logs)
        return total

    def without(self, part: "Pool") -> "Pool":
        """Return what is left once some of its trials are taken out."""
        passed, failed = max(self.passed - part.passed, 0), max(self.failed - part.failed, 0)
        rest = Pool(passed, passed + failed)
        for name, logs in self.figures.items():
            gone = part.figures.get(name, LogStats(0, 0, 0))
            if logs.trials > gone.trials:
                left = logs.joined(LogStats(-gone.trials, gone.mean, -gone.squares))
                rest.figures[name] = left._replace(squares=max(left.squares, 0))
        return rest

    def _join(self, name: str, logs: LogStats) -> None:
        self.figures[name] = self.figures[name].joined(logs) if name in self.figures else logs
