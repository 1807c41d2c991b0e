"""Turns the agent's diff into lines to draw."""

import re
import time
from collections.abc import Iterator
from pathlib import PurePosixPath

from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Span, Text

from dsh_bench.reports.blocks import literal
from dsh_bench.tui.text import styled

_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_COLOURED_LINES = 500
_COLOURED_WIDTH = 200
_COLOURING_SECONDS = 0.3  # Some lexers take far more than linear time.
_LEXERS = {"h": "c", "mjs": "js", "yml": "yaml"}
# Red and green are left to mean removed and added.
_THEME = ANSISyntaxTheme(
    {
        ("Comment",): Style(dim=True, italic=True),
        ("Keyword",): Style(color="blue", bold=True),
        ("Literal", "Number"): Style(color="magenta"),
        ("Literal", "String"): Style(color="yellow"),
        ("Name", "Builtin"): Style(color="blue"),
        ("Name", "Class"): Style(bold=True),
        ("Name", "Function"): Style(bold=True),
        ("Name", "Tag"): Style(color="blue"),
        ("Operator", "Word"): Style(color="blue", bold=True),
    }
)


def diff_lines(diff: str) -> Iterator[Text]:
    """Return the lines of a diff, with a heading for each file, line numbers and syntax colours.

    The call finds the colours, so it belongs on a thread. The lines are made only as they are asked for.
    """
    lines = diff.split("\n")
    return _numbered_lines(lines, dict(_syntax_spans(lines[:_COLOURED_LINES])))


def _numbered_lines(lines: list[str], coloured: dict[int, list[Span]]) -> Iterator[Text]:
    old = new = 0
    for index, raw in enumerate(lines):
        line = _printable(raw)
        if name := _file_at(lines, index):
            if index:
                yield Text()
            yield styled(name, bold=True)
        elif index and _file_at(lines, index - 1):
            continue
        elif hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield Text.assemble((line, "cyan"))
        elif (sign := line[:1]) in ("+", "-", " "):
            code = Text(line)
            code.spans = [span.move(1) for span in coloured.get(index, ())]
            code.stylize_before({"+": "green", "-": "red"}.get(sign, ""))
            yield Text.assemble((f"{old if sign == '-' else new:>4} ", "dim"), code)
            if sign != "+":
                old += 1
            if sign != "-":
                new += 1
        else:
            yield styled(line, "quiet")


def _syntax_spans(lines: list[str]) -> Iterator[tuple[int, list[Span]]]:
    """Yield the syntax colours of each hunk's new side, by line. Removed lines stay all red."""
    hunks: list[tuple[str, dict[int, str]]] = []
    suffix = ""
    for index, line in enumerate(lines):
        if name := _file_at(lines, index):
            suffix = PurePosixPath(name).suffix[1:]
        elif _HUNK.match(line):
            hunks.append((_LEXERS.get(suffix, suffix), {}))
        elif hunks and line.startswith(("+", " ")) and not _file_at(lines, index - 1):
            hunks[-1][1][index] = _printable(line[:_COLOURED_WIDTH])[1:]
    deadline = time.thread_time() + _COLOURING_SECONDS
    for language, code in hunks:
        text = Text.assemble(*_tokens("\n".join(code.values()), language, deadline))
        for (index, plain), lexed in zip(code.items(), text.split(allow_blank=True), strict=False):
            if lexed.plain == plain:  # A lexer may drop or change characters.
                yield index, lexed.spans


def _tokens(code: str, language: str, deadline: float) -> Iterator[tuple[str, Style]]:
    if not (lexer := Syntax(code, language).lexer):
        return
    for kind, text in lexer.get_tokens(code):
        if time.thread_time() > deadline:
            return
        yield text, _THEME.get_style_for_token(kind)


def _printable(line: str) -> str:
    return literal(line).expandtabs(4)


def _file_at(lines: list[str], index: int) -> str:
    """Return the name of the file whose header starts here, if one does."""
    if not lines[index].startswith(("--- a/", "--- /dev/null")) or index + 1 == len(lines):
        return ""
    old, new = lines[index], lines[index + 1]
    if new.startswith("+++ b/"):
        return new.removeprefix("+++ b/")
    if new.startswith("+++ /dev/null") and old.startswith("--- a/"):
        return old.removeprefix("--- a/")
    return ""
