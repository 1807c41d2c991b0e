"""Defines the scorecard, which is the record of a run."""

from collections import Counter
from typing import Literal

from pydantic import Field, computed_field

from dsh_bench.errors import Exit
from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.pool import Pool
from dsh_bench.results.record import VERSION, Record, RecordWithReasons
from dsh_bench.results.setup import Setup
from dsh_bench.results.trace import Usage

SCHEMA: Literal["dsh-bench/scorecard"] = "dsh-bench/scorecard"

TrialOutcome = Literal["pass", "fail", "error"]
CaseOutcome = Literal["pass", "fail", "flaky", "error", "not-run"]


class FailingTest(RecordWithReasons):
    reason_fields = ("message",)

    name: str
    message: Reason = NO_REASON
    ran: bool = True
    """False for one that was skipped, missing or never reached."""


class Tally(Record):
    """The tests that count for a `tests` assertion."""

    passed: int
    total: int
    failing: list[FailingTest] = Field(default_factory=list)
    silent: bool = Field(default=False, exclude_if=lambda silent: not silent)
    """The command ended well, and reported no test."""
    passing: list[str] = Field(default_factory=list, exclude=True)
    """Only while a case is being made."""

    @property
    def summary(self) -> Reason:
        return Reason("tests-passing", passed=self.passed, total=self.total)

    def __str__(self) -> str:
        return self.summary


class AssertionResult(RecordWithReasons):
    reason_fields = ("detail",)

    kind: str
    subject: str = ""
    """The path or command that was checked."""
    passed: bool
    detail: Reason = NO_REASON
    error: bool = False
    """The check could not be made, so `passed` says nothing."""
    judged: bool = False
    score: float | None = None
    tests: Tally | None = Field(default=None, exclude_if=lambda tally: tally is None)

    @property
    def label(self) -> str:
        return f"{self.kind} {self.subject}".strip()

    @property
    def reason(self) -> Reason:
        """The label and the detail. Tests go without the label, since a long command would hide their count."""
        return self.detail if self.tests else Reason("assertion", assertion=self.label, detail=self.detail)

    def __str__(self) -> str:
        return self.reason


class Review(RecordWithReasons):
    """The judge's advisory opinion. Without a score, `reason` says why there is none."""

    reason_fields = ("reason",)

    score: float | None = None
    approved: bool | None = None
    min_score: float
    reason: Reason = NO_REASON
    judge: str = ""
    criteria_hash: str = ""


class Retry(RecordWithReasons):
    """An earlier attempt at a trial, which measured nothing."""

    reason_fields = ("reason",)

    reason: Reason
    cost_usd: float | None = None


class Trial(RecordWithReasons):
    reason_fields = ("reason", "agent_failure")

    number: int = 1
    outcome: TrialOutcome
    reason: Reason = NO_REASON
    agent_failure: Reason | None = None
    """Set when the agent ran out of time, steps, tokens or context, or wrote a tool call that cannot be read."""
    timed_out_after_seconds: float | None = None
    assertions: list[AssertionResult] = Field(default_factory=list)
    answer: str = ""
    metrics: dict[str, float] = Field(default_factory=dict)
    usage: Usage | None = None
    usage_missing: bool = Field(default=False, exclude_if=lambda missing: not missing)
    """The endpoint replied without token counts, so what the trial spent is unknown."""
    cost_usd: float | None = None
    review: Review | None = None
    judge_cost_usd: float = 0.0
    started_at: str = ""
    duration_ms: int = 0
    """The agent's own time, without boot and checks."""
    retries: list[Retry] = Field(default_factory=list)
    sandbox_dir: str | None = None

    @property
    def failed_only_by_judge(self) -> bool:
        failures = [result for result in self.assertions if not result.passed]
        return bool(failures) and not self.agent_failure and all(result.judged for result in failures)

    @property
    def failing_tests(self) -> list[str]:
        return [test.name for result in self.assertions if result.tests for test in result.tests.failing]

    def ungraded(self, reason: Reason = NO_REASON) -> "Trial":
        """Return a copy with what the agent did and spent, and without any grade."""
        grade: dict[str, object] = {
            "assertions": [],
            "metrics": {},
            "review": None,
            "judge_cost_usd": 0.0,
            "sandbox_dir": None,
        }
        return self.model_copy(update=grade | {"outcome": "error", "reason": reason}, deep=True)

    @property
    def spent_usd(self) -> float:
        return (self.cost_usd or 0) + self.judge_cost_usd + sum(retry.cost_usd or 0 for retry in self.retries)


