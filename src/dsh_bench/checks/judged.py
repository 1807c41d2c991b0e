"""Defines what the judge is asked: the two assertions that it decides, and the review that it only advises on."""

from typing import Any, Literal

from pydantic import Field

from dsh_bench.checks.base import Assertion, Submission
from dsh_bench.documents.schema import Document, NonBlankText
from dsh_bench.files.digest import digest
from dsh_bench.judge.asking import Judge, Question, score_in
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, Review

_DEFAULT_MIN_SCORE = 0.7
_FACTUALITY = """\
Compare the facts in the agent's answer with the reference answer. Disregard style and wording.
A: the answer is a subset of the reference, and agrees with it.
B: the answer is a superset of the reference, and agrees with it.
C: they hold the same facts.
D: they conflict.
E: they differ, but not in any fact."""


class JudgedAssertion(Assertion):
    judged = True
    reads = "answer"

    value: NonBlankText

    def question(self, task: str, answer: str) -> Question:
        raise NotImplementedError

    def result(self, submission: Submission, metrics: dict[str, float]) -> AssertionResult:
        assert submission.judge, "a run with a judged assertion does not start without a judge"
        ruling = submission.judge.ask(self.question(submission.task, submission.answer))
        submission.judge_cost_usd += ruling.cost_usd
        if self.metric and ruling.score is not None:
            metrics[self.metric] = ruling.score
        unscored = ruling.score is None
        return AssertionResult(
            kind=self.kind, passed=ruling.passed, detail=ruling.reason, error=unscored, judged=True, score=ruling.score
        )


class LlmRubric(JudgedAssertion):
    """In the judge's opinion, the answer meets this rubric."""

    kind: Literal["llm-rubric"]
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The least score that passes."""

    def question(self, task: str, answer: str) -> Question:
        return Question(
            f"Decide whether the agent's answer meets this rubric:\n{self.value}",
            {"TASK": task, "ANSWER": answer},
            '{"reason": "<one sentence>", "pass": <true or false>, "score": <0 to 1>}',
            self._read,
        )

    def _read(self, verdict: dict[str, Any]) -> tuple[float, bool] | None:
        passed = verdict.get("pass")
        score = score_in(verdict) if "score" in verdict else float(passed) if isinstance(passed, bool) else None
        if score is None or ("pass" in verdict and not isinstance(passed, bool)):
            return None
        least = self.threshold if self.threshold is not None else 0 if passed else _DEFAULT_MIN_SCORE
        return score, passed is not False and score >= least


class Factuality(JudgedAssertion):
    """In the judge's opinion, the answer does not conflict with this reference."""

    kind: Literal["factuality"]

    def question(self, task: str, answer: str) -> Question:
        def read(verdict: dict[str, Any]) -> tuple[float, bool] | None:
            category = str(verdict.get("category")).strip("() ").upper()
            return (float(category != "D"), category != "D") if category in tuple("ABCDE") else None

        return Question(
            f"{_FACTUALITY}\n\nThe reference answer:\n{self.value}",
            {"TASK": task, "ANSWER": answer},
            '{"reason": "<one sentence>", "category": "<A, B, C, D or E>"}',
            read,
        )


class ReviewRequest(Document):
    """What the judge is asked about the agent's work. Its opinion never decides the case."""

    criteria: NonBlankText
    min_score: float = Field(default=_DEFAULT_MIN_SCORE, ge=0, le=1)

    def ask(self, judge: Judge, task: str, artifacts: Artifacts) -> tuple[Review, float]:
        """Ask the judge, and return the review and its cost in dollars."""
        question = Question(
            f"Score the work from 0 (absent or off target) to 1 (fully met) on these criteria:\n{self.criteria}",
            {"TASK": task, "DIFF": artifacts.diff() or "(no file was changed)", "ANSWER": artifacts.answer},
            '{"reason": "<one sentence>", "score": <0 to 1>}',
            lambda verdict: None if (score := score_in(verdict)) is None else (score, score >= self.min_score),
        )
        ruling = judge.ask(question)
        review = Review(
            score=ruling.score,
            approved=None if ruling.score is None else ruling.passed,
            min_score=self.min_score,
            reason=ruling.reason,
            judge=judge.name,
            criteria_hash=digest(f"{self.criteria} {self.min_score}"),
        )
        return review, ruling.cost_usd
