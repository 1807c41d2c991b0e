"""JSON equality: key order is ignored, array order is kept, `true` is not `1`, and integers are exact."""

import json
from typing import Any

from dsh_bench.i18n import N_, say

_COMMON_PROBLEMS = (
    N_("Expecting value"),
    N_("Extra data"),
    N_("Expecting property name enclosed in double quotes"),
    N_("Expecting ',' delimiter"),
    N_("Expecting ':' delimiter"),
    N_("Unterminated string starting at"),
    N_("Invalid control character at"),
)


def parse(text: str) -> Any:
    """Raises `ValueError` on anything that is not strictly JSON."""

    def refuse(constant: str) -> None:
        raise ValueError(say("{constant} is not JSON", constant=constant))

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError(say("nested too deeply")) from None


def problem(error: ValueError) -> str:
    """Why `parse` refused a text, in the parser's own words."""
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    what = say(error.msg) if error.msg in _COMMON_PROBLEMS else error.msg
    place = {"line": error.lineno, "column": error.colno, "offset": error.pos}
    return say("{problem}: line {line} column {column} (char {offset})", problem=what, **place)


def difference(actual: Any, expected: Any, path: str = "$") -> str | None:
    """The first place where two values differ, in words."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if odd := sorted(expected.keys() ^ actual.keys()):
            cause = N_("{path} is missing") if odd[0] in expected else N_("{path} is not expected")
            return say(cause, path=f"{path}.{odd[0]}")
        children = ((actual[key], value, f"{path}.{key}") for key, value in expected.items())
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(actual) != len(expected):
            return say("{path} has {count} items (want {wanted})", path=path, count=len(actual), wanted=len(expected))
        children = ((actual[index], value, f"{path}[{index}]") for index, value in enumerate(expected))
    elif isinstance(actual, bool) == isinstance(expected, bool) and actual == expected:
        return None
    else:
        return say("{path} is {value} (want {wanted})", path=path, value=_shown(actual), wanted=_shown(expected))
    return next(filter(None, (difference(*child) for child in children)), None)


def contains(actual: Any, part: Any) -> bool:
    """Mappings may have more keys, at any depth. Lists, and all inside them, must be equal."""
    if isinstance(part, dict) and isinstance(actual, dict):
        return all(key in actual and contains(actual[key], value) for key, value in part.items())
    return difference(actual, part) is None


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return say("an object") if isinstance(value, dict) else say("an array")
    return json.dumps(value, ensure_ascii=False)
