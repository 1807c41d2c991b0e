"""Defines what is kept of a trial beside the scorecard: its trace, its whole answer and the files that it changed."""

import re
from collections.abc import Callable
from difflib import unified_diff
from typing import Literal

from pydantic import Field, computed_field

from dsh_bench.reasons import Reason
from dsh_bench.results.record import VERSION, Record, RecordWithReasons
from dsh_bench.results.trace import Trace

_LONGEST_DIFFED = 2_000  # Lines from the first difference to the last. Past this difflib can take minutes.
_WORDS = {
    "added": Reason("diff-added"),
    "modified": Reason("diff-modified"),
    "deleted": Reason("diff-deleted"),
    "binary": Reason("diff-binary"),
    "special": Reason("diff-special"),
}


class ChangedFile(Record):
    path: str
    change: Literal["added", "modified", "deleted"]
    kind: Literal["text", "binary", "link", "folder", "special"] = "text"
    executable: bool = False
    content: str | None = None
    """Text, base64 for a binary file, or a link's target."""
    before: str | None = None


class Artifacts(RecordWithReasons):
    reason_fields = ("altered",)

    task: list[str] = Field(default_factory=list)
    answer: str = ""
    trace: Trace | None = None
    files: list[ChangedFile] = Field(default_factory=list)
    files_left_out: int = 0
    logs: dict[str, str] = Field(default_factory=dict, exclude_if=lambda logs: not logs)
    """What each test command printed."""
    altered: dict[Literal["files", "answer", "trace"], Reason] = Field(default_factory=dict)
    """The parts that were cut or redacted, and how. They cannot be graded again."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def version(self) -> int:
        return VERSION

    @property
    def lacks_only_ignored_files(self) -> bool:
        """Whether the stored files are whole but for ignored ones. That hinders only the checks that need those."""
        return "files" in self.altered and self.altered["files"].code == "ignored-not-stored"

    def diff(self, word: Callable[[str], str] = str) -> str:
        """Return the agent's changes as a unified diff. Its notes are English, unless `word` translates them."""
        lines = [line for file in self.files if file.kind != "folder" for line in _file_diff(file)]
        if self.files_left_out:
            lines.append(Reason("diff-files-cut", count=self.files_left_out))
        return "\n".join(word(line) if isinstance(line, Reason) else line for line in lines)


def _file_diff(file: ChangedFile) -> list[str]:
    old = "/dev/null" if file.change == "added" else f"a/{file.path}"
    new = "/dev/null" if file.change == "deleted" else f"b/{file.path}"
    change = _WORDS[file.change]
    body: list[str]
    if file.kind == "link":
        body = [Reason("diff-link", change=change, path=file.content)]
    elif file.kind != "text":
        body = [Reason("diff-not-text", change=change, kind=_WORDS[file.kind])]
    else:
        body = hunks(file.before or "", file.content or "") or [Reason("diff-same-lines", change=change)]
    return [f"--- {old}", f"+++ {new}", *body]


def hunks(before: str, after: str, context: int = 3) -> list[str]:
    """Return the lines of a unified diff, without its file header."""
    old, new = before.splitlines(), after.splitlines()
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    if shortest - head - tail > _LONGEST_DIFFED:
        span = {"first": head + 1, "last": len(old) - tail, "count": len(new) - head - tail}
        return [Reason("diff-rewritten", **span)]
    skipped, spare = max(head - context, 0), max(tail - context, 0)
    lines = unified_diff(old[skipped : len(old) - spare], new[skipped : len(new) - spare], lineterm="", n=context)

    def renumbered(header: str) -> str:
        return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped), header)

    return [renumbered(line) if line.startswith("@@") else line for line in lines][2:]
