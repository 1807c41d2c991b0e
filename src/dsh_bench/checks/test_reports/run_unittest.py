"""Does what `python -m unittest` does, and writes each test's result beside this file.

It runs in the project's Python.
"""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

REPORT = os.path.join(os.path.dirname(__file__), f"unittest-{os.getpid()}.jsonl")


def note(test: Any, status: str, message: str = "", code: str = "") -> None:
    with open(REPORT, "a", encoding="utf-8") as file:
        file.write(json.dumps({"name": test.id(), "status": status, "message": message, "code": code}) + "\n")


def cause(error: Any) -> str:
    return "".join(traceback.format_exception_only(error[0], error[1]))


def tests_in(suite: Any) -> Iterator[Any]:
    for each in suite if isinstance(suite, unittest.TestSuite) else [suite]:
        yield from tests_in(each) if isinstance(each, unittest.TestSuite) else [each]


class Result(unittest.TextTestResult):
    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        note(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        note(test, "failed", cause(err))

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        is_test = isinstance(test, unittest.TestCase) and type(test).__module__ != "unittest.loader"
        if is_test:
            note(test, "failed", cause(err))
        else:  # The loader's message is a traceback, which ends with the cause.
            note(test, "broken", re.sub(r"(?ms)\A.*?^Traceback[^\n]*\n.*?(?=^\w)", "", cause(err)).strip())

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            note(test, "failed", subtest.id()[len(test.id()) :].strip() + " " + cause(err))

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        note(getattr(test, "test_case", test), "skipped", reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        note(test, "skipped", code="expected-failure")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        note(test, "failed", code="unexpected-success")


class Runner(unittest.TextTestRunner):
    resultclass: Any = Result

    def run(self, test: Any) -> Any:
        for each in tests_in(test):
            note(each, "unreached")
        return super().run(test)


if __name__ == "__main__":
    sys.path.insert(0, os.getcwd())  # Only now, so that no file of the workspace stands in for unittest.
    unittest.main(module=None, testRunner=Runner)
