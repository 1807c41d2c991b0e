"""Excerpts of a commit's new tests, for its task."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise

from dsh_bench.cases.history.fix import Edit, Fix
from dsh_bench.results.scorecard import FailingTest

_MOST_EXAMPLES, _MOST_LINES, _CONTEXT_LINES = 2, 40, 3


def examples(fix: Fix, failing: Sequence[FailingTest]) -> list[str]:
    """The failing tests that the commit wrote or changed, or else its first new lines."""
    excerpts = []
    for name in dict.fromkeys(function_of(test.name) for test in failing):
        for file in fix.tests:
            places = _lines_of_test(file.lines, name)
            if not set(places).isdisjoint(file.added):
                excerpts.append(_excerpt(file, places))
        if len(excerpts) >= _MOST_EXAMPLES:
            break
    return excerpts[:_MOST_EXAMPLES] or [_excerpt(file, file.added) for file in fix.tests if file.added][:1]


def function_of(test_name: str) -> str:
    """The words by which a test is found in its file."""
    if ".py::" in test_name:
        return test_name.partition("[")[0].rpartition("::")[2]
    last = test_name.rpartition("::")[2].rpartition(" > ")[2]
    return last if " " in last else last.partition("/")[0].rpartition(".")[2]


def _lines_of_test(lines: list[str], name: str) -> range:
    """Going by their indentation. It is empty if there is no such test."""
    heading = re.compile(rf"(\b(def|fn|func|void) |['\"`]){re.escape(name)}[(<'\"`]")
    start = next((index for index, line in enumerate(lines) if heading.search(line)), None)
    if start is None:
        return range(0)
    depth, end = _depth(lines[start]), start + 1
    while end < len(lines) and _is_inside(lines[end], depth):
        end += 1
    while start and _is_decorator(lines[start - 1]):
        start -= 1
    return range(start, end)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_inside(line: str, depth: int) -> bool:
    closes_it = _depth(line) == depth and line.lstrip().startswith((")", "]", "}"))
    return closes_it or not line.strip() or _depth(line) > depth


def _is_decorator(line_above: str) -> bool:
    """Or an attribute or a comment: anything but a gap, or the end of other code."""
    return bool(line_above.strip()) and not line_above.rstrip().endswith(("{", ":", "}", ";"))


def _excerpt(file: Edit, places: Sequence[int]) -> str:
    """Of a long test, only what lies near the new lines."""
    if len(places) > _MOST_LINES:
        near = {index + step for index in file.added for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
        places = [index for index in places if index in near][:_MOST_LINES]
    lines = [file.lines[places[0]]]
    for previous, index in pairwise(places):
        if index > previous + 1:
            lines.append("…")
        lines.append(file.lines[index])
    return textwrap.indent(textwrap.dedent("\n".join(lines)).strip("\n"), "    ")
