"""Grading stored work whose ignored files were not kept. There is no telling whether a command reads those."""

from dataclasses import replace

from dsh_bench.checks.command import Runs
from dsh_bench.i18n import say
from dsh_bench.results.scorecard import Trial
from dsh_bench.runner.dispatch import Job
from dsh_bench.trial.changed_files import IGNORED_NOT_STORED, lacks_ignored_files
from dsh_bench.trial.grading import decide
from dsh_bench.trial.progress import Graded, TrialProgress
from dsh_bench.trial.spec import TrialResult


def wary_of_lost_files(job: Job) -> Job:
    """The same job, in which a command that does not repeat its stored result measures nothing."""
    stored = job.spec.stored
    if not (stored and lacks_ignored_files(stored.artifacts)):
        return job

    def listen(message: TrialProgress | TrialResult) -> None:
        result = message.result if isinstance(message, Graded) else message
        if isinstance(result, TrialResult):
            _doubt_new_results(job, stored.trial, result.trial)
        job.listen(message)

    return replace(job, listen=listen)


def _doubt_new_results(job: Job, before: Trial, now: Trial) -> None:
    known = {(result.kind, result.subject, result.passed) for result in before.assertions if not result.error}
    for assertion, result in zip(job.spec.case.assertions, now.assertions, strict=False):
        if (
            isinstance(assertion, Runs)
            and not result.error
            and (result.kind, result.subject, result.passed) not in known
        ):
            result.passed, result.error = False, True
            result.detail = say(
                "not regraded: {reason}, and this result may be due to their absence", reason=IGNORED_NOT_STORED
            )
            now.metrics.pop(assertion.metric or "", None)
            decide(now)
