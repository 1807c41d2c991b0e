"""Converts between paths and their names in a snapshot, which are the same in every clone."""

import re
import shutil
from pathlib import Path

from dsh_bench.results.snapshot import ON_PATH, PROJECT
from dsh_bench.settings.project import Project

MODULE = " -m "
"""Joins an interpreter's name to the installed module that it runs."""


def name_of(project: Project, path: Path) -> str:
    """Name a path as `./agent/prompt.md`, as `~/agent/prompt.md`, or absolutely."""
    relative = project.relative(path)
    if relative in (".", "~/."):
        return relative[0]
    return f"./{relative}" if path.is_relative_to(project.root) else relative


def locate(project: Project, name: str) -> Path:
    """Find where a name leads on this machine."""
    name = name.partition(MODULE)[0]
    if name.startswith(f"{ON_PATH}/"):
        return Path(shutil.which(name.removeprefix(f"{ON_PATH}/")) or name)
    return project.path(name)


def portable(project: Project, text: str) -> str:
    """Replace the project's folder in a text by a placeholder."""
    if project.root == Path(project.root.anchor):
        return text
    return re.sub(path_pattern(project.root), PROJECT, text)


def local(project: Project, text: str) -> str:
    """Replace the placeholder in a text by the project's folder."""
    return text.replace(PROJECT, str(project.root))


def path_pattern(path: Path) -> str:
    """Build a regular expression that matches where a text names this path, or something under it."""
    return rf"(?<![\w.~-]){re.escape(str(path))}(?![\w-]|\.\w)"
