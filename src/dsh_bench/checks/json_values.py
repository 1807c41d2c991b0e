"""Compares JSON values: key order is ignored, array order is kept, `true` is not `1`, and integers are exact."""

import json
from typing import Any

from dsh_bench.reasons import Reason

_COMMON_PROBLEMS = {
    "Expecting value": "json-expects-value",
    "Extra data": "json-extra-data",
    "Expecting property name enclosed in double quotes": "json-expects-name",
    "Expecting ',' delimiter": "json-expects-comma",
    "Expecting ':' delimiter": "json-expects-colon",
    "Unterminated string starting at": "json-open-string",
    "Invalid control character at": "json-control-character",
}
"""The codes of what Python's parser says most often, so that those can be translated."""


def parse(text: str) -> Any:
    """Parse a text, and raise `ValueError` on anything that is not strictly JSON."""

    def refuse(constant: str) -> None:
        raise ValueError(Reason("json-bad-constant", constant=constant))

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError(Reason("json-too-deep")) from None


def problem(error: ValueError) -> str:
    """Say why `parse` refused a text, in the parser's own words."""
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    what = Reason(_COMMON_PROBLEMS[error.msg]) if error.msg in _COMMON_PROBLEMS else error.msg
    return Reason("json-syntax", problem=what, line=error.lineno, column=error.colno, offset=error.pos)


def difference(actual: Any, expected: Any, path: str = "$") -> Reason | None:
    """Describe the first place where two values differ, or return None if they are equal."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if odd := sorted(expected.keys() ^ actual.keys()):
            return Reason("path-missing" if odd[0] in expected else "json-unexpected-key", path=f"{path}.{odd[0]}")
        children = ((actual[key], value, f"{path}.{key}") for key, value in expected.items())
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(actual) != len(expected):
            return Reason("json-other-length", path=path, count=len(actual), wanted=len(expected))
        children = ((actual[index], value, f"{path}[{index}]") for index, value in enumerate(expected))
    elif isinstance(actual, bool) == isinstance(expected, bool) and actual == expected:
        return None
    else:
        return Reason("json-other-value", path=path, value=_shown(actual), wanted=_shown(expected))
    return next(filter(None, (difference(*child) for child in children)), None)


def contains(actual: Any, part: Any) -> bool:
    """Tell whether `actual` holds `part`.

    Its mappings may have more keys, at any depth. Lists, and all inside them, must be equal.
    """
    if isinstance(part, dict) and isinstance(actual, dict):
        return all(key in actual and contains(actual[key], value) for key, value in part.items())
    return difference(actual, part) is None


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return Reason("json-object" if isinstance(value, dict) else "json-array")
    return json.dumps(value, ensure_ascii=False)
