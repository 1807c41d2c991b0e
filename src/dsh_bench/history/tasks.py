"""Writes the task of a case from a commit: what is wrong and what the tests need, but not how to fix it."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dsh_bench.history.candidates import Candidate
from dsh_bench.history.fix import Edit, Fix
from dsh_bench.history.needs import Need, leaks_in, missing_from, needs
from dsh_bench.judge.asking import Judge, Question
from dsh_bench.results.scorecard import FailingTest

_REFERENCES = re.compile(r"\s*\((?:fix(?:es)? |closes )?#\d+\)|^(?:fix(?:es)?|closes) #\d+\s*[:,-]\s*", re.IGNORECASE)
_NEVER_RAN = ("test-never-ran", "test-never-ran-because")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_SYMPTOMS, _SYMPTOM_END_LINES, _SYMPTOM_WIDTH = 5, 3, 200
_DRAFT_CHARS = 6_000
_NEUTRAL_SUBJECT = "The project does not behave as the tests below expect"
_CLOSING = "Change the project's code so that this works, and keep the existing tests passing."
_DRAFTING = (
    "This is not a grading task. Write the bug report or feature request that a user would have filed before this "
    "commit was made. Say what they do, what happens today and what should happen, with a short example. A developer "
    "must be able to pass the new tests from your report alone, so cover each behaviour that they check, and give "
    "each required name and text exactly. Do not mention tests, and do not say how to fix it or name inner functions."
)
_MOST_EXAMPLES, _MOST_LINES, _CONTEXT_LINES = 2, 40, 3


@dataclass(frozen=True)
class WrittenTask:
    text: str
    written_by: str | None = None
    """The model, if one wrote it."""


def bare_subject(candidate: Candidate) -> str:
    """Strip a commit's subject of its references to issues, such as "Fix #12:"."""
    return _REFERENCES.sub("", candidate.subject).strip()


def plain_task(candidate: Candidate, fix: Fix, failing: Sequence[FailingTest]) -> WrittenTask:
    """Write a task without a model, from the commit's subject and its failing tests."""
    subject = bare_subject(candidate)
    if not subject or subject.startswith("Merge ") or leaks_in(subject, fix, failure_text(failing)):
        subject = _NEUTRAL_SUBJECT
    paragraphs = [subject]
    if failures := list(_symptom_lines(failing)):
        paragraphs += ["What goes wrong today, in tests that you may not have:", "\n".join(failures)]
    if shown := examples(fix, failing):
        paragraphs += ["For example, this should pass:", *shown]
    # A name that only stands in a test or its message has not been asked for.
    return WrittenTask(_assemble_task(paragraphs, needs(fix)))


def drafted_task(
    judge: Judge, candidate: Candidate, fix: Fix, plain: WrittenTask, failing: Sequence[FailingTest]
) -> WrittenTask | str:
    """Have the judge's model write the task, or return why that failed. The model is not shown the fix."""
    texts = {
        "commit message": candidate.message,
        "facts": plain.text,
        "new tests": "\n\n".join(f"{test.path}\n{test.surroundings(3)}" for test in fix.tests),
    }

    def read(reply: dict[str, object]) -> tuple[float, bool] | None:
        report = reply.get("report")
        return (1, True) if isinstance(report, str) and report.strip() else None

    ruling = judge.ask(Question(_DRAFTING, texts, '{"report": "the text, in Markdown"}', read, "report", _DRAFT_CHARS))
    if ruling.score is None:
        return ruling.reason
    if leaked := leaks_in(ruling.reason, fix, failure_text(failing)):
        return f"the draft gave the fix away: {', '.join(leaked)}"
    report = ruling.reason.strip()
    return WrittenTask(_assemble_task([report], missing_from(report, fix)), judge.name.partition(" at ")[0])


def failure_text(failing: Sequence[FailingTest]) -> str:
    """Join the names and messages of failing tests into one text."""
    return "\n".join(f"{test.name}\n{test.message}" for test in failing)


