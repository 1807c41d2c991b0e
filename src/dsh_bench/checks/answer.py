"""Defines the assertions on the agent's final answer, and the one on a file's JSON."""

from threading import Event
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from dsh_bench.checks import json_values
from dsh_bench.checks.base import Assertion, Failed, Submission, Unmeasured, quoted
from dsh_bench.checks.contents import regular_file, whole_text
from dsh_bench.checks.files import FileAssertion
from dsh_bench.checks.patterns import Pattern, matches
from dsh_bench.documents.schema import AnyJson, NonEmptyText, OneOrMore, Text
from dsh_bench.reasons import Reason


class AnswerAssertion(Assertion):
    reads = "answer"
    start_decides: ClassVar[bool] = False
    """The start of an answer that was cut is enough to tell that it does not hold."""

    negate: bool = False
    """Pass when the opposite holds."""

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        """Return whether the assertion holds before `negate` is applied, and what was found."""
        raise NotImplementedError

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        holds, finding = self.test(submission.answer, submission.sandbox.stop)
        if submission.answer_cut and not holds and not self.start_decides:
            raise Unmeasured(Reason("answer-too-long"))
        if holds == self.negate:
            raise Failed(finding.with_output(submission.answer.rstrip()))
        return finding


class AnswerEquals(AnswerAssertion):
    """The answer is exactly this text."""

    start_decides = True

    kind: Literal["answer-equals"]
    value: Text

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        equal = answer.replace("\r\n", "\n") == self.value
        return equal, Reason("answer-is" if equal else "answer-is-not", text=quoted(self.value))


class AnswerContains(AnswerAssertion):
    """The answer holds this text; or, given a list, all or any of them."""

    kind: Literal["answer-contains"]
    value: Annotated[tuple[NonEmptyText, ...], OneOrMore, Field(min_length=1)]
    match: Literal["all", "any"] = "all"
    ignore_case: bool = False

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        fold = str.lower if self.ignore_case else str
        text = fold(answer.replace("\r\n", "\n"))
        found = [value for value in self.value if fold(value) in text]
        if len(found) == len(self.value) or (found and self.match == "any"):
            return True, Reason("answer-holds", texts=", ".join(map(quoted, found)))
        lacking = (quoted(value) for value in self.value if value not in found)
        return False, Reason("answer-lacks", texts=", ".join(lacking))


class AnswerStartsWith(AnswerAssertion):
    """The answer starts with this text."""

    start_decides = True

    kind: Literal["answer-starts-with"]
    value: NonEmptyText

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        holds = answer.startswith(self.value)
        return holds, Reason("answer-starts-with" if holds else "answer-starts-otherwise", text=quoted(self.value))


class AnswerMatches(AnswerAssertion):
    """This regular expression is found in the answer."""

    kind: Literal["answer-matches"]
    value: Pattern

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        holds = matches(self.value, answer, stop)
        return holds, Reason("answer-matches" if holds else "answer-does-not-match", pattern=self.value)


class AnswerIsJson(AnswerAssertion):
    """The whole answer is JSON."""

    kind: Literal["answer-is-json"]

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        try:
            json_values.parse(answer)
        except ValueError as error:
            return False, Reason("answer-not-json", problem=json_values.problem(error))
        return True, Reason("answer-is-json")


class AnswerJsonEquals(AnswerAssertion):
    """The answer, read as JSON, equals this value."""

    kind: Literal["answer-json-equals"]
    value: AnyJson
    allow_bare_text: bool = False
    """Where the value is a string, the answer need not put it in quotes."""

    def test(self, answer: str, stop: Event) -> tuple[bool, Reason]:
        bare = self.allow_bare_text and answer.strip() == self.value
        difference = None if bare else _json_difference(answer, self.value)
        return not difference, difference or Reason("answer-equals-json")


class FileJsonEquals(FileAssertion):
    """The file, read as JSON, equals this value."""

    kind: Literal["file-json-equals"]
    value: AnyJson

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        if difference := _json_difference(whole_text(regular_file(submission, self.path)), self.value):
            raise Failed(difference)
        return Reason("file-equals-json")


def _json_difference(text: str, expected: object) -> Reason | None:
    try:
        return json_values.difference(json_values.parse(text), expected)
    except ValueError as error:
        return Reason("not-json", problem=json_values.problem(error))
