"""Reads what a booted DSH has loaded, and what it says that it could not load."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import unquote

from dsh_bench.agents.base import RuntimeReport
from dsh_bench.agents.dsh.rows import PRESET

_OWN_ROW = "dsh-bench-"
_DID_NOT_ACTIVATE = re.compile(r".*did not activate\n?([\s\S]*)")
_FAILED_ROW = re.compile(r"^(\S+) \(\S+\): .*(?:\n(?:\s+\S|\[cause\]|Caused by).*)*", re.MULTILINE)
_STACK_FRAME = re.compile(r"\n\s+at .*")
_TREE_FAILED = re.compile(r"plugin tree failed to load.*")  # As 0.1.5 says it.
_NOT_LOADED = re.compile(
    r"skill (file|entry) (?!.*(?<!SKILL)\.md ignored: missing YAML).* ignored: |skill provider .* skipped: "
    r"|mcp-client\(.*\): (connection attempt|tool registration) failed"
)


class LoadTracker:
    """Fills in `RuntimeReport` with the plugins, MCP servers, skills and instructions that the runtime announces."""

    def __init__(self, reported: RuntimeReport, root: str, added_rows: Collection[str]) -> None:
        self._reported, self._root, self._added_rows = reported, root, added_rows
        self.preset_is_broken = False

    def handle(self, method: str, payload: dict[str, Any]) -> None:
        if method == "bench.loaded":
            self._on_rows(payload["rows"])
        elif method == "bench.presetBroken":
            self.preset_is_broken = True
        elif method == "bench.warning" and _NOT_LOADED.match(payload["text"]):
            self._reported.not_loaded.append(payload["text"])
        elif (
            method == "session.event"
            and payload["sessionId"] == self._root
            and payload["event"]["type"] == "user/message"
        ):
            self._on_message(payload["event"]["data"])

    def _on_rows(self, rows: list[dict[str, Any]]) -> None:
        loaded = self._reported.loaded
        loaded.mcp_servers = sorted({str(row["server"]) for row in rows if row.get("server")})
        plugins = (row for row in rows if not (row.get("server") or row["id"].startswith(_OWN_ROW)))
        own = [row for row in plugins if row["id"] in self._added_rows or not row["name"].startswith("@deepseek-ai/")]
        names = {unquote(row["name"].removeprefix("file://")) for row in own}
        loaded.plugins = sorted(name for name in names if not name.startswith(("cordis:", PRESET)))
        self._reported.not_loaded += [f"{row['id']} ({row['name']}): {row['error']}" for row in own if row.get("error")]

    def _on_message(self, message: dict[str, Any]) -> None:
        """Record the instructions or the catalogue of skills, which follow the task as messages of their own."""
        source, loaded = message.get("source") or {}, self._reported.loaded
        if source.get("kind") == "skill-catalog":
            loaded.skills = [entry["name"] for entry in source.get("entries") or ()]
        elif source.get("kind") == "agent-instructions":
            loaded.instructions += [change["path"] for change in source.get("changes") or ()]
        else:
            return
        loaded.text += "".join(f"\n\n{block['text']}" for block in message["content"] if block["type"] == "text")


def failed_rows(stderr: str) -> Iterator[tuple[str, str]]:
    """Yield the id of each row that did not start, with DSH's message. The id is empty if that names no row."""
    if report := _DID_NOT_ACTIVATE.search(stderr):
        rows = [(row[1], _STACK_FRAME.sub("", row[0])) for row in _FAILED_ROW.finditer(report[1])]
        words = [line.strip() for line in _STACK_FRAME.sub("", report[0]).splitlines() if line.strip()]
        yield from rows or [("", "\n".join(words[:6]))]
    elif report := _TREE_FAILED.search(stderr):
        yield "", report[0]
