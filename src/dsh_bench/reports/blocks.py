"""Defines the blocks that describe a report before it is drawn in the terminal, in Markdown or in HTML.

Every string in a block is literal text. It is the renderer that keeps it so.
"""

import re
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "good", "bad", "warn", "quiet"]

TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "fixed", "improved", "stable", "ok", "proven"), "good"),
    **dict.fromkeys(("fail", "regressed", "vacuous", "unpassable"), "bad"),
    **dict.fromkeys(("flaky", "error", "errored", "unclear", "inconclusive", "unproven"), "warn"),
    **dict.fromkeys(("not-run", "unchanged", "edited", "added", "removed"), "quiet"),
}

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def literal(text: str) -> str:
    """Strip colour codes from outside text, and replace characters that a terminal would obey or a parser refuse."""
    return _UNSAFE.sub("\ufffd", _COLOUR_CODE.sub("", text).replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    """Make a text safe, join its lines, and cut it to `width` characters."""
    line = " ".join(literal(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    tone: Tone = "plain"


@dataclass(frozen=True)
class Line:
    text: str
    tone: Tone = "plain"
    indent: int = 0


@dataclass(frozen=True)
class Code:
    text: str
    language: Literal["text", "diff"] = "text"
    indent: int = 1


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str | Line]]
    right: tuple[int, ...] = ()
    """The columns that hold numbers."""


Block = Heading | Line | Code | Table
