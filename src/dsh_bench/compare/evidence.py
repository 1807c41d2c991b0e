"""Holds all the trials that bear on a comparison, case by case."""

from dataclasses import dataclass, field

from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.confirmation import JudgedAgain, Role
from dsh_bench.results.pool import Pool

Rerun = tuple[str, Role]
"""A case, and the side to run it on."""


@dataclass
class CaseEvidence:
    baseline: Pool
    """The trials from every stored run of the baseline's snapshot."""
    candidate: Pool
    """The trials from the run that is being compared."""
    earlier: Pool = field(default_factory=Pool)
    """The trials from other runs of the candidate's snapshot."""
    reruns: dict[Role, Pool] = field(default_factory=lambda: {"baseline": Pool(), "candidate": Pool()})
    blocked: set[Role] = field(default_factory=set)
    """The sides on which it cannot be rerun."""
    obstacle: Reason = NO_REASON
    judged: bool = False
    """It did worse only through a judged assertion."""
    judged_again: JudgedAgain | None = None


@dataclass
class Evidence:
    cases: dict[str, CaseEvidence]
    """The cases that both sides have measured, with the same fingerprint."""
    confirming: bool = False
    """A confirmation was asked for, so what is not ruled out is in doubt."""
    side_by_side: bool = False
    """The two runs took turns, so nothing outside can have changed between them."""
    scripted: bool = False
    timed_alike: bool = True
    max_cost_increase: float | None = None
    obstacles: list[Reason] = field(default_factory=list)
