"""Finds where a project's Python modules lie, and where else they are installed."""

import glob
import os
import posixpath
import sys
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_NON_PRODUCT = {"test", "tests", "testing", "doc", "docs", "example", "examples", "scripts", "benchmarks", "tools"}


def import_roots(paths: Collection[str]) -> list[str]:
    """List the folders that must be on Python's path for these files to be imported. The top is ""."""
    modules = [path for path in paths if path.endswith(".py")]
    if not modules:
        return []
    packaged = (posixpath.dirname(path) for path in paths if path.rpartition("/")[2] in _PACKAGING)
    roots = []
    for top in sorted({"", *packaged}):
        if _NON_PRODUCT.isdisjoint(top.split("/")):
            inner = (posixpath.join(top, name) for name in ("src", "lib", "python"))
            own = (each for each in inner if f"{each}/__init__.py" not in modules and _top_names(modules, each))
            roots.append(next(own, top))
    return roots


def module_names(paths: Collection[str]) -> frozenset[str]:
    """Name the product's modules among these files, as they would lie in `site-packages`."""
    modules = [path for path in paths if path.endswith(".py")]
    return frozenset(name for root in import_roots(paths) for name in _top_names(modules, root)) - _NON_PRODUCT


def environments_in(project: Path) -> list[Path]:
    """List the virtual environments at the top of a project. A folder that cannot be read has none."""
    return [(project / file).parent for file in glob.glob("*/pyvenv.cfg", root_dir=project, include_hidden=True)]


def installed_copies(names: Collection[str], project: Path) -> Iterator[Path]:
    """Find these modules in each Python that a trial can reach."""
    if not names:
        return
    prefixes = {Path(folder).parent for folder in os.get_exec_path() if os.path.isabs(folder)}
    prefixes |= {
        Path(sys.prefix),
        Path(sys.base_prefix),
        Path.home() / ".local",
        *Path.home().glob(".pyenv/versions/*"),
    }
    prefixes |= set(environments_in(project))
    for prefix in prefixes:
        for site in (*prefix.glob("lib/python3*/*-packages"), *prefix.glob("Lib/site-packages")):
            yield from (site / name for name in names if os.path.exists(site / name))


def _top_names(modules: Collection[str], root: str) -> set[str]:
    """Name what is importable under a root: `six.py`, the package `click`, or `acme/calc` in a shared namespace."""
    prefix = f"{root}/" if root else ""
    inside = [path.removeprefix(prefix) for path in modules if path.startswith(prefix)]
    packages = {path.removesuffix("/__init__.py") for path in inside if path.endswith("/__init__.py")}
    outermost = {name for name in packages if not any(str(up) in packages for up in PurePosixPath(name).parents)}
    return outermost | {path for path in inside if "/" not in path}
