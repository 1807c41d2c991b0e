"""Matches paths against patterns in the syntax of .gitignore."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from dsh_bench.documents.text import read_text

IGNORE_FILE = ".gitignore"


class Patterns:
    """A list of .gitignore lines. A line matches a path and everything below it.

    A malformed line raises `ValueError` or `re.error`.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec  # It takes about 10 ms to load, and a plain run has no patterns.

        self._spec = GitIgnoreSpec.from_lines(lines)
        self.compiled = self._spec.patterns

    def match(self, path: str) -> bool | None:
        """Match a path, ranking a line for the path itself above one for its folder. None if no line matches."""
        return self._spec.check_file(path).include

    def match_in_order(self, path: str) -> bool:
        """Match a path by the last line that matches it, so that `!tests` outranks an earlier `**`."""
        return next((bool(line.include) for line in reversed(self.compiled) if line.match_file(path)), False)


class IgnoreRules:
    """The .gitignore files of a tree, applied exactly as git applies them."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        """Take the content of each .gitignore by its folder, which is "" for the top."""
        self._files = files
        self._folders: dict[str, bool] = {}

    def cover(self, path: str, *, is_folder: bool) -> bool:
        """Tell whether a path is ignored. Nothing inside an ignored folder can be brought back."""
        if not self._files:
            return False
        folder = ""
        for name in path.split("/")[:-1]:
            folder += f"{name}/"
            if folder not in self._folders:
                self._folders[folder] = self._ignores_itself(folder[:-1], is_folder=True)
            if self._folders[folder]:
                return True
        return self._ignores_itself(path, is_folder=is_folder)

    def _ignores_itself(self, path: str, *, is_folder: bool) -> bool:
        """Apply the last line that matches the path itself, in the innermost file that has one."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            relative = path[len(folder) :].removeprefix("/")
            for line in reversed(_parse_rules(self._files.get(folder, b""))):
                if line.matches(relative, is_folder=is_folder):
                    return line.ignores
        return False


def ignored_on_disk(top: Path) -> Callable[[Path, bool], bool]:
    """Return a test of whether the ignore files from `top` down, with git's `info/exclude`, cover a path.

    Unlike git and `IgnoreRules`, it lets `!folder` bring back all that lies below the folder. The fingerprints
    of Promptfoo cases depend on that.
    """

    @cache
    def rules(folder: Path) -> list[tuple[Path, Patterns]]:
        """List the ignore files that apply in a folder, innermost first."""
        files = [file for name in (IGNORE_FILE, ".git/info/exclude") if (file := folder / name).is_file()]
        own = [(folder, Patterns(read_text(file).splitlines())) for file in files]
        return own + (rules(folder.parent) if folder.parent.is_relative_to(top) and folder != top else [])

    def is_ignored(path: Path, is_folder: bool) -> bool:
        ending = "/" if is_folder else ""
        verdicts = (lines.match(path.relative_to(base).as_posix() + ending) for base, lines in rules(path.parent))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    return is_ignored


class _Rule:
    def __init__(self, text: str) -> None:
        glob = text if text.endswith("\\ ") else text.rstrip(" ")
        self._only_folders = glob.endswith("/")
        glob = glob.removesuffix("/")
        self._only_by_name = "/" not in glob
        pattern = next((each for each in Patterns([glob]).compiled if each.include is not None), None)
        self.ignores = bool(pattern and pattern.include)
        self._regex = pattern.regex if pattern else None

    def matches(self, path: str, *, is_folder: bool) -> bool:
        """Tell whether it matches the path itself. The library would also match all that lies below a match."""
        if self._regex is None or (self._only_folders and not is_folder):
            return False
        subject = path.rpartition("/")[2] if self._only_by_name else path
        match = self._regex.search(subject)
        return match is not None and not any(match.groupdict().values())


@lru_cache(maxsize=256)
def _parse_rules(content: bytes) -> list[_Rule]:
    lines = []
    for text in content.removeprefix(codecs.BOM_UTF8).splitlines():
        with suppress(ValueError, re.error):  # Git too passes over a malformed line.
            lines.append(_Rule(os.fsdecode(text)))
    return lines
