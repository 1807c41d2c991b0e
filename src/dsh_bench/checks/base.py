"""Defines what every assertion is given, and what it gives back."""

import os
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from dsh_bench import limits
from dsh_bench.agents.base import Play
from dsh_bench.documents.schema import Document, NonBlankText
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import AnyText, rewrite
from dsh_bench.judge.asking import Judge
from dsh_bench.reasons import Reason, ReasonError, joined
from dsh_bench.redaction import Redactor
from dsh_bench.results.scorecard import AssertionResult, Tally
from dsh_bench.results.trace import Trace, Usage
from dsh_bench.sandbox.sandbox import Sandbox


@dataclass
class Submission:
    """All that a finished agent left to be graded."""

    sandbox: Sandbox
    redact: Redactor
    fixture: Tree | None = None
    expect: Tree | None = None
    hidden: Tree | None = None
    answer: str = ""
    answer_cut: bool = False
    trace: Trace | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    duration_ms: int = 0
    task: str = ""
    judge: Judge | None = None
    judge_cost_usd: float = 0.0
    solution: Play | None = None
    is_control_run: bool = False
    """The work is the solution's, so a program that is missing is the machine's fault."""
    is_from_commit: bool = False
    outdated: tuple[str, ...] = ()
    """The tests that the case's commit deletes."""
    logs: dict[str, str] = field(default_factory=dict)
    tally: Tally | None = None
    """What the `tests` assertion that is being checked has found."""

    def as_stored(self, text: AnyText, limit: int = limits.DETAIL_CHARS) -> AnyText:
        """Redact and cut a text, and take the workspace's own path out of the paths in it."""
        prefix = self.sandbox.workspace.root + os.sep
        return self.redact.clip(rewrite(text, lambda piece: piece.replace(prefix, "")), limit)

    def whole_trace(self) -> Trace:
        """Return the trace, or raise `Unmeasured`, since an unread trace must not look like one without tool calls."""
        if not self.trace:
            raise Unmeasured(Reason("no-trace"))
        if self.trace.flaw:
            raise Unmeasured(self.trace.flaw)
        return self.trace


class Failed(ReasonError):
    """The assertion does not hold, for the reason given."""


class Unmeasured(ReasonError):
    """The check could not be made, through no fault of the agent."""


class Assertion(Document):
    judged: ClassVar[bool] = False
    reads: ClassVar[Literal["files", "answer", "trace"]] = "files"
    """The stored part that must be whole for it to be graded again."""

    kind: str
    metric: NonBlankText | None = None
    """A name under which the result is published, as 1 or 0."""

    @property
    def subject(self) -> str:
        return ""

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        """Say what was found, or raise `Failed` or `Unmeasured`. It may publish named figures in `metrics`."""
        raise NotImplementedError

    def result(self, submission: Submission, metrics: dict[str, float]) -> AssertionResult:
        """Run the check, and return its outcome as a record. The outcome is also published under `metric`."""
        result = AssertionResult(kind=self.kind, subject=self.subject, passed=False, judged=self.judged)
        try:
            result.detail, result.passed = self.check(submission, metrics), True
        except Failed as failure:
            result.detail = failure.reason
        except Unmeasured as obstacle:
            result.detail, result.error = obstacle.reason, True
        if self.metric and not result.error:
            metrics[self.metric] = min(metrics.get(self.metric, 1), float(result.passed))
        return result


class RuleResult(NamedTuple):
    """The outcome of one rule, in an assertion that has several."""

    name: str
    holds: bool
    failure: Reason


def all_hold(prefix: str, findings: list[RuleResult], metrics: dict[str, float]) -> None:
    """Publish each rule's outcome as a metric, and raise `Failed` unless all hold."""
    for finding in findings:
        metrics[prefix + finding.name] = min(metrics.get(prefix + finding.name, 1), float(finding.holds))
    if failures := [finding.failure for finding in findings if not finding.holds]:
        raise Failed(joined("; ", failures))


def quoted(text: str) -> str:
    """Quote a text for a detail, with its line breaks visible. Details are redacted and cut as a whole, later."""
    return '"' + text.replace("\r", "\\r").replace("\n", "\\n") + '"'
