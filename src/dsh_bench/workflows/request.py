"""What a run is asked to do, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dsh_bench.compare.model import Comparison
from dsh_bench.errors import Exit, Problem
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.store import Run
from dsh_bench.settings.model import TargetSpec
from dsh_bench.targets.trust import Consent, never
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.workbench import LaneOptions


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
    options: LaneOptions = field(default_factory=LaneOptions)
    shard: tuple[int, int] | None = None
    resume: bool = False
    gate: bool = False
    baseline: str | None = None
    consent: Consent = never


@dataclass
class RunResult:
    runs: list[Run] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Of the broken suites that were left out."""
    interrupted: bool = False
    comparisons: list[Compared] = field(default_factory=list)
    judged_by_comparison: bool = False
    cut_short: bool = False
    """It stopped before every suite had its turn."""

    @property
    def exit_code(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        if self.problems:
            return Exit.USAGE
        codes = [each.exit_code for each in self.deciding]
        return Exit.worst([*codes, Exit.NO_VERDICT] if self.cut_short else codes)

    @property
    def deciding(self) -> list[Scorecard | Comparison]:
        """What the exit code follows."""
        if self.judged_by_comparison and self.comparisons:
            return [each.comparison for each in self.comparisons]
        return [run.card for run in self.runs]

    def document(self) -> dict[str, object]:
        """One run is its scorecard, with its `comparison` if it has one. Several are listed."""
        cards = [run.card.model_dump(mode="json") for run in self.runs]
        comparisons = [each.comparison.model_dump(mode="json") for each in self.comparisons]
        if len(cards) == 1:
            return cards[0] | ({"comparison": comparisons[0]} if comparisons else {})
        return {"runs": cards, "comparisons": comparisons}
