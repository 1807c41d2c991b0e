"""Reads the JSON events of `go test`. A test is `import/path::TestName/subtest`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from dsh_bench.checks.test_reports.base import Launch, ReportedTest, Status, json_lines
from dsh_bench.reasons import Reason

_ENDINGS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP)|FAIL\b|exit status)")
_EVENT = re.compile(r'^\{"(?:Time|ImportPath|Action)":.*\n?', re.MULTILINE)


def instrument(launch: Launch) -> None:
    launch.line = re.sub(r"\bgo test\b(?![^;&|]*\s-json\b)", "go test -json", launch.line)


def read(launch: Launch) -> Iterator[ReportedTest]:
    statuses: dict[tuple[str, str], Status] = {}
    printed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for event in json_lines("".join(_EVENT.findall(launch.output))):
        # A failed build is reported for "path [path.test]".
        key = event.get("Package") or event.get("ImportPath", "").partition(" ")[0], event.get("Test", "")
        if event.get("Action") == "run":
            statuses.setdefault(key, "unreached")
        elif event.get("Action") in _ENDINGS and statuses.get(key) != "failed":
            statuses[key] = _ENDINGS[event["Action"]]
        elif not _FRAMING.match(event.get("Output", "")):
            printed[key].append(event.get("Output", ""))
    tested = {package for package, test in statuses if test}
    failing = {package for (package, test), status in statuses.items() if test and status == "failed"}
    for (package, test), status in statuses.items():
        message = "\n".join(line.strip() for line in printed[package, test]).partition("\ngoroutine ")[0]
        if test:
            yield ReportedTest(f"{package}::{test}", status, "" if status == "passed" else message)
        elif status == "failed" and package not in failing:
            yield ReportedTest(package, "broken", message or readable(launch.output))
        elif status == "passed" and package not in tested and "no tests to run" not in message:
            yield ReportedTest(package, "broken", Reason("no-test-reported"))


def readable(output: str) -> str:
    """Return the output as `go test -v` would have printed it."""

    def printed(event: re.Match[str]) -> str:
        with suppress(ValueError):
            return str(json.loads(event[0]).get("Output", ""))
        return event[0]

    return _EVENT.sub(printed, output)
