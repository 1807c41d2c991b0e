"""Suites whose true pass rates are known, most of them drawn from real agents' results (see data/README.md)."""

import csv
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy import optimize, stats

Rates = np.ndarray
World = Callable[[np.random.Generator, int], tuple[Rates, Rates, Rates]]
"""Gives each case's pass rate for the baseline when it was pinned, the baseline today, and the candidate."""

_RUNS = 5
with (Path(__file__).parent / "data/terminal-bench-passes.csv").open() as _file:
    _TASKS = list(csv.DictReader(_file))
PASSES = {agent: np.array([int(task[agent]) for task in _TASKS]) for agent in list(_TASKS[0])[1:]}
STRONG = [agent for agent, passes in PASSES.items() if passes.mean() > 0.35 * _RUNS]
WEAK = [agent for agent in PASSES if agent not in STRONG]


@cache
def _prior(agent: str) -> np.ndarray:
    """The beta distribution of this agent's pass rates that fits its counts best."""

    def misfit(logs: np.ndarray) -> float:
        return -stats.betabinom.logpmf(PASSES[agent], _RUNS, *np.exp(logs)).sum()

    return np.exp(optimize.minimize(misfit, [-1, -1]).x)


def real_rates(rng: np.random.Generator, size: int, *agents: str) -> list[Rates]:
    """For the same tasks on each agent. A task is as lucky for one agent as for another."""
    tasks = rng.choice(len(_TASKS), size, replace=size > len(_TASKS))
    luck = rng.uniform(0.0025, 0.9975, size)
    counts = ((PASSES[agent][tasks], _prior(agent)) for agent in agents)
    return [stats.beta.ppf(luck, a + passes, b + _RUNS - passes) for passes, (a, b) in counts]


def changed(change: Callable[[Rates], Rates], *, provider: float = 1, agents: list[str] = STRONG) -> World:
    def world(rng: np.random.Generator, size: int) -> tuple[Rates, Rates, Rates]:
        (rates,) = real_rates(rng, size, agents[rng.integers(len(agents))])
        return rates, rates * provider, change(rates * provider)

    return world


def best_cases_to(rate: float, count: int = 1) -> Callable[[Rates], Rates]:
    return lambda rates: np.where(np.isin(np.arange(len(rates)), np.argsort(-rates)[:count]), rate, rates)


def swap(before: str, after: str) -> World:
    def world(rng: np.random.Generator, size: int) -> tuple[Rates, Rates, Rates]:
        old, new = real_rates(rng, size, before, after)
        return old, old, new

    return world


def steady(draw: Callable[[np.random.Generator, int], Rates]) -> World:
    def world(rng: np.random.Generator, size: int) -> tuple[Rates, Rates, Rates]:
        rates = draw(rng, size)
        return rates, rates, rates

    return world


def one_rate(rate: float) -> World:
    return steady(lambda _rng, size: np.full(size, rate))


TUNED: dict[str, World] = {
    "unchanged": changed(lambda rates: rates),
    "one case to 0.1": changed(best_cases_to(0.1)),
    "one case to 0.5": changed(best_cases_to(0.5)),
    "all times 0.8": changed(lambda rates: rates * 0.8),
    "real swap": swap("droid_claude-4-1-opus", "droid_claude-4-sonnet"),
    "provider got worse": changed(lambda rates: rates, provider=0.7),
}
"""The rule's constants were chosen on these, at 30 cases."""

UNCHANGED: dict[str, World] = {
    "unchanged": TUNED["unchanged"],
    **{f"every case at {rate}": one_rate(rate) for rate in (0.5, 0.8, 0.95)},
}
UNTUNED: dict[str, World] = {
    "unchanged, weak agents": changed(lambda rates: rates, agents=WEAK),
    "unchanged, rates spread evenly": steady(lambda rng, size: rng.uniform(0, 1, size)),
    "unchanged, rates 0.65 or 1": steady(lambda rng, size: rng.choice([0.65, 1], size)),
    "unchanged, all always pass": one_rate(1),
    "three cases to 0.3": changed(best_cases_to(0.3, 3)),
    "all times 0.6, weak agents": changed(lambda rates: rates * 0.6, agents=WEAK),
    "swap, Opus to Qwen": swap("orchestrator_claude-4.1-opus", "orchestrator_qwen-3-coder-480B"),
    "failures halved": changed(lambda rates: 1 - (1 - rates) / 2),
    "failures halved, one case to 0.1": changed(lambda rates: best_cases_to(0.1)(1 - (1 - rates) / 2)),
    "provider times 0.5": changed(lambda rates: rates, provider=0.5),
}
