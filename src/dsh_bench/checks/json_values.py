"""JSON equality: key order is ignored, array order is kept, `true` is not `1`, and integers are exact."""

import json
from typing import Any


def parse(text: str) -> Any:
    """Raises `ValueError` on anything that is not strictly JSON."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def difference(actual: Any, expected: Any, path: str = "$") -> str | None:
    """The first place where two values differ, in words."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if odd := sorted(expected.keys() ^ actual.keys()):
            return f"{path}.{odd[0]} is {'missing' if odd[0] in expected else 'not expected'}"
        children = ((actual[key], value, f"{path}.{key}") for key, value in expected.items())
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(actual) != len(expected):
            return f"{path} has {len(actual)} items (want {len(expected)})"
        children = ((actual[index], value, f"{path}[{index}]") for index, value in enumerate(expected))
    elif isinstance(actual, bool) == isinstance(expected, bool) and actual == expected:
        return None
    else:
        return f"{path} is {_shown(actual)} (want {_shown(expected)})"
    return next(filter(None, (difference(*child) for child in children)), None)


def contains(actual: Any, part: Any) -> bool:
    """Mappings may have more keys, at any depth. Lists, and all inside them, must be equal."""
    if isinstance(part, dict) and isinstance(actual, dict):
        return all(key in actual and contains(actual[key], value) for key, value in part.items())
    return difference(actual, part) is None


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "an array"
    return json.dumps(value, ensure_ascii=False)
