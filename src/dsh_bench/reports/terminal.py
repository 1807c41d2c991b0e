"""Renders blocks as terminal text. It reads without colour, and no outside text is taken for markup."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from dsh_bench.reports.blocks import Block, Code, Heading, Line, Table, Tone, literal, one_line

STYLES: dict[Tone, str] = {"plain": "", "good": "green", "bad": "red", "warn": "yellow", "quiet": "dim"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def terminal(blocks: Iterable[Block]) -> Text:
    text = Text(end="")
    after_gap = True
    for block in blocks:
        if isinstance(block, Heading) and block.level < 3 and not after_gap:
            text.append("\n")
        after_gap = block == Line("")
        for piece, style in _pieces(block):
            text.append(piece, style or None)
    return text


def _pieces(block: Block) -> Iterator[tuple[str, str]]:
    match block:
        case Heading():
            indent = "  " if block.level > 2 else ""
            yield f"{indent}{one_line(block.text, 400)}\n", f"bold {STYLES[block.tone]}".strip()
        case Line():
            yield from (
                (f"{'  ' * block.indent}{line}\n", STYLES[block.tone]) for line in literal(block.text).split("\n")
            )
        case Code():
            for line in literal(block.text).expandtabs(4).split("\n"):
                yield "  " * block.indent + "│ ", "dim"
                yield f"{line}\n", _DIFF_STYLES.get(line[:1], "") if block.language == "diff" else ""
        case Table():
            yield from _table(block)


def _table(table: Table) -> Iterator[tuple[str, str]]:
    rows = [[Line(title, "quiet") for title in table.header]] if any(table.header) else []
    rows += [[Line(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    texts = [[one_line(cell.text, 400) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    for row, line in zip(rows, texts, strict=True):
        last = max((index for index, text in enumerate(line) if text), default=0)
        for index, text in enumerate(line[: last + 1]):
            gap = " " * (widths[index] - cell_len(text))
            after = gap if index < last else ""
            yield "  " + (gap + text if index in table.right else text + after), STYLES[row[index].tone]
        yield "\n", ""
