"""Reads the output of `cargo test`, since its JSON is not stable. A test is `binary::module::name`."""

import re
from collections.abc import Iterator

from dsh_bench.checks.test_reports.base import Launch, ReportedTest, Status
from dsh_bench.reasons import Reason

_COMMAND = re.compile(r"\bcargo(?: [+-]\S+)* test\b[^;&|\n]*")
_CHANGES_THE_REPORT = re.compile(r"\s(-q|--quiet|-v+|--verbose|--no-?capture|--no-fail-fast)(?=[\s)'\"]|$)")
_BINARY = re.compile(r"^ +(?:Running .*[/\\]([^/\\\s]+)-[0-9a-f]+(?:\.exe)?\)?|Doc-tests (\S+))$", re.MULTILINE)
_TEST = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|FAILED$|ignored)?", re.MULTILINE)
_FAILURE = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- |^failures:$|^stack backtrace:)", re.MULTILINE)
_ERROR = re.compile(r"^error(?:\[\w+\])?: .*(?:\n +--> .*)?", re.MULTILINE)


def instrument(launch: Launch) -> None:
    """Make `cargo test` run every test, and print its results in the default form."""

    def reporting_all(command: re.Match[str]) -> str:
        return _CHANGES_THE_REPORT.sub("", command[0]).replace(" test", " test --no-fail-fast", 1)

    launch.line = _COMMAND.sub(reporting_all, launch.line)


def read(launch: Launch) -> Iterator[ReportedTest]:
    before, *pieces = _BINARY.split(launch.output)
    if "error: could not compile" in before:
        yield ReportedTest("cargo", "broken", "\n".join(_ERROR.findall(before)))
    for binary, documented, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        yield from _results(binary or documented, text)


def _results(binary: str, text: str) -> Iterator[ReportedTest]:
    has_ended = re.search(r"^test result: ", text, re.MULTILINE) is not None
    messages = dict(_FAILURE.findall(text))
    failed = {line.strip() for line in text.rpartition("\nfailures:\n")[2].splitlines() if line.startswith("    ")}
    for test, ending in _TEST.findall(text):
        status: Status
        if ending == "ignored":
            status = "skipped"
        elif ending == "FAILED" or test in failed:
            status = "failed"
        else:  # What a test prints can come between its name and its "ok".
            status = "passed" if ending or has_ended else "unreached"
        message = re.sub(r"(?m)^note: run with .*|^(thread '.*') \(\d+\)", r"\1", messages.get(test, ""))
        # A doc test's line moves with every edit above it.
        yield ReportedTest(f"{binary}::{re.sub(r' [(]line [0-9]+[)]', '', test)}", status, message)
    if not has_ended and re.search(r"^running \d+ test", text, re.MULTILINE):
        yield ReportedTest(binary, "broken", Reason("tests-ended-early"))
