"""The result of a comparison."""

from typing import Literal

from pydantic import Field

from dsh_bench.errors import Exit
from dsh_bench.results.record import Record
from dsh_bench.results.scorecard import RunHead
from dsh_bench.targets.difference import SetupChange

Change = Literal["regressed", "fixed", "unchanged", "flaky", "unclear", "edited", "added", "removed", "errored"]
Verdict = Literal["regressed", "improved", "stable", "inconclusive"]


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


class Parting(Record):
    """The first step at which two traces differ. A side is None if it had ended."""

    step: int
    before: str | None
    after: str | None
    before_entry: int | None
    after_entry: int | None


class CaseChange(Record):
    id: str
    title: str = ""
    change: Change
    confirmed: bool = False
    detail: str = ""
    """Why it is listed as it is."""
    failure: str = ""
    """What went wrong in the candidate's first failed or errored trial."""
    obstacle: str = ""
    """Why a confirmation could not rerun it."""
    judged: bool = False
    """It got worse only through a judged assertion."""
    baseline: Counts = Field(default_factory=Counts)
    candidate: Counts = Field(default_factory=Counts)
    baseline_reruns: Counts = Field(default_factory=Counts)
    candidate_reruns: Counts = Field(default_factory=Counts)
    parting: Parting | None = None

    @property
    def in_doubt(self) -> bool:
        """More trials could settle it."""
        return self.change == "unclear" or (self.change == "regressed" and not self.confirmed)

    @property
    def comparable(self) -> bool:
        return self.change not in ("edited", "added", "removed", "errored")


class Opinion(Record):
    score: float | None
    approved: bool
    reason: str


class Drift(Record):
    id: str
    kind: str
    """`llmReview`, or the judged assertion."""
    before: Opinion
    after: Opinion


class Measure(Record):
    """A figure for one trial of each case that both sides always pass, summed over those cases."""

    name: Literal["tokens", "cacheHits", "steps", "durationMs", "costUsd"]
    before: float
    after: float


class Side(Record):
    run_id: str
    target: str
    scripted: bool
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
            complete=run.complete,
            started_at=run.started_at,
            pass_rate=pass_rate,
        )


class Comparison(Record):
    schema_name: Literal["dsh-bench/comparison"] = Field(default="dsh-bench/comparison", alias="schema")
    version: int = 1
    suite_id: str
    verdict: Verdict
    doubts: list[Literal["unclear", "errors", "incomplete", "nothing-comparable", "suite-changed"]]
    """What stands in the way of a green verdict."""
    baseline: Side
    candidate: Side
    setup_changes: list[SetupChange]
    cases: list[CaseChange]
    drift: list[Drift]
    judge_changed: bool
    worse: int
    better: int
    broad_drop: bool
    """So many more cases got worse than better that the sign test rules out chance."""
    missable_rate: float | None
    measures: list[Measure]

    @property
    def exit_code(self) -> Exit:
        return {"regressed": Exit.FAILED, "inconclusive": Exit.NO_VERDICT}.get(self.verdict, Exit.OK)

    def having(self, *changes: Change) -> list[CaseChange]:
        return [case for case in self.cases if case.change in changes]
