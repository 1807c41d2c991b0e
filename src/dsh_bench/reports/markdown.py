"""Blocks as Markdown that is fit to paste into an issue."""

import re
from collections.abc import Iterable

from dsh_bench.reports.blocks import Block, Code, Heading, Line, Table, literal

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * (block.level + 1)} {_inline(block.text)}"
        case Line():
            return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", _inline(block.text))
        case Code():
            text = literal(block.text)
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{block.language}\n{text}\n{fence}"
        case Table():
            rule = ["--:" if index in block.right else "---" for index in range(len(block.header))]
            rows = ([_inline(cell if isinstance(cell, str) else cell.text) for cell in row] for row in block.rows)
            return "\n".join(f"| {' | '.join(row)} |" for row in (list(map(_inline, block.header)), rule, *rows))


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(literal(text).split()))
