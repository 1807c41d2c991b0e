"""Noticing that an agent's program or a plugin was edited in place."""

import os
from collections.abc import Iterable, Iterator
from hashlib import file_digest, sha256
from pathlib import Path

_CODE = (".js", ".mjs", ".cjs", ".ts", ".mts", ".json", ".wasm", ".node", ".py", ".sh", ".rb")
_NOT_ITS_OWN = ("node_modules", "__pycache__", "site-packages")


def code_hash(paths: Iterable[Path], project_root: Path) -> str:
    """Covers each file, and the source files in each folder that is less than the whole project."""
    total = sha256()
    for path in paths:
        for file in [path] if path.is_file() else [] if project_root.is_relative_to(path) else _sources(path):
            with file.open("rb") as stream:
                total.update(file.name.encode(errors="replace") + file_digest(stream, "sha256").digest())
    return total.hexdigest()[:16]


def _sources(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in _NOT_ITS_OWN and not name.startswith("."))
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names) if name.endswith(_CODE)))
