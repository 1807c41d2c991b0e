"""Defines the result of a comparison."""

from typing import Literal

from pydantic import Field

from dsh_bench.errors import Exit
from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.record import Record
from dsh_bench.results.scorecard import FailingTest, RunHead
from dsh_bench.targets.difference import SetupChange

Change = Literal[
    "regressed", "fixed", "unchanged", "flaky", "unclear", "edited", "added", "removed", "errored", "not-run"
]
Verdict = Literal["regressed", "improved", "stable", "inconclusive"]
Doubt = Literal[
    "unclear",
    "broad",
    "baseline-worse",
    "cost",
    "cost-unknown",
    "errors",
    "incomplete",
    "nothing-comparable",
    "suite-changed",
]


class Counts(Record):
    passed: int = 0
    measured: int = 0

    @property
    def rate(self) -> float:
        return self.passed / self.measured

    @property
    def always(self) -> bool:
        return self.passed == self.measured

    @property
    def never(self) -> bool:
        return self.passed == 0

    def __str__(self) -> str:
        return f"{self.passed}/{self.measured}" if self.measured else "-"


class Divergence(Record):
    """The first step at which two traces differ. A side is None if it had ended."""

    step: int
    before: str | None
    after: str | None
    before_entry: int | None
    after_entry: int | None


Trait = Literal["test-fails", "limit", "ran-tests", "skill", "tool-error", "read", "changed", "ran", "tool"]


class Difference(Record):
    """In how many of the passing and of the failing trials something happened."""

    trait: Trait
    subject: Reason = NO_REASON
    passing: int
    of_passing: int
    failing: int
    of_failing: int


class CaseChange(Record):
    id: str
    title: str = ""
    change: Change
    confirmed: bool = False
    detail: str = ""
    """Why it is listed as it is."""
    failure: Reason = NO_REASON
    """What went wrong in the candidate's first failed or errored trial."""
    failing_tests: list[FailingTest] = Field(default_factory=list)
    """The tests that `failure` is about, if any."""
    newly_failing: list[str] = Field(default_factory=list)
    """The tests that fail in a trial of the candidate, and passed in one of the baseline."""
    obstacle: Reason = NO_REASON
    """Why a confirmation could not rerun it."""
    judged: bool = False
    """It got worse only through a judged assertion."""
    baseline: Counts = Field(default_factory=Counts)
    candidate: Counts = Field(default_factory=Counts)
    """Each side's stored trials, from every run of its snapshot."""
    baseline_reruns: Counts = Field(default_factory=Counts)
    candidate_reruns: Counts = Field(default_factory=Counts)
    behaviour: list[Difference] = Field(default_factory=list)
    """What its failing trials do differently."""
    parting: Divergence | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether more trials could settle it."""
        return self.change == "unclear" or (self.change == "regressed" and not self.confirmed)

    @property
    def comparable(self) -> bool:
        return self.change not in ("edited", "added", "removed", "errored", "not-run")


class Opinion(Record):
    score: float | None
    approved: bool
    reason: Reason


class Drift(Record):
    id: str
    kind: str
    """`llmReview`, or the judged assertion."""
    before: Opinion
    after: Opinion


class RateChange(Record):
    """The change in the mean pass rate of the cases that both sides ran, with its 95% interval."""

    estimate: float
    low: float
    high: float
    cases: int


class Measure(Record):
    """A figure for a typical passing trial of each case that both sides pass, summed over those cases."""

    name: Literal["tokens", "cacheHits", "steps", "durationMs", "costUsd"]
    before: float
    after: float
    cases: int
    change: float = 0.0
    """0.25 is a rise of a quarter."""
    low: float | None = None
    high: float | None = None
    """Its 95% interval. One trial of one case on each side gives none."""
    at_least: float | None = None
    """Its one-sided 95% bound."""
    moved: bool = False
    """The change is real, and large enough to mention."""

    def against(self, limit: float) -> Literal["within", "open", "over"]:
        """Tell whether the change is within a limit, shown to be over it, or still open."""
        if self.change <= limit:
            return "within"
        return "over" if self.at_least is not None and self.at_least > limit else "open"


class Strength(Record):
    """What a gate against a pin can be expected to find."""

    unguarded: list[str]
    """The cases that fail so often that a break would raise no suspicion."""
    fewest_trials: int
    """That the pin has of any case."""
    trials: int
    """That a gate spends on an unchanged agent."""
    undecided_share: float = 0.0
    """Of such gates."""
    drop_found: float | None = None
    """The smallest share of every case's passes whose loss is found four times in five."""
    trials_to_find: int | None = None


class Side(Record):
    run_id: str
    target: str
    scripted: bool
    stock: bool = False
    complete: bool
    started_at: str
    pass_rate: float | None
    """Over the comparable cases only."""

    @staticmethod
    def of(run: RunHead, pass_rate: float | None) -> "Side":
        return Side(
            run_id=run.run_id,
            target=run.setup.target,
            scripted=run.setup.scripted,
            stock=run.setup.is_stock,
            complete=run.complete,
            started_at=run.started_at,
            pass_rate=pass_rate,
        )


class Comparison(Record):
    schema_name: Literal["dsh-bench/comparison"] = Field(default="dsh-bench/comparison", alias="schema")
    version: int = 1
    suite_id: str
    verdict: Verdict
    doubts: list[Doubt]
    """What stands in the way of a green verdict."""
    pass_rate_change: RateChange | None
    baseline: Side
    candidate: Side
    setup_changes: list[SetupChange]
    cases: list[CaseChange]
    drift: list[Drift]
    judge_changed: bool
    worse: int
    better: int
    """How many cases have a lower, and a higher, share of passes."""
    broad_drop: bool
    broad_rise: bool
    """The suite as a whole is shown to be worse, or better."""
    baseline_unchecked: bool
    """The drop is against the baseline's record. Reruns have not shown that the baseline still does as well."""
    can_confirm: bool
    """More trials would tell more."""
    obstacles: list[Reason]
    """Why a side could not be rerun, or the reruns stopped."""
    max_cost_increase: float | None
    too_costly: bool
    missable_rate: float | None
    measures: list[Measure]

    @property
    def exit_code(self) -> Exit:
        return {"regressed": Exit.FAILED, "inconclusive": Exit.NO_VERDICT}.get(self.verdict, Exit.OK)

    def having(self, *changes: Change) -> list[CaseChange]:
        return [case for case in self.cases if case.change in changes]
