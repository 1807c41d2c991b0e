"""Applies the readers of all test runners to one command. To add a test runner, add its module here."""

import re
from typing import get_args

from dsh_bench.checks.test_reports import cargo, go, jest, junit, node_test, pytest_junit, unittest_events
from dsh_bench.checks.test_reports.base import Launch, ReportedTest, Status
from dsh_bench.i18n import rewrite

_RUNNERS = (pytest_junit, unittest_events, jest, node_test, go, cargo)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def instrument(launch: Launch) -> None:
    """Change the command so that whichever runner it starts leaves a report."""
    for reader in (*_RUNNERS, junit):
        reader.instrument(launch)


def read(launch: Launch, output: str) -> tuple[dict[str, ReportedTest], str]:
    """Return the results by name, and the log. Of two results with one name, the worse counts."""
    launch.output = _COLOUR.sub("", output).replace("\r\n", "\n")
    found: list[ReportedTest] = [result for reader in _RUNNERS for result in reader.read(launch)]
    results: dict[str, ReportedTest] = {}
    order = get_args(Status)
    for result in found or junit.read(launch):
        name = " ".join(result.name.replace(str(launch.workspace), ".").splitlines()).strip()
        if name not in results or order.index(result.status) > order.index(results[name].status):
            message = rewrite(result.message, lambda text: _COLOUR.sub("", text).strip())
            results[name] = ReportedTest(name, result.status, message)
    return results, go.readable(launch.output)
