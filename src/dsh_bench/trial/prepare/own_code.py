"""Finds the project's own code in what `prepare` left. It must never reach a case that starts from other files."""

import filecmp
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dsh_bench import limits
from dsh_bench.checks.test_files import is_source
from dsh_bench.files.tree import BYTECODE, Tree
from dsh_bench.trial.prepare.output import PrepareOutput

_DEPENDENCY_FOLDERS = {"node_modules", "vendor"}
_MARKS_A_DEPENDENCY_FOLDER = ("pyvenv.cfg", "CACHEDIR.TAG")
_BUILD_OUTPUT = {"dist", "build", "lib", "out", "bin"}
_SHORTEST_DISTINCTIVE_LINE = 25
# Cargo's lists of inputs name the workspace's files by relative paths, and all others by absolute ones.
_OWN_RUST_INPUT = re.compile(r"(?m)^[^/\s#][^\n]*\.rs:$")


class OwnCode:
    def __init__(self, output: PrepareOutput, fixture: Tree) -> None:
        self._output, self._root = output, fixture.root
        self._paths = [member.path for member in fixture.files if not member.path.startswith(".git/")]
        self._sources = list(filter(is_source, self._paths))

    def remove_copies(self) -> None:
        """Delete the project's compiled crates, and replace installed copies of its files by links to the workspace."""
        for top in self._output.tops:
            self._remove_crates(self._output.workspace / top)
        for copy, own in list(self._copies()):
            self._output.remove(copy.parent / BYTECODE)
            copy.unlink()
            copy.symlink_to(self._output.workspace / own)

    def is_built(self) -> bool:
        """Tell whether something that was made from it remains, such as `dist/`, or `parser.o` for a `parser.c`."""
        tops = (self._output.workspace / top for top in self._output.tops)
        return any(self._is_build_output(top) for top in tops if not _holds_dependencies(top))

    def _remove_crates(self, target: Path) -> None:
        if not (target / "CACHEDIR.TAG").is_file() or target.is_symlink():
            return
        for deps in target.glob("*/deps"):
            crates = [
                each.stem for each in deps.glob("*.d") if _OWN_RUST_INPUT.search(each.read_text(errors="replace"))
            ]
            compiled = [file for crate in crates for file in deps.glob(f"*{crate}*")]
            products = [each for each in deps.parent.iterdir() if each.is_file()]
            for path in (*compiled, *products, deps.parent / "incremental", deps.parent / "examples"):
                self._output.remove(path)

    def _copies(self) -> Iterator[tuple[Path, str]]:
        """Yield each copy such as `pip install .` leaves, with the project's file that it is a copy of."""
        by_name = defaultdict(list)
        for own in self._paths:
            by_name[posixpath.basename(own)].append(own)
        for path in self._output.files(*self._output.in_workspace, *self._output.in_home):
            if "/node_modules/" in path:  # A release of the project that a tool depends on must stay whole.
                continue
            file = self._output.folder / path
            same_named = (own for own in by_name.get(file.name, ()) if _may_be_installed_as(own, path))
            if original := next((own for own in same_named if _is_copy(file, self._root / own)), None):
                yield file, original

    def _is_build_output(self, top: Path) -> bool:
        if top.name in _BUILD_OUTPUT or (top.is_file() and _is_compiled_program(top)):
            return True
        inside = top.rglob("*") if top.is_dir() else [top]
        return any(_stem(path.name) in self._stems or not self._lines.isdisjoint(_lines(path)) for path in inside)

    @cached_property
    def _stems(self) -> set[str]:
        return {_stem(posixpath.basename(path)) for path in self._sources} - {"__init__", ""}

    @cached_property
    def _lines(self) -> set[bytes]:
        return {line for path in self._sources for line in _lines(self._root / path)}


def _holds_dependencies(top: Path) -> bool:
    """Tell whether a folder holds dependencies, or package metadata, which may quote code in its README."""
    is_marked = any((top / name).exists() for name in _MARKS_A_DEPENDENCY_FOLDER)
    return is_marked or top.name in _DEPENDENCY_FOLDERS or top.suffix == ".egg-info"


def _may_be_installed_as(own: str, path: str) -> bool:
    """Tell whether a path could be where a file of the project was installed.

    In site-packages, any file keeps its whole path within its package. Elsewhere a source keeps its folder.
    """
    if "/site-packages/" in path:
        return f"/{own}".endswith("/" + path.rpartition("/site-packages/")[2])
    return is_source(own) and own.split("/")[-2:] == path.split("/")[-2:]


def _is_copy(file: Path, source: Path) -> bool:
    is_plain = file.is_file() and not file.is_symlink() and source.is_file()
    return is_plain and source.stat().st_size > 0 and filecmp.cmp(file, source, shallow=False)


def _is_compiled_program(file: Path) -> bool:
    return os.access(file, os.X_OK) and b"\0" in _start_of(file)


def _lines(file: Path) -> set[bytes]:
    """Read the lines of a file that are too long to be there by chance."""
    stripped = (line.strip() for line in _start_of(file).splitlines())
    return {line for line in stripped if len(line) >= _SHORTEST_DISTINCTIVE_LINE}


def _start_of(file: Path) -> bytes:
    if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
        return b""
    with file.open("rb") as opened:
        return opened.read(limits.MB)


def _stem(name: str) -> str:
    return name.partition(".")[0]
