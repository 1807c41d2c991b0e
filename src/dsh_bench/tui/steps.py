"""A transcript's tool calls as they are shown, each worked out only when it is first drawn."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from dsh_bench.reports.steps import ShownStep, shown_steps
from dsh_bench.results.steps import step_of
from dsh_bench.results.trace import Entry

_FILE_PATH = re.compile(r'"file_path":\s*"([^"]*)"')
_MOST_LOOKED_BACK = 30


class Steps:
    """Of one trial, whose entries may grow."""

    def __init__(self) -> None:
        self._shown: dict[tuple[int, str | None], ShownStep] = {}
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        """Where the calls on each file name are among the entries."""
        self._indexed = 0

    def shown(self, call: Entry, entries: Sequence[Entry]) -> ShownStep:
        key = call.number, call.status
        if key not in self._shown:
            earlier = self._leading_to(call, entries) if call.tool in ("write", "edit") else []
            self._shown[key] = shown_steps([*earlier, call])[call.number]
        return self._shown[key]

    def _leading_to(self, call: Entry, entries: Sequence[Entry]) -> list[Entry]:
        """The calls that the diff depends on: those on its file, since the agent last saw the whole of it."""
        for place in range(self._indexed, len(entries)):
            if name := _file_name(entries[place]):
                self._places[name].append(place)
        self._indexed = len(entries)
        places, path = self._places[_file_name(call)], step_of(call).subject
        end = bisect_left(places, call.number, key=lambda place: entries[place].number)
        found = []
        for place in reversed(places[max(end - _MOST_LOOKED_BACK, 0) : end]):
            step = step_of(entries[place])
            if step.subject == path and entries[place].status == "succeeded":
                found.append(entries[place])
                if step.kind == "write" or (step.kind == "read" and step.new):
                    return found[::-1]
        return []


def _file_name(entry: Entry) -> str:
    """A quick guess, since parsing the arguments of every call takes too long."""
    found = _FILE_PATH.search(entry.arguments)
    return found[1].rpartition("/")[2] if found else ""
