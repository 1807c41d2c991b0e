"""Defines what a run is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bench.settings.model import TargetSpec
from dsh_bench.targets.trust import Consent, never


@dataclass(frozen=True)
class RunRequest:
    suites: Sequence[str] = ()
    """None named means all of the project's own."""
    targets: Sequence[str] = ()
    """With several, their trials are interleaved and each gets a run of its own."""
    flags: TargetSpec | None = None
    cases: Sequence[str] = ()
    tags: Sequence[str] = ()
    repeat: int = 1
    budget_usd: float | None = None
    timeout_s: float | None = None
    jobs: int | None = None
    """By default one, or as many as a resumed run had, or as a cluster has threads."""
    keep: bool = False
    judge: bool = True
    shard: tuple[int, int] | None = None
    resume: bool = False
    gate: bool = False
    baseline: str | None = None
    consent: Consent = never