def outcome_of(counts: Counter[TrialOutcome]) -> CaseOutcome:
    if counts["pass"] and counts["fail"]:
        return "flaky"
    return next((outcome for outcome in ("pass", "fail", "error") if counts[outcome]), "not-run")


class CaseResult(Record):
    id: str
    title: str = ""
    fingerprint: str | None = None
    input_fingerprint: str | None = None
    """Covers only what the agent is given."""
    trials: list[Trial] = Field(default_factory=list)
    pooled: Pool | None = Field(default=None, exclude_if=lambda pool: pool is None)
    """In a pin, the trials of the snapshot's other runs."""

    @property
    def pool(self) -> Pool:
        own = Pool.of(self.trials)
        return own + self.pooled if self.pooled else own

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> CaseOutcome:
        return outcome_of(Counter(trial.outcome for trial in self.trials))

    @property
    def measured(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome != "error"]

    @property
    def passes(self) -> int:
        return sum(trial.outcome == "pass" for trial in self.trials)

    def first(self, *outcomes: TrialOutcome) -> Trial | None:
        """Return the first trial with the first of these outcomes that any trial has."""
        return next((trial for outcome in outcomes for trial in self.trials if trial.outcome == outcome), None)

    def put(self, trial: Trial) -> None:
        others = [other for other in self.trials if other.number != trial.number]
        self.trials = sorted([*others, trial], key=lambda each: each.number)


class Summary(Record):
    total: int = 0
    passed: int = 0
    failed: int = 0
    flaky: int = 0
    errored: int = 0
    not_run: int = 0
    pass_rate: float | None = None
    """The mean over measured cases of their share of passing trials."""
    trials: int = 0
    errored_trials: int = 0
    trials_missing_usage: int = Field(default=0, exclude_if=lambda count: not count)
    """With any, the run's usage and cost are unknown."""
    usage: Usage | None = None
    cost_usd: float | None = None
    duration_ms: int = 0
    pass_at_k: dict[int, float] = Field(default_factory=dict)
    pass_pow_k: dict[int, float] = Field(default_factory=dict)


class Shard(Record):
    index: int
    count: int
    filtered: bool
    """The cases that were split are only some of the suite's."""
    cases: dict[str, str]
    """The fingerprint of each case in any part, so that a merge can tell what is missing."""

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


class RunHead(RecordWithReasons):
    """A scorecard without its cases."""

    reason_fields = ("stop_reason",)

    schema_name: Literal["dsh-bench/scorecard"] = Field(default=SCHEMA, alias="schema")
    version: int = VERSION
    run_id: str = Field(pattern=r"^\w[\w.-]*$")
    suite_id: str = Field(pattern=r"^\w[\w.-]*$")
    suite_title: str = ""
    started_at: str
    finished_at: str | None = None
    complete: bool = False
    stop_reason: Reason | None = None
    filtered: bool = False
    """Only some of the suite's cases were chosen."""
    shard: Shard | None = None
    repeat: int = 1
    derived_from: list[str] = Field(default_factory=list)
    """The runs that were merged or regraded into this one."""
    beside: list[str] = Field(default_factory=list)
    """The runs of other targets whose trials took turns with this one's."""
    pooled_runs: list[str] = Field(default_factory=list, exclude_if=lambda runs: not runs)
    """In a pin, where its pooled trials came from."""
    is_pin: bool = Field(default=False, exclude=True)
    imported: bool = False
    """Its setup came from a file, not from this project's settings."""
    setup: Setup
    summary: Summary = Field(default_factory=Summary)

    @property
    def can_resume(self) -> bool:
        return not (self.imported or self.derived_from) and (not self.complete or self.summary.errored_trials > 0)


class Scorecard(RunHead):
    cases: list[CaseResult]

    @property
    def exit_code(self) -> Exit:
        if self.summary.failed or self.summary.flaky:
            return Exit.FAILED
        return Exit.OK if self.complete and not self.summary.errored_trials else Exit.NO_VERDICT

    def case(self, case_id: str) -> CaseResult | None:
        return next((case for case in self.cases if case.id == case_id), None)
