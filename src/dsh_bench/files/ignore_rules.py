"""What the .gitignore files of a tree cover, decided as git decides it."""

import codecs
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

IGNORE_FILE = ".gitignore"


class IgnoreRules:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """`files` has the content of each .gitignore by its folder, which is "" for the top."""
        self._files = files
        self._folders: dict[str, bool] = {}

    def cover(self, path: str, *, is_folder: bool) -> bool:
        """Nothing inside a covered folder can be brought back."""
        if not self._files:
            return False
        folder = ""
        for name in path.split("/")[:-1]:
            folder += f"{name}/"
            if folder not in self._folders:
                self._folders[folder] = self._last_word(folder[:-1], is_folder=True)
            if self._folders[folder]:
                return True
        return self._last_word(path, is_folder=is_folder)

    def _last_word(self, path: str, *, is_folder: bool) -> bool:
        """The innermost file that has a line for the path itself decides, by the last such line."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            relative = path[len(folder) :].removeprefix("/")
            for line in reversed(_lines(self._files.get(folder, b""))):
                if line.names(relative, is_folder=is_folder):
                    return line.ignores
        return False


class _Line:
    def __init__(self, text: str) -> None:
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # It is slow to load.

        glob = text if text.endswith("\\ ") else text.rstrip(" ")
        self._only_folders = glob.endswith("/")
        glob = glob.removesuffix("/")
        self._only_by_name = "/" not in glob
        pattern = GitIgnoreSpecPattern(glob)
        self.ignores = bool(pattern.include)
        self._regex = pattern.regex if pattern.include is not None else None

    def names(self, path: str, *, is_folder: bool) -> bool:
        """Whether it matches the path itself. The library would also match all that lies below a match."""
        if self._regex is None or (self._only_folders and not is_folder):
            return False
        subject = path.rpartition("/")[2] if self._only_by_name else path
        match = self._regex.search(subject)
        return match is not None and not any(match.groupdict().values())


@lru_cache(maxsize=256)
def _lines(content: bytes) -> list[_Line]:
    lines = []
    for text in content.removeprefix(codecs.BOM_UTF8).splitlines():
        with suppress(ValueError, re.error):  # Git too passes over a malformed line.
            lines.append(_Line(os.fsdecode(text)))
    return lines
