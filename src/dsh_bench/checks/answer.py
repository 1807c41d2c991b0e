"""Assertions on what the agent finally said."""

from threading import Event
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from dsh_bench.checks import json_values
from dsh_bench.checks.base import Assertion, Failed, Submission, Unmeasured, quoted
from dsh_bench.checks.contents import regular_file, whole_text
from dsh_bench.checks.files import FileAssertion
from dsh_bench.checks.patterns import Pattern, matches
from dsh_bench.documents.schema import AnyJson, NonEmptyText, OneOrMore, Text
from dsh_bench.i18n import N_, joined, say


class AnswerAssertion(Assertion):
    reads = "answer"
    start_decides: ClassVar[bool] = False
    """The start of an answer that was cut is enough to tell that it does not hold."""

    negate: bool = False
    """Pass when the opposite holds."""

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        """Whether it holds, and what was found."""
        raise NotImplementedError

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        holds, finding = self.test(submission.answer, submission.sandbox.stop)
        if submission.answer_cut and not holds and not self.start_decides:
            raise Unmeasured(say("the answer is too long to be checked whole"))
        if holds == self.negate:
            raise Failed(joined("\n", [finding, submission.answer.rstrip()]))
        return finding


class AnswerEquals(AnswerAssertion):
    """The answer is exactly this text."""

    start_decides = True

    kind: Literal["answer-equals"]
    value: Text

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        equal = answer.replace("\r\n", "\n") == self.value
        return equal, say(
            N_("the answer is {text}") if equal else N_("the answer is not {text}"), text=quoted(self.value)
        )


class AnswerContains(AnswerAssertion):
    """The answer holds this text; or, given a list, all or any of them."""

    kind: Literal["answer-contains"]
    value: Annotated[tuple[NonEmptyText, ...], OneOrMore, Field(min_length=1)]
    match: Literal["all", "any"] = "all"
    ignore_case: bool = False

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        fold = str.lower if self.ignore_case else str
        text = fold(answer.replace("\r\n", "\n"))
        found = [value for value in self.value if fold(value) in text]
        if len(found) == len(self.value) or (found and self.match == "any"):
            return True, say("the answer holds {texts}", texts=", ".join(map(quoted, found)))
        lacking = (quoted(value) for value in self.value if value not in found)
        return False, say("the answer lacks {texts}", texts=", ".join(lacking))


class AnswerStartsWith(AnswerAssertion):
    """The answer starts with this text."""

    start_decides = True

    kind: Literal["answer-starts-with"]
    value: NonEmptyText

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        holds = answer.startswith(self.value)
        cause = N_("the answer starts with {text}") if holds else N_("the answer does not start with {text}")
        return holds, say(cause, text=quoted(self.value))


class AnswerMatches(AnswerAssertion):
    """This regular expression is found in the answer."""

    kind: Literal["answer-matches"]
    value: Pattern

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        holds = matches(self.value, answer, stop)
        cause = N_("/{pattern}/ matches the answer") if holds else N_("/{pattern}/ does not match the answer")
        return holds, say(cause, pattern=self.value)


class AnswerIsJson(AnswerAssertion):
    """The whole answer is JSON."""

    kind: Literal["answer-is-json"]

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        try:
            json_values.parse(answer)
        except ValueError as error:
            return False, say("the answer is not JSON: {problem}", problem=json_values.problem(error))
        return True, say("the answer is JSON")


class AnswerJsonEquals(AnswerAssertion):
    """The answer, read as JSON, equals this value."""

    kind: Literal["answer-json-equals"]
    value: AnyJson
    allow_bare_text: bool = False
    """Where the value is a string, the answer need not put it in quotes."""

    def test(self, answer: str, stop: Event) -> tuple[bool, str]:
        bare = self.allow_bare_text and answer.strip() == self.value
        difference = None if bare else _json_difference(answer, self.value)
        return not difference, difference or say("the answer equals the JSON value")


class FileJsonEquals(FileAssertion):
    """The file, read as JSON, equals this value."""

    kind: Literal["file-json-equals"]
    value: AnyJson

    def check(self, submission: Submission, metrics: dict[str, float]) -> str:
        if difference := _json_difference(whole_text(regular_file(submission, self.path)), self.value):
            raise Failed(difference)
        return say("it equals the JSON value")


def _json_difference(text: str, expected: object) -> str | None:
    try:
        return json_values.difference(json_values.parse(text), expected)
    except ValueError as error:
        return say("it is not JSON: {problem}", problem=json_values.problem(error))
