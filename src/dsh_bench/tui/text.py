"""Turns report blocks and outside text into lines to draw."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text
from textual.content import Content

from dsh_bench.errors import Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, Tone, one_line
from dsh_bench.reports.terminal import STYLES, terminal

BARS = "▁▂▃▄▅▆▇█"
_CODE_LINES_AT_ONCE = 50
_MAX_LINE_CHARS = 2000  # Wrapping takes more than linear time, so a longer line is drawn as several.
_MARGIN = re.compile(r" *(│ )?")
_CONSOLE = Console(width=80, color_system=None)


def styled(text: str, tone: Tone = "plain", *, bold: bool = False) -> Text:
    style = f"{STYLES[tone]} bold".strip() if bold else STYLES[tone]
    return Text.assemble((one_line(text, 400), style))


def label(text: str) -> Content:
    """Return literal text for Textual's own titles and options, which would read a string as markup."""
    return Content(one_line(text))


def outcome_cell(outcome: str) -> Line:
    return Line(f"{phrases.SYMBOLS[outcome]} {phrases.word(outcome)}", TONES[outcome])


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Pad or cut the text to exactly `width` cells."""
    gap = width - cell_len(text)
    if gap < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * gap + text if right else text + " " * gap


def join_styled(pieces: Iterable[tuple[str, str]]) -> Text:
    """Join texts and their styles. Neighbours of one style become one span, since each takes time to draw."""
    groups = groupby(pieces, key=lambda piece: piece[1])
    return Text.assemble(*(("".join(text for text, _style in group), style) for style, group in groups))


def sparkline(rates: Iterable[float | None]) -> str:
    return "".join("·" if rate is None else BARS[int(rate * (len(BARS) - 1))] for rate in rates)


def block_lines(blocks: Iterable[Block | Text]) -> Iterator[Text]:
    """Yield the blocks as lines, on demand, so that a huge output costs nothing until it is scrolled to."""
    for index, block in enumerate(blocks):
        if isinstance(block, Text):
            yield block
            continue
        if index and isinstance(block, Heading) and block.level < 3:
            yield Text()
        for part in _split_code(block):
            yield from terminal([part]).split()


def _split_code(block: Block) -> Iterator[Block]:
    if not isinstance(block, Code):
        yield block
        return
    lines = block.text.split("\n")
    for start in range(0, len(lines), _CODE_LINES_AT_ONCE):
        yield replace(block, text="\n".join(lines[start : start + _CODE_LINES_AT_ONCE]).removesuffix("\r"))


def wrapped(line: Text, width: int) -> Iterator[Text]:
    """Wrap a line at `width`. Continuation lines keep the margin of the first."""
    if cell_len(line.plain) <= width:
        yield line
        return
    found = _MARGIN.match(line.plain)
    size = min(found.end() if found else 0, width // 2)
    for start in range(size, len(line), _MAX_LINE_CHARS):
        for piece in line[start : start + _MAX_LINE_CHARS].wrap(_CONSOLE, max(width - size, 2)):
            yield line[:size] + piece


def problem_blocks(problems: Iterable[Problem]) -> Iterator[Block]:
    for index, problem in enumerate(problems):
        if index:
            yield Line("")
        if problem.place:
            yield Line(problem.place, "warn")
        yield Line(problem.cause)
        if problem.hint:
            yield Line(_("hint: {hint}", hint=problem.hint), "quiet")