def _assemble_task(paragraphs: list[str], missing: list[Need]) -> str:
    if missing:
        paragraphs = [*paragraphs, "The tests rely on these new names and texts:", "\n".join(map(_bullet, missing))]
    return "\n\n".join([*paragraphs, _CLOSING]) + "\n"


def _bullet(need: Need) -> str:
    return f'- the text "{need.shown}"' if need.is_text else f"- `{need.shown}`"


def _symptom_lines(failing: Sequence[FailingTest]) -> Iterator[str]:
    """Format the failures as a list, with each message once, and few of any one test function."""
    messages: set[str] = set()
    functions: Counter[str] = Counter()
    for test in failing:
        function = function_name(test.name)
        functions[function] += 1
        message = test.message.outside_text if test.message.code in _NEVER_RAN else test.message
        if message in ("", *messages) or functions[function] > 2 or len(messages) == _SYMPTOMS:
            continue
        messages.add(message)
        text = _ADDRESS.sub("", message)
        lines = [line.rstrip()[:_SYMPTOM_WIDTH] for line in text.splitlines() if line.strip()]
        if len(lines) > 2 * _SYMPTOM_END_LINES:
            lines[_SYMPTOM_END_LINES:-_SYMPTOM_END_LINES] = ["…"]
        yield f"- {test.name}" if test.ran else "- Tests do not run:"
        yield textwrap.indent("\n".join(lines), "    ")


def examples(fix: Fix, failing: Sequence[FailingTest]) -> list[str]:
    """Quote the failing tests that the commit wrote or changed, or else its first new lines."""
    excerpts = []
    for name in dict.fromkeys(function_name(test.name) for test in failing):
        for file in fix.tests:
            places = _lines_of_test(file.lines, name)
            if not set(places).isdisjoint(file.added):
                excerpts.append(_excerpt(file, places))
        if len(excerpts) >= _MOST_EXAMPLES:
            break
    return excerpts[:_MOST_EXAMPLES] or [_excerpt(file, file.added) for file in fix.tests if file.added][:1]


def function_name(test_name: str) -> str:
    """Extract the words by which a test is found in its file."""
    if ".py::" in test_name:
        return test_name.partition("[")[0].rpartition("::")[2]
    last = test_name.rpartition("::")[2].rpartition(" > ")[2]
    return last if " " in last else last.partition("/")[0].rpartition(".")[2]


def _lines_of_test(lines: list[str], name: str) -> range:
    """Find a test's lines by their indentation. The range is empty if there is no such test."""
    heading = re.compile(rf"(\b(def|fn|func|void) |['\"`]){re.escape(name)}[(<'\"`]")
    start = next((index for index, line in enumerate(lines) if heading.search(line)), None)
    if start is None:
        return range(0)
    depth, end = _indentation(lines[start]), start + 1
    while end < len(lines) and _is_inside(lines[end], depth):
        end += 1
    while start and _is_decorator(lines[start - 1]):
        start -= 1
    return range(start, end)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_inside(line: str, depth: int) -> bool:
    closes_it = _indentation(line) == depth and line.lstrip().startswith((")", "]", "}"))
    return closes_it or not line.strip() or _indentation(line) > depth


def _is_decorator(line_above: str) -> bool:
    """Tell whether a line belongs to the test below, as a decorator, an attribute or a comment.

    That is anything but a gap, or the end of other code.
    """
    return bool(line_above.strip()) and not line_above.rstrip().endswith(("{", ":", "}", ";"))


def _excerpt(file: Edit, places: Sequence[int]) -> str:
    """Quote these lines of a file. Of a long test, only what lies near the new lines is kept."""
    if len(places) > _MOST_LINES:
        near = {index + step for index in file.added for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
        places = [index for index in places if index in near][:_MOST_LINES]
    lines = [file.lines[places[0]]]
    for previous, index in pairwise(places):
        if index > previous + 1:
            lines.append("…")
        lines.append(file.lines[index])
    return textwrap.indent(textwrap.dedent("\n".join(lines)).strip("\n"), "    ")
