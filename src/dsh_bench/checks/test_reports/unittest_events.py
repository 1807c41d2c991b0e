"""Reads unittest's results. It has no report of its own, so `-m unittest` is replaced by `run_unittest.py`."""

import re
from collections.abc import Iterator

from dsh_bench.checks.test_reports.base import Launch, ReportedTest, json_lines
from dsh_bench.reasons import Reason

_MODULE = re.compile(r"(?<=\s)-m\s*unittest(?=[\s;&|)]|$)")
_NOT_LOADED = "unittest.loader._FailedTest."
_OWN_CODES = ("expected-failure", "unexpected-success")


def instrument(launch: Launch) -> None:
    if _MODULE.search(launch.line):
        script = f'"{launch.helper("run_unittest.py")}"'
        launch.line = _MODULE.sub(lambda _match: script, launch.line)


def read(launch: Launch) -> Iterator[ReportedTest]:
    for report in launch.reports("unittest-*.jsonl"):
        events = [
            ReportedTest(e["name"].removeprefix(_NOT_LOADED), e["status"], _message(e)) for e in json_lines(report)
        ]
        ended = {event.name for event in events if event.status != "unreached"}
        yield from (event for event in events if event.status != "unreached" or event.name not in ended)


def _message(event: dict[str, str]) -> str:
    return Reason(event["code"]) if event.get("code") in _OWN_CODES else event["message"]
