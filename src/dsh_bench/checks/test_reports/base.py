"""Defines what the readers of all test runners share."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

Status = Literal["passed", "skipped", "unreached", "failed", "broken"]
"""A result, from best to worst. `broken` is for a file or package whose tests could not be loaded or built."""


class ReportedTest(NamedTuple):
    name: str
    status: Status
    message: str = ""


@dataclass
class Launch:
    """A test command. Each reader changes it so that its runner, if the command starts one, leaves a report."""

    line: str
    env: dict[str, str]
    workspace: Path
    folder: Path
    """A new folder for reports and helpers, which the command can read and write."""
    output: str = ""
    """What it printed, once it has run."""
    older_files: dict[str, int] = field(default_factory=dict)
    """The modification time of each XML file that the workspace held before the command ran."""

    def helper(self, name: str) -> Path:
        """Copy one of this package's files to where the command can read it, and return the copy's path."""
        return Path(shutil.copyfile(Path(__file__).with_name(name), self.folder / name))

    def extend(self, variable: str, words: str) -> None:
        """Append words to one of the command's environment variables."""
        self.env[variable] = f"{self.env.get(variable, '')} {words}".strip()

    def relative(self, path: str) -> str:
        """Make a runner's name for a file relative to the workspace, so that it is the same in every trial."""
        return path.removeprefix("file://").removeprefix(f"{self.workspace}{os.sep}").replace(os.sep, "/")

    def reports(self, pattern: str) -> Iterator[str]:
        """Yield the text of each matching regular file in `folder`. The code under test could leave anything there."""
        for path in sorted(self.folder.glob(pattern)):
            if path.is_file() and not path.is_symlink():
                yield path.read_text(encoding="utf-8", errors="replace")


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    """Yield the object on each line, skipping broken ones, since a process that was killed leaves half a line."""
    for line in text.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                yield json.loads(line)
