"""Rewrites JavaScript's regular expressions for the `regex` package, which can put a time limit on a search.

The grammar is that of ECMA-262 without the `u` flag, with its Annex B. Nothing is passed on as it was written, so no
syntax that only the package knows can take effect. Both the pattern and the text are UTF-16 code units.
"""

import re
import struct
from collections import defaultdict
from functools import cache

from dsh_bench.i18n import _

Ranges = list[tuple[int, int]]

_LAST_UNIT = 0xFFFF
_LINE_ENDS = r"\n\r\u2028\u2029"
_SPACES = [(ord(space), ord(space)) for space in " \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"]
_SETS: dict[str, Ranges] = {
    "d": [(48, 57)],
    "w": [(48, 57), (65, 90), (95, 95), (97, 122)],
    "s": sorted([(9, 13), (0x2000, 0x200A), *_SPACES]),
}
_CONTROLS = {"b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_QUANTIFIER = r"(?:[*+?]|\{([0-9]+)(?:,([0-9]*))?\})\??"
_NAME = r"<((?![0-9])[\w$]+)>"
_GROUPS = re.compile(rf"\\.|\[(?:\\.|[^\]\\])*\]|(\((?!\?)|\(\?{_NAME})", re.DOTALL)


def code_units(text: str) -> str:
    """Convert a text to UTF-16 code units: a character beyond the Basic Multilingual Plane becomes two surrogates."""

    def split(run: re.Match[str]) -> str:
        return "".join(map(chr, struct.unpack(f"<{2 * len(run[0])}H", run[0].encode("utf-16-le"))))

    return text if text.isascii() else re.sub("[\U00010000-\U0010ffff]{1,4096}", split, text)


def translate(pattern: str) -> str:
    """Translate a pattern, to be compiled with `regex.ASCII`. Raise `ValueError` where JavaScript would refuse it."""
    return _Translator(code_units(pattern)).whole()


class _Translator:
    """A recursive-descent parser that returns the translation of each piece as it reads it."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, 0
        self._names: list[str | None] = [found[2] for found in _GROUPS.finditer(pattern) if found[1]]
        """The names of the capturing groups, in order, with None for each that has none."""
        self._captures = re.search(r"\\[1-9k]", pattern) is not None
        """Whether groups need to capture. Only a back reference can tell what a group holds."""
        self._flags: set[str] = set()
        self._backwards = False
        self._groups_seen = 0
        self._open_groups: list[int] = []

    def whole(self) -> str:
        if flags := self._take(r"\(\?([ims]+)\)"):
            self._flags = set(flags[1])
        translated = self._alternatives()
        if self._at < len(self._pattern):
            raise ValueError(_("a ) closes nothing"))
        return translated

    def _peek(self, expression: str) -> re.Match[str] | None:
        return re.compile(expression, re.DOTALL).match(self._pattern, self._at)

    def _take(self, expression: str) -> re.Match[str] | None:
        if found := self._peek(expression):
            self._at = found.end()
        return found

    def _alternatives(self) -> str:
        parts = []
        while self._peek(r"[^)]"):
            parts.append("|" if self._take(r"\|") else self._term())
        return "".join(parts)

    def _term(self) -> str:
        if self._peek(_QUANTIFIER):
            raise ValueError(_("there is nothing to repeat"))
        if self._take(r"\^"):
            return f"(?<![^{_LINE_ENDS}])" if "m" in self._flags else r"\A"
        if self._take(r"\$"):
            return f"(?![^{_LINE_ENDS}])" if "m" in self._flags else r"\Z"
        if boundary := self._take(r"\\[bB]"):
            return boundary[0]
        if behind := self._take(r"\(\?<[=!]"):
            return behind[0] + self._group_body(self._flags, backwards=True)
        first_group = self._groups_seen + 1
        atom = self._atom()
        if not (quantifier := self._take(_QUANTIFIER)):
            return atom
        if quantifier[2] and int(quantifier[1]) > int(quantifier[2]):
            raise ValueError(_("{part} is out of order", part=quantifier[0]))
        # Each repetition forgets what the groups inside it held, and a reference reads that as empty.
        inner = range(first_group, self._groups_seen + 1) if self._captures else ()
        forget = "".join(f"(?P<g{number}>)" for number in inner)
        return f"(?:{atom + forget if self._backwards else forget + atom}){quantifier[0]}"

    def _atom(self) -> str:
        if self._take(r"\."):
            return "(?s:.)" if "s" in self._flags else f"[^{_LINE_ENDS}]"
        if self._take(r"\("):
            return self._group()
        if self._take(r"\["):
            return self._class()
        if (reference := self._reference()) is not None:
            return reference
        return self._set(_as_ranges(self._member(in_class=False)))

    def _group(self) -> str:
        if ahead := self._take(r"\?[=!]"):
            return f"({ahead[0]}{self._group_body(self._flags, backwards=False)}"
        if modifiers := self._take(r"\?([ims]*)(?:-([ims]+))?:"):
            flags = (self._flags | set(modifiers[1])) - set(modifiers[2] or "")
            return "(?:" + self._group_body(flags, backwards=self._backwards)
        if not self._take(rf"\?{_NAME}") and self._peek(r"\?"):
            raise ValueError(
                _("JavaScript has no group that starts with {part}", part=self._pattern[self._at - 1 :][:3])
            )
        self._groups_seen += 1
        opening = f"(?P<g{self._groups_seen}>" if self._captures else "(?:"
        self._open_groups.append(self._groups_seen)
        body = self._group_body(self._flags, backwards=self._backwards)
        self._open_groups.pop()
        return opening + body

    def _group_body(self, flags: set[str], *, backwards: bool) -> str:
        """Translate the rest of a group, including its closing parenthesis."""
        outside = self._flags, self._backwards
        self._flags, self._backwards = flags, backwards
        body = self._alternatives()
        self._flags, self._backwards = outside
        if not self._take(r"\)"):
            raise ValueError(_("a {bracket} is never closed", bracket="("))
        return body + ")"

    def _reference(self) -> str | None:
        """Translate a back reference, if one comes next. A group that has captured nothing yet matches empty text."""
        if (numbered := self._peek(r"\\([1-9][0-9]*)")) and int(numbered[1]) <= len(self._names):
            self._at, numbers = numbered.end(), [int(numbered[1])]
        elif any(self._names) and (named := self._take(rf"\\k{_NAME}")):
            numbers = [number for number, name in enumerate(self._names, 1) if name == named[1]]
            if not numbers:
                raise ValueError(_("{part} names no group", part=named[0]))
        else:
            return None
        closed = "".join(f"(?(g{number})(?P=g{number}))" for number in numbers if number not in self._open_groups)
        return f"(?i:{closed})" if "i" in self._flags else f"(?:{closed})"

    def _class(self) -> str:
        negated = self._take(r"\^") is not None
        ranges: Ranges = []
        while not self._take(r"\]"):
            if self._at == len(self._pattern):
                raise ValueError(_("a {bracket} is never closed", bracket="["))
            start, low = self._at, self._member(in_class=True)
            if not self._take(r"-(?=[^\]])"):
                ranges += _as_ranges(low)
                continue
            high = self._member(in_class=True)
            if isinstance(low, list) or isinstance(high, list):  # As in [\w-.], where the hyphen is itself.
                ranges += [*_as_ranges(low), *_as_ranges(ord("-")), *_as_ranges(high)]
            elif low <= high:
                ranges.append((low, high))
            else:
                raise ValueError(_("{part} is out of order", part=self._pattern[start : self._at]))
        return self._set(ranges, negated=negated)

    def _member(self, *, in_class: bool) -> int | Ranges:
        """Read one code unit, or the set that an escape stands for."""
        if named_set := self._take(r"\\([dwsDWS])"):
            ranges = _SETS[named_set[1].lower()]
            return _complement(ranges) if named_set[1].isupper() else ranges
        if control := self._take(r"\\([btnvfr])"):
            return _CONTROLS[control[1]]
        if letter := self._take(r"\\c([A-Za-z0-9_])" if in_class else r"\\c([A-Za-z])"):
            return ord(letter[1]) % 32
        if hexadecimal := self._take(r"\\(?:x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4}))"):
            return int(hexadecimal[1] or hexadecimal[2], 16)
        if octal := self._take(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?)"):
            return int(octal[1], 8)
        if any(self._names) and self._peek(r"\\k"):
            raise ValueError(_("{part} names no group", part=r"\k"))
        if itself := self._take(r"\\[^c]|\\(?=c)|[^\\]"):
            return ord(itself[0][-1])
        raise ValueError(_("it ends with a backslash"))

    def _set(self, ranges: Ranges, *, negated: bool = False) -> str:
        if "i" in self._flags:
            ranges = _in_any_case(ranges)
        # The package's own negated sets go wrong when it merges them across alternatives.
        ranges = _complement(ranges) if negated else ranges
        members = "".join(rf"\u{low:04x}" if low == high else rf"\u{low:04x}-\u{high:04x}" for low, high in ranges)
        return f"[{members}]" if members else r"\U0010ffff"  # No code unit is that.


def _as_ranges(member: int | Ranges) -> Ranges:
    return [(member, member)] if isinstance(member, int) else member


def _complement(ranges: Ranges) -> Ranges:
    gaps, start = [], 0
    for low, high in sorted(ranges):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return [*gaps, (start, _LAST_UNIT)] if start <= _LAST_UNIT else gaps


def _in_any_case(ranges: Ranges) -> Ranges:
    def holds(unit: int) -> bool:
        return any(low <= unit <= high for low, high in ranges)

    others = [unit for units in _case_families() if any(map(holds, units)) for unit in units if not holds(unit)]
    return [*ranges, *((unit, unit) for unit in others)]


@cache
def _case_families() -> list[list[int]]:
    """Group the code units that share a capital. A letter beyond ASCII never counts as one within it."""
    families = defaultdict(list)
    for unit in range(_LAST_UNIT + 1):
        capital = chr(unit).upper()
        stands_alone = len(capital) > 1 or (unit > 127 and capital.isascii())
        families[chr(unit) if stands_alone else capital].append(unit)
    return [units for units in families.values() if len(units) > 1]
