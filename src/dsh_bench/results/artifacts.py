"""What is kept of a trial beside the scorecard: its trace, its whole answer and the files that it changed."""

import re
from difflib import unified_diff
from typing import Literal

from pydantic import Field

from dsh_bench.results.record import Record
from dsh_bench.results.trace import Trace
from dsh_bench.results.wording import Said, WordedRecord

_LONGEST_DIFFED = 2_000  # Lines from the first difference to the last. Past this difflib can take minutes.


class ChangedFile(Record):
    path: str
    change: Literal["added", "modified", "deleted"]
    kind: Literal["text", "binary", "link", "folder", "special"] = "text"
    executable: bool = False
    content: str | None = None
    """Text, base64 for a binary file, or a link's target."""
    before: str | None = None


class Artifacts(WordedRecord):
    sentences = ("altered",)

    task: list[str] = Field(default_factory=list)
    answer: str = ""
    trace: Trace | None = None
    files: list[ChangedFile] = Field(default_factory=list)
    files_left_out: int = 0
    logs: dict[str, str] = Field(default_factory=dict, exclude_if=lambda logs: not logs)
    """What each test command printed."""
    altered: dict[Literal["files", "answer", "trace"], Said] = Field(default_factory=dict)
    """The parts that were cut or redacted, and how. They cannot be graded again."""

    def diff(self) -> str:
        """The agent's changes as a unified diff."""
        parts = [_file_diff(file) for file in self.files if file.kind != "folder"]
        if self.files_left_out:
            parts.append(f"[… {self.files_left_out} more changed files cut …]")
        return "\n".join(parts)


def _file_diff(file: ChangedFile) -> str:
    old = "/dev/null" if file.change == "added" else f"a/{file.path}"
    new = "/dev/null" if file.change == "deleted" else f"b/{file.path}"
    if file.kind == "link":
        body = [f"({file.change} link to {file.content})"]
    elif file.kind != "text":
        body = [f"({file.change} {file.kind} file)"]
    else:
        body = hunks(file.before or "", file.content or "") or [f"({file.change}; no line differs)"]
    return "\n".join([f"--- {old}", f"+++ {new}", *body])


def hunks(before: str, after: str, context: int = 3) -> list[str]:
    """The lines of a unified diff, without its file header."""
    old, new = before.splitlines(), after.splitlines()
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    if shortest - head - tail > _LONGEST_DIFFED:
        return [f"(lines {head + 1} to {len(old) - tail} were rewritten as {len(new) - head - tail} lines)"]
    skipped, spare = max(head - context, 0), max(tail - context, 0)
    lines = unified_diff(old[skipped : len(old) - spare], new[skipped : len(new) - spare], lineterm="", n=context)

    def renumbered(header: str) -> str:
        return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped), header)

    return [renumbered(line) if line.startswith("@@") else line for line in lines][2:]
