"""Reads the JSON reports of jest and vitest, which have one shape. A test is `file::describe > title`."""

import json
import re
from collections.abc import Iterator

from dsh_bench.checks.test_reports.base import Launch, ReportedTest, Status, json_lines

_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_STACK = re.compile(r"^\s+at .*\n?", re.MULTILINE)


def instrument(launch: Launch) -> None:
    """Load the reporting hook through a variable, since a package's `test` script may not hand flags on."""
    launch.extend("NODE_OPTIONS", f"--require {json.dumps(str(launch.helper('jest_hook.cjs')), ensure_ascii=False)}")


def read(launch: Launch) -> Iterator[ReportedTest]:
    for report in (document for text in launch.reports("jest-*.json") for document in json_lines(text)):
        for file in report["testResults"]:
            path, tests = launch.relative(file["name"]), file["assertionResults"]
            for test in tests:
                title = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
                message = _STACK.sub("", "\n".join(test.get("failureMessages") or ()))
                yield ReportedTest(f"{path}::{title}", _STATUSES.get(test["status"], "skipped"), message)
            if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
                yield ReportedTest(path, "broken", _STACK.sub("", file.get("message") or ""))
