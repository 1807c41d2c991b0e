"""unittest, which has no report of its own. `-m unittest` in the line is pointed at `run_unittest.py`."""

import re
from collections.abc import Iterator

from dsh_bench.checks.test_reports.base import Launch, ReportedTest, json_lines
from dsh_bench.i18n import say

_MODULE = re.compile(r"(?<=\s)-m\s*unittest(?=[\s;&|)]|$)")
_NOT_LOADED = "unittest.loader._FailedTest."
# `run_unittest.py` runs in the project's Python, where it can only write plain text.
_OWN_NOTES: dict[str, str] = {note: note for note in (say("it is expected to fail"), say("it was expected to fail"))}


def instrument(launch: Launch) -> None:
    if _MODULE.search(launch.line):
        script = f'"{launch.helper("run_unittest.py")}"'
        launch.line = _MODULE.sub(lambda _match: script, launch.line)


def read(launch: Launch) -> Iterator[ReportedTest]:
    for report in launch.reports("unittest-*.jsonl"):
        events = [
            ReportedTest(e["name"].removeprefix(_NOT_LOADED), e["status"], _OWN_NOTES.get(e["message"], e["message"]))
            for e in json_lines(report)
        ]
        ended = {event.name for event in events if event.status != "unreached"}
        yield from (event for event in events if event.status != "unreached" or event.name not in ended)
