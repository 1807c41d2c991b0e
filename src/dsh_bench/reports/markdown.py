"""Renders blocks as Markdown that is fit to paste into an issue."""

import math
import re
from collections.abc import Iterable
from itertools import accumulate

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Code, Heading, Line, Table, literal

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def markdown(blocks: Iterable[Block], most_bytes: float = math.inf) -> str:
    """Render the blocks. Past `most_bytes` the middle is cut between blocks, since a report ends with its verdict."""
    texts = list(map(_block, blocks))
    sizes = [len(text.encode()) + 2 for text in texts]
    if sum(sizes) > most_bytes:
        head = sum(total < most_bytes / 2 for total in accumulate(sizes))
        tail = sum(total < most_bytes / 2 for total in accumulate(reversed(sizes)))
        texts[head : len(texts) - tail] = [_("… cut here. `bench show` and `bench compare` have the rest.")]
    return "\n\n".join(texts) + "\n"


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
