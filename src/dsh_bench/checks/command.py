"""Defines the assertion that runs a command in the workspace, and the base that it shares with `tests`."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator

from dsh_bench.checks.base import Assertion, Failed, Submission, Unmeasured, quoted
from dsh_bench.checks.case_tests import restore_case_tests
from dsh_bench.checks.patterns import Pattern, matches
from dsh_bench.checks.programs import missing_program
from dsh_bench.documents.schema import NonBlankText, NonEmptyText, Seconds, invalid
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.output import Finished

_NEARLY_FULL_BYTES = 1 << 30  # A program that fills the disk often deletes what it wrote.


def _runnable(run: str) -> str:
    if "\0" in run or len(run.encode()) > 100_000:
        raise invalid(_("a command cannot hold a NUL or be longer than 100 KB"), _("move it into a script in hidden/"))
    return run


ShellLine = Annotated[NonBlankText, AfterValidator(_runnable)]


class ShellAssertion(Assertion):
    """An assertion that runs a shell line in the workspace."""

    restores_tests: ClassVar[bool] = False

    run: ShellLine

    @property
    def subject(self) -> str:
        return self.run

    @contextmanager
    def prepared_workspace(self, submission: Submission) -> Iterator[None]:
        """Lay `hidden/` over the workspace and, where this assertion needs them, put the case's own tests back."""
        sandbox = submission.sandbox
        try:
            if submission.hidden:
                sandbox.overlay.lay(submission.hidden)
            with restore_case_tests(submission) if self.restores_tests or submission.is_from_commit else nullcontext():
                yield
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            if not str(error.filename).startswith(sandbox.workspace.root):
                raise
            raise Failed(Reason("workspace-unusable", problem=error.strerror)) from None

    def require_working_machine(self, submission: Submission, finished: Finished) -> None:
        """Raise if a full disk, or a stale file in a shared /tmp, may have decided the result."""
        sandbox = submission.sandbox
        if "No space left on device" in finished.stderr.text + finished.stdout.text:
            sandbox.require_disk_space(_NEARLY_FULL_BYTES)
        if stale := sandbox.slash_tmp.stale_file(self.run, submission.task):
            raise Unmeasured(Reason("stale-tmp-file", path=stale))

    def require_programs(self, submission: Submission, finished: Finished) -> None:
        """Raise if a program that the line itself names could not be started.

        That is a failure where the case has a solution, whose control run will tell whether the machine is to blame.
        Otherwise nothing was measured.
        """
        errors = finished.stdout if self.restores_tests else finished.stderr
        lack = missing_program(self.run, errors.text[-8192:], submission.sandbox.environment["PATH"])
        if lack and lack.name in re.findall(r"[\w.+/-]+", self.run):
            if submission.solution and not submission.is_control_run:
                raise Failed(with_output(Reason("program-not-started", program=lack.name), finished))
            raise Unmeasured(lack.reason)


class Command(ShellAssertion):
    """A shell line ends with the expected exit code and, if asked, prints the expected text."""

    kind: Literal["command"]
    expect_exit_code: int = 0
    timeout_seconds: Seconds = 60
    stdout_contains: NonEmptyText | None = None
    stdout_matches: Pattern | None = None

    def check(self, submission: Submission, metrics: dict[str, float]) -> Reason:
        sandbox = submission.sandbox
        with self.prepared_workspace(submission):
            finished = sandbox.run(self.run, self.timeout_seconds)
        self.require_working_machine(submission, finished)
        fell_back = "||" in self.run and finished.exit_code == self.expect_exit_code
        if not fell_back:
            self.require_programs(submission, finished)
        if failure := self._failure_reason(finished, sandbox.stop):
            sandbox.require_disk_space()
            raise Failed(with_output(failure, finished))
        return Reason("exit-code", code=finished.exit_code)

    def _failure_reason(self, finished: Finished, stop: threading.Event) -> Reason | None:
        if finished.exit_code is None:
            return Reason("command-timed-out", seconds=f"{self.timeout_seconds:g}")
        if finished.exit_code < 0:
            return Reason("command-killed", signal=-finished.exit_code)
        if finished.exit_code != self.expect_exit_code:
            return Reason("wrong-exit-code", code=finished.exit_code, wanted=self.expect_exit_code)
        stdout = finished.stdout.text.replace("\r\n", "\n")
        lack = None
        if self.stdout_contains and self.stdout_contains not in stdout:
            lack = Reason("stdout-lacks", text=quoted(self.stdout_contains))
        elif self.stdout_matches and not matches(self.stdout_matches, stdout, stop):
            lack = Reason("stdout-does-not-match", pattern=self.stdout_matches)
        if lack and finished.stdout.cut:
            raise Unmeasured(Reason("stdout-cut", lack=lack))
        return lack


def with_output(reason: Reason, finished: Finished) -> Reason:
    """Return the reason with the command's stdout and stderr below it."""
    output = "\n".join(filter(None, (finished.stdout.text.strip(), finished.stderr.text.strip())))
    return reason.with_output(output)


def how_it_ended(finished: Finished) -> Reason:
    return Reason("timed-out") if finished.exit_code is None else Reason("exited", code=finished.exit_code)
