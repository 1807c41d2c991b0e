"""Defines the assertion that runs a project's tests, and reads the result of each."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from dsh_bench import limits
from dsh_bench.checks.base import Failed, Submission
from dsh_bench.checks.command import ShellAssertion
from dsh_bench.checks.test_reports.base import Launch, ReportedTest
from dsh_bench.documents.schema import NonBlankText, Seconds
from dsh_bench.errors import listed
from dsh_bench.reasons import Reason, joined
from dsh_bench.results.scorecard import AssertionResult, FailingTest, Tally
from dsh_bench.sandbox.output import Finished

_SEPARATORS = ("::", ".", " > ", "/")
_IN_DETAIL = 3


class Tests(ShellAssertion):
    """The named tests pass. Without any names, at least one test ran, and all passed."""

    __test__ = False
    restores_tests: ClassVar[bool] = True
    lists_passes: ClassVar[bool] = False

    kind: Literal["tests"]
    must_pass: Annotated[tuple[NonBlankText, ...], Field(min_length=1)] | NonBlankText | None = None
    """Test names, or a file beside the case that has one on each line."""
    timeout_seconds: Seconds = 300

    def result(self, submission: Submission, metrics: dict[str, float]) -> AssertionResult:
        submission.tally = None
        result = super().result(submission, metrics)
        result.tests = submission.tally
        return result

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        reported, finished, log = self._run(submission)
        counted = list(_wanted(self.must_pass, reported) if self.must_pass else _all(reported))
        unmet = sorted((test for test in counted if test.status != "passed"), key=lambda test: test.status != "failed")
        submission.tally = tally = Tally(
            passed=len(counted) - len(unmet),
            total=len(counted),
            failing=list(_failing(submission, unmet, reported, log))[: limits.FAILING_TESTS],
            silent=not reported and finished.exit_code == 0,
            passing=[test.name for test in counted if test.status == "passed"] if self.lists_passes else [],
        )
        if not reported:
            self.require_programs(submission, finished)
        if not unmet and (self.must_pass or (counted and finished.exit_code == 0)):
            return tally.summary
        submission.sandbox.require_disk_space()
        raise Failed(self._failure_reason(tally, finished, log))

    def _run(self, submission: Submission) -> tuple[dict[str, ReportedTest], Finished, str]:
        from dsh_bench.checks.test_reports import readers  # It loads junitparser, which only this assertion needs.

        sandbox = submission.sandbox
        folder = Path(tempfile.mkdtemp(prefix="reports-", dir=sandbox.tmp))
        launch = Launch(self.run, dict(sandbox.environment), Path(sandbox.workspace.root), folder)
        with self.prepared_workspace(submission):
            readers.instrument(launch)
            finished = sandbox.run(launch.line, self.timeout_seconds, launch.env, merge_stderr=True)
            reported, log = readers.read(launch, finished.stdout.text)
        self.require_working_machine(submission, finished)
        submission.logs[self.run] = log
        return reported, finished, log

    def _failure_reason(self, tally: Tally, finished: Finished, log: str) -> Reason:
        clauses = [tally.summary] if tally.total else []
        if finished.exit_code is None:
            clauses.append(Reason("command-timed-out", seconds=f"{self.timeout_seconds:g}"))
        elif tally.silent:
            clauses.append(Reason("no-test-report"))
        elif not tally.failing:
            clauses.append(Reason("exit-code" if tally.total else "no-test-ran", code=finished.exit_code))
        if not tally.failing:
            return joined("; ", clauses).with_output(log.rstrip())
        clauses.append(Reason("tests-failing", names=listed([test.name for test in tally.failing], _IN_DETAIL)))
        explained = [joined(": ", [test.name, test.message]) for test in tally.failing if test.message]
        return joined("\n", [joined("; ", clauses), *explained[:_IN_DETAIL]])


def without_parameters(name: str) -> str:
    """Strip the parameters from a pytest id, such as the `[1-2]` of `test_add[1-2]`."""
    return name.partition("[")[0] if name.endswith("]") and ".py::" in name.partition("[")[0] else name


def _all(reported: Mapping[str, ReportedTest]) -> Iterator[ReportedTest]:
    """Yield every result that counts. What could not be loaded is one failing test, unless a test inside it fails."""
    failed = [test.name for test in reported.values() if test.status == "failed"]
    for test in reported.values():
        if test.status != "broken" or not any(name.startswith(test.name) for name in failed):
            yield test


def _wanted(names: Collection[str], reported: Mapping[str, ReportedTest]) -> Iterator[ReportedTest]:
    """Return the results of the named tests. A name that matches none is `unreached`.

    A name stands for the test that has it, else for that test with any parameters, else for those that end so.
    """
    tests: dict[str, list[ReportedTest]] = defaultdict(list)
    for test in reported.values():
        if test.status != "broken":
            for name in {test.name, without_parameters(test.name)}:
                tests[name].append(test)
    found: dict[str, ReportedTest] = {}
    for name in names:
        endings = tuple(separator + name for separator in _SEPARATORS)
        matches = tests.get(name) or [test for full in tests if full.endswith(endings) for test in tests[full]]
        found |= {test.name: test for test in matches or [ReportedTest(name, "unreached")]}
    return iter(found.values())


def _failing(
    submission: Submission, unmet: list[ReportedTest], reported: Mapping[str, ReportedTest], log: str
) -> Iterator[FailingTest]:
    """Yield a record of each test that did not pass. Of those that one cause kept from running, the first names it."""
    broken = [test for test in reported.values() if test.status == "broken"]
    told: set[str] = set()
    for test in unmet:
        message = test.message
        if test.status == "skipped":
            message = Reason("test-skipped-because", reason=message) if message else Reason("test-skipped")
        elif test.status == "unreached" and not message:
            cause = _why_unreached(test.name, broken) if reported else log.strip()
            if cause not in told:
                message = Reason("test-never-ran-because", reason=cause) if cause else Reason("test-never-ran")
            told.add(cause)
        name = submission.as_stored(test.name)
        yield FailingTest(name=name, message=submission.as_stored(message), ran=test.status == "failed")


def _why_unreached(name: str, broken: list[ReportedTest]) -> str:
    """Return the error of the test's own file or package if that could not be loaded, or else that of another."""
    own = [each for each in broken if name.startswith(each.name)]
    return (own or broken)[0].message if broken else ""
