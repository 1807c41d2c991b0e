"""Where two trials went different ways."""

import json
import re
from itertools import zip_longest

from dsh_bench.compare.model import Parting
from dsh_bench.results.trace import Entry, Trace

_VARIES = re.compile(
    r"[^\s\"']*dsh-bench-run-\w+-\w+/\d+/(workspace/?|files)|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
)


def first_parting(before: Trace, after: Trace) -> Parting | None:
    """Compares what was done, session by session, and then the last words. Remarks on the way differ every time."""
    for step, (old, new) in enumerate(zip_longest(_steps(before), _steps(after)), 1):
        if not (old and new and _essence(old) == _essence(new)):
            lines = [entry.headline if entry else None for entry in (old, new)]
            if old and new and lines[0] == lines[1]:
                lines = [f"{old.headline}: {line}" for line in _first_differing_lines(old, new)]
            return Parting(
                step=step,
                before=lines[0],
                after=lines[1],
                before_entry=old.number if old else None,
                after_entry=new.number if new else None,
            )
    return None


def _steps(trace: Trace) -> list[Entry]:
    order = {session.id: index for index, session in enumerate(trace.sessions)}
    calls = sorted(trace.calls(), key=lambda call: order.get(call.session, 0))  # Sessions interleave by chance.
    return (
        calls + [entry for entry in trace.entries if entry.kind == "assistant" and entry.session == trace.root.id][-1:]
    )


def _first_differing_lines(old: Entry, new: Entry) -> tuple[str, str]:
    """For two steps with the same headline, such as writes of different text to one file."""
    sides = map(_lines, (old, new))
    one, other = next((pair for pair in zip_longest(*sides, fillvalue="") if pair[0] != pair[1]), ("", ""))
    start = max(next((at for at, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), 0) - 50, 0)
    return one[start : start + 120].strip(), other[start : start + 120].strip()


def _lines(entry: Entry) -> list[str]:
    arguments = _arguments(entry) if entry.kind == "tool" else entry.text
    values = [arguments[key] for key in sorted(arguments)] if isinstance(arguments, dict) else [arguments]
    return [line for value in values for line in str(value).splitlines()]


def _essence(entry: Entry) -> object:
    return (entry.tool, _arguments(entry), entry.status) if entry.kind == "tool" else entry.text


def _arguments(entry: Entry) -> object:
    text = _VARIES.sub("", entry.arguments)
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = text
    if isinstance(arguments, dict):
        arguments.pop("description", None)
    return arguments
