"""Works out what a comparison's evidence shows about cost, and which trial would settle it against a limit."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from dsh_bench.compare.evidence import Evidence, Rerun
from dsh_bench.compare.intervals import measures
from dsh_bench.compare.model import Measure
from dsh_bench.results.confirmation import ROLES
from dsh_bench.results.pool import Pool

Pools = dict[str, Pool]


class Cost:
    def __init__(self, evidence: Evidence, candidate: Pools, *, exact: bool) -> None:
        self._evidence, self._candidate, self._exact = evidence, candidate, exact
        self._recorded = {name: case.baseline for name, case in evidence.cases.items()}
        self._today = {name: case.reruns["baseline"] for name, case in evidence.cases.items()}

    @cached_property
    def measures(self) -> list[Measure]:
        return self._between(self._baseline, self._candidate)

    @cached_property
    def state(self) -> Literal["within", "open", "over", "unknown"]:
        """How the cost stands against the limit. A confirmation checks the baseline before it blames the change."""
        if self._evidence.confirming and self.is_unchecked and self._choices(self._today, {}, ("baseline",)):
            return "open"
        return self._on_record

    @cached_property
    def is_unchecked(self) -> bool:
        """Whether the cost is over the limit while the baseline may have become as costly."""
        if self._on_record != "over" or self._exact or self._evidence.side_by_side:
            return False
        today = _cost_measure(self._between(self._today, self._candidate))
        return not (today and (today.low or 0) > 0 and today.change > (self._evidence.max_cost_increase or 0))

    def next_trial(self, pending: Mapping[Rerun, int]) -> Rerun | None:
        """Return the case and side with the fewest trials, among the cases that both sides pass, if cost is open."""
        if self.state != "open":
            return None
        choices = self._choices(self._today if self.is_unchecked else self._baseline, pending)
        return min(choices, key=choices.__getitem__, default=None)

    @cached_property
    def _on_record(self) -> Literal["within", "open", "over", "unknown"]:
        if (limit := self._evidence.max_cost_increase) is None:
            return "within"
        measure = _cost_measure(self.measures)
        return measure.against(limit) if measure else "unknown"

    @cached_property
    def _baseline(self) -> Pools:
        """The baseline's trials. Its record is set aside once its reruns show that it now costs another amount."""
        drift = _cost_measure(self._between(self._recorded, self._today))
        if drift and drift.moved:
            return self._today
        return {name: pool + self._today[name] for name, pool in self._recorded.items()}

    def _between(self, before: Pools, after: Pools) -> list[Measure]:
        pairs = [(pool, after[name]) for name, pool in before.items()]
        return list(measures(pairs, timed_alike=self._evidence.timed_alike, exact=self._exact))

    def _choices(
        self, baseline: Pools, pending: Mapping[Rerun, int], roles: tuple[str, ...] = ROLES
    ) -> dict[Rerun, float]:
        """Return the reruns that could be made, each with its count of trials, weighted up where few of them pass."""
        found = {}
        for name, case in self._evidence.cases.items():
            whole = case.baseline + self._today[name], self._candidate[name]
            for role, counted, pool in zip(ROLES, (baseline[name], whole[1]), whole, strict=True):
                if role in roles and role not in case.blocked and whole[0].passed and whole[1].passed:
                    found[name, role] = (1 + counted.measured + pending.get((name, role), 0)) / pool.rate
        return found


def _cost_measure(found: list[Measure]) -> Measure | None:
    """Return the measure of cost in dollars, or in tokens where a model has no price."""
    by_name = {measure.name: measure for measure in found}
    return by_name.get("costUsd") or by_name.get("tokens")
