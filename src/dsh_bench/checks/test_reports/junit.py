"""Reads JUnit XML, which any command may write anywhere in the workspace."""

import os
from collections.abc import Iterator
from pathlib import Path

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase

from dsh_bench import limits
from dsh_bench.checks.test_reports.base import Launch, ReportedTest, Status

_NOT_SEARCHED = {".git", "node_modules", "site-packages"}


def instrument(launch: Launch) -> None:
    """Note the XML files that are there already, so that only new reports are read."""
    launch.older_files = _xml_files(launch.workspace)


def read(launch: Launch) -> Iterator[ReportedTest]:
    for path, written_ns in sorted(_xml_files(launch.workspace).items()):
        if launch.older_files.get(path) != written_ns and os.path.getsize(path) <= limits.WHOLE_FILE_BYTES:
            for case in cases_in(Path(path).read_bytes()):
                status, message, text = outcome(case)
                name = "::".join(filter(None, [case.classname, case.name]))
                yield ReportedTest(name, status, text if message in text else f"{message}\n{text}")


def cases_in(document: bytes) -> Iterator[TestCase]:
    """Yield the test cases in a document, or none if it is not JUnit XML."""
    try:
        suites = JUnitXml.fromstring(document)
    except (JUnitXmlError, SyntaxError, ValueError):
        return
    for suite in suites:
        yield from suite


def outcome(case: TestCase) -> tuple[Status, str, str]:
    """Return a test case's status, with the message and the text of its failure or skip."""
    worst = min(case.result, key=lambda result: isinstance(result, Skipped), default=None)
    if worst is None:
        return "passed", "", ""
    return "skipped" if isinstance(worst, Skipped) else "failed", worst.message or "", worst.text or ""


def _xml_files(workspace: Path) -> dict[str, int]:
    found = {}
    for folder, folders, names in os.walk(workspace):
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
        for path in (os.path.join(folder, name) for name in names if name.endswith(".xml")):
            if os.path.isfile(path) and not os.path.islink(path):
                found[path] = os.stat(path).st_mtime_ns
    return found
