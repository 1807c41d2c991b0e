"""What a layout is, and what it is worked out from."""

import posixpath
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dsh_bench.files.manifests import parsed


@dataclass(frozen=True)
class Layout:
    test: str
    prepare: str | None


@dataclass(frozen=True)
class Files:
    """A commit's files."""

    paths: frozenset[str]
    text: Callable[[str], str]

    def document(self, path: str) -> dict[str, Any]:
        return parsed(path, self.text(path)) if path in self.paths else {}

    def nearest(self, name: str, path: str) -> str | None:
        """The folder at or above this path's that holds such a file. The top is ""."""
        while path:
            path = posixpath.dirname(path)
            if posixpath.join(path, name) in self.paths:
                return path
        return None


def enter(folder: str) -> str:
    return f"cd {shlex.quote(folder)} && " if folder else ""
