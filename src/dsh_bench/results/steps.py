"""Reads what a tool call did, without the wrappers and the sandbox's paths in which DSH tells it to the model."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from dsh_bench.results.trace import Entry

_SANDBOX = re.compile(
    r"(?<!\.\.)(?:/[\w.@+~-]++){0,30}/dsh-bench-run-\w+-\w+/\d+/"
    r"(workspace/(?=[\w.*])|(?:workspace|home|dsh|tmp)(?![\w-]))"
)
_PLACES = {"workspace/": "", "workspace": ".", "home": "~", "dsh": "$DSH_HOME", "tmp": "$TMPDIR"}
_WRAPPED = re.compile(r"<path>[^\n]*</path>\n<type>\w+</type>\n<content>\n(.*)\n</content>", re.DOTALL)
_ENDING = re.compile(r"\n?\[(?:exit code: (\d+)|killed by signal: [^\]\n]+|timed out after \d+ms)\]$")
_FOOTER = re.compile(r"\n*\((?:End of file - total (\d+) lines|.*Showing lines (\d+-\d+)[^\n]*)\)$")
_NUMBERED = re.compile(r"^\d+: ?", re.MULTILINE)
_IN_BACKGROUND = re.compile(r"(?i)\bbackground\b.*\bjob\b|\bjob\b.*\bbackground\b")


@dataclass(frozen=True)
class Step:
    kind: Literal["read", "skill", "write", "edit", "command", "other"]
    subject: str
    """The path, the skill, the command, or the arguments."""
    output: str = ""
    old: str = ""
    new: str = ""
    """What a write wrote, what an edit put in the place of `old`, or the whole file that a read saw."""
    lines: str = ""
    """Of a read: how many, or which."""
    exit_code: int | None = None


def relative(text: str) -> str:
    """Replace a sandbox's paths by ones that are the same in every trial."""
    return _SANDBOX.sub(lambda found: _PLACES[found[1]], text) if "dsh-bench-run-" in text else text


def arguments_of(call: Entry) -> dict[str, Any]:
    """Parse a call's arguments. Those that were cut, or are no JSON object, give an empty mapping."""
    try:
        arguments = json.loads(relative(call.arguments))
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def step_of(call: Entry) -> Step:
    given = {key: value for key, value in arguments_of(call).items() if isinstance(value, str)}
    text, path = relative(call.text), given.get("file_path", "").removeprefix("./")
    text = wrapped[1] if (wrapped := _WRAPPED.fullmatch(text)) else text
    error = text if call.status == "error" else ""
    if call.tool == "read" and path:
        footer = _FOOTER.search(text)
        is_whole = bool(footer and footer[1] and text.startswith("1:") and "characters cut" not in text)
        whole = _NUMBERED.sub("", text[: footer.start()]) if footer and is_whole else ""
        return Step("read", path, error, new=whole, lines=(footer[1] or footer[2]) if footer else "")
    if call.tool == "skill" and "name" in given:
        return Step("skill", given["name"], error)
    if call.tool == "write" and path and "content" in given:
        return Step("write", path, error, new=given["content"])
    if call.tool == "edit" and path and "old_string" in given:
        return Step("edit", path, error, given["old_string"], given.get("new_string", ""))
    if call.tool in ("bash", "pwsh") and "command" in given:
        ending = _ENDING.search(text)
        if ending and ending[1]:
            return Step("command", given["command"], _printed(text[: ending.start()]), exit_code=int(ending[1]))
        has_ended = call.status == "succeeded" and not (ending or _IN_BACKGROUND.search(text[-400:]))
        return Step("command", given["command"], _printed(text), exit_code=0 if has_ended else None)
    subject = relative(call.model_copy(update={"status": None, "arguments": relative(call.arguments)}).headline)
    return Step("other", subject.removeprefix(call.tool).strip(), text)


def _printed(text: str) -> str:
    return "" if text == "(no output)" else text.replace("[stderr]\n", "", 1).rstrip()
