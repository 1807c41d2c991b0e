"""Putting an agent's stored changes back into a fresh workspace."""

import base64
import os
import stat
from pathlib import Path

from dsh_bench.files.tree import is_inside, remove
from dsh_bench.results.artifacts import ChangedFile


def restore_changes(workspace: str, files: list[ChangedFile]) -> None:
    """Raises `ValueError` for a path that leaves the workspace, since stored files can come from elsewhere."""
    for file in sorted(files, key=lambda file: (file.change != "deleted", file.path)):
        path = os.path.normpath(os.path.join(workspace, file.path))
        if path == workspace or not is_inside(os.path.dirname(path), workspace):
            raise ValueError(f"{file.path} leaves the workspace")
        mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
        remove(path)
        if file.change == "deleted":
            continue
        os.makedirs(path if file.kind == "folder" else os.path.dirname(path), exist_ok=True)
        if file.kind == "link":
            os.symlink(file.content or "", path)
        elif file.kind != "folder":
            content = file.content or ""
            Path(path).write_bytes(base64.b64decode(content) if file.kind == "binary" else content.encode())
            kept = stat.S_IMODE(mode) if stat.S_ISREG(mode) else 0o644
            os.chmod(path, kept | 0o111 if file.executable else kept & ~0o111)
