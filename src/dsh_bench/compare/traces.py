"""Where two trials went different ways."""

import json
import re
from itertools import zip_longest

from dsh_bench.compare.model import Parting
from dsh_bench.results.trace import Entry, Trace

_VARIES = re.compile(r"[^\s\"']*dsh-bench-run-\w+-\w+/\d+/workspace/?|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


def first_parting(before: Trace, after: Trace) -> Parting | None:
    """Compares what was done, session by session, and then the last words. Remarks on the way differ every time."""
    for step, (old, new) in enumerate(zip_longest(_steps(before), _steps(after)), 1):
        if not (old and new and _essence(old) == _essence(new)):
            return Parting(
                step=step,
                before=old.headline if old else None,
                after=new.headline if new else None,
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


def _essence(entry: Entry) -> object:
    if entry.kind != "tool":
        return entry.text
    text = _VARIES.sub("", entry.arguments)
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = text
    if isinstance(arguments, dict):
        arguments.pop("description", None)
    return entry.tool, arguments, entry.status
