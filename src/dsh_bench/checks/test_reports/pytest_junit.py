"""Reads the JUnit XML that pytest can write by itself. Tests are named by their node ids."""

import itertools
import re
import shlex
from collections.abc import Iterator
from functools import cache, partial

from dsh_bench.checks.test_reports.base import Launch, ReportedTest
from dsh_bench.checks.test_reports.junit import cases_in, outcome
from dsh_bench.reasons import Reason

_COMMAND = re.compile(r"\bpytest\s[^;&|\n]*")
_CHANGES_THE_REPORT = re.compile(r"(?<=\s)(-x|--exitfirst|--(maxfail|junit-?xml)[= ]\S+)(?=\s|$)")
_LATER_START = re.compile(r"(&&|[;\n]|\|\|)\s*(?=(\w+=\S* +)*(\w+ run +)?(\S*python[\d.]* -m |\S*/)?pytest(\s|$))")
_STOPPED = re.compile(r"^!+ (_pytest\.outcomes\.Exit|KeyboardInterrupt|Interrupted).*", re.MULTILINE)


def instrument(launch: Launch) -> None:
    """Ask for a full report through a variable, which also reaches a pytest that a script or a Makefile starts."""
    launch.line = _COMMAND.sub(lambda command: _CHANGES_THE_REPORT.sub("", command[0]), launch.line)
    # pytest expands variables in the report's path, so each start that the line names gets a file of its own.
    numbers = itertools.count()
    launch.line = _LATER_START.sub(lambda start: f"{start[0]}BENCH_PYTEST={next(numbers)} ", launch.line)
    report = shlex.quote(f"--junitxml={launch.folder}/pytest-$BENCH_PYTEST.xml")
    launch.extend("PYTEST_ADDOPTS", f"{report} --continue-on-collection-errors --maxfail=0")


def read(launch: Launch) -> Iterator[ReportedTest]:
    node_id = cache(partial(_node_id, launch))
    for report in launch.reports("pytest-*.xml"):
        for case in cases_in(report.encode()):
            status, message, text = outcome(case)
            if not case.name:  # The test in which pytest was stopped.
                continue
            if case.classname:
                yield ReportedTest(f"{node_id(case.classname)}::{case.name}", status, message or text)
            else:
                cause = "\n".join(line[1:].strip() for line in text.splitlines() if line.startswith("E "))
                yield ReportedTest(node_id(case.name), "broken" if status == "failed" else status, cause or text)
        if stopped := _STOPPED.search(launch.output):
            yield ReportedTest("pytest", "broken", Reason("tests-stopped", reason=stopped[0].strip("! ")))


def _node_id(launch: Launch, dotted: str) -> str:
    """Turn `tests.test_calc.TestZero` into `tests/test_calc.py::TestZero`. pytest's root may be a folder further in."""
    parts = dotted.split(".")
    for count in range(len(parts), 0, -1):
        file = "/".join(parts[:count]) + ".py"
        if (launch.workspace / file).is_file():
            return "::".join([file, *parts[count:]])
    count = next((index for index, part in enumerate(parts) if index and part[:1].isupper()), len(parts))
    return "::".join(["/".join(parts[:count]) + ".py", *parts[count:]])
