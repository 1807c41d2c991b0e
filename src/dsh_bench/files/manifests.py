"""Reads the dependencies that a project's manifests list."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

_REQUIREMENTS = re.compile(r"(^|/)(requirements/[^/]+|[^/]*requirements[^/]*)\.txt$")
_NAME = re.compile(r"@?\w[\w./-]*")


def is_manifest(path: str) -> bool:
    return path.rpartition("/")[2] in ("pyproject.toml", "Pipfile", "package.json") or is_requirements(path)


def is_requirements(path: str) -> bool:
    return _REQUIREMENTS.search(path) is not None


def parse_manifest(path: str, text: str) -> dict[str, Any]:
    """Parse a manifest in JSON or TOML. One that cannot be parsed counts as empty."""
    try:
        document = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def dependencies(path: str, text: str) -> list[str]:
    """List the names of a manifest's dependencies, for running and for development alike."""
    entries = text.splitlines() if is_requirements(path) else _entries(parse_manifest(path, text), is_listing=False)
    return [name[0] for entry in entries if (name := _NAME.match(entry.strip()))]


def _entries(value: object, *, is_listing: bool) -> Iterator[str]:
    if isinstance(value, list) and is_listing:
        yield from (each for each in value if isinstance(each, str))
    elif isinstance(value, dict):
        for key, inner in value.items():
            if is_listing and not isinstance(inner, list):
                yield key
            else:
                names_a_list = "ependenc" in key or (key in ("packages", "dev-packages") and isinstance(inner, dict))
                yield from _entries(inner, is_listing=is_listing or names_a_list)
