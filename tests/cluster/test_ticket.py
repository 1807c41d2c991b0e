"""A trial has one result, whatever becomes of its attempts."""

import pytest

from dsh_bench.agents.base import Fault
from dsh_bench.agents.retrying import Pause
from dsh_bench.cluster.messages import Report
from dsh_bench.cluster.ticket import ClusterTicket
from dsh_bench.reasons import Reason
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.trace import Entry, Usage
from dsh_bench.trial.progress import Activity, Ended, Graded, Retried, Started
from dsh_bench.trial.spec import TrialResult

PASSED = TrialResult(Trial(number=1, outcome="pass", cost_usd=1.0))
LOST = Fault(Reason("cluster-lost"), "run")
RETRIED = Retried(Reason("runtime-crashed"), Pause(0))


@pytest.fixture
def posted():
    return []


@pytest.fixture
def ticket(posted):
    return ClusterTicket(1, posted.append, lambda _ticket: posted.append("sent"))


def spent(cost_usd):
    return Activity(Entry(kind="assistant", session="root"), Usage(), cost_usd)


def report(ticket, worker, *progress):
    for each in progress:
        ticket.report(Report(ticket.id, f"attempt on {worker}", worker, each))


def test_a_cancelled_ticket_ends_without_being_sent(ticket, posted):
    ticket.cancel()
    assert posted == [Ended()]


def test_progress_and_the_result_are_passed_on_and_nothing_follows_the_end(ticket, posted):
    ticket.start()
    report(ticket, "ann", Started())
    ticket.finish(PASSED)
    report(ticket, "ann", spent(0.5))
    ticket.report_delay(Reason("no-worker"))
    ticket.fail(LOST)
    assert posted == ["sent", Started(), PASSED, Ended()]


def test_what_a_lost_attempt_spent_is_added_with_its_own_retries(ticket, posted):
    report(ticket, "ann", spent(0.125), spent(0.25), RETRIED, spent(0.5))
    report(ticket, "bob", Started())
    ticket.finish(PASSED)
    trial, lost = posted[-2].trial, "the worker ann was lost"
    assert [(retry.reason, retry.cost_usd) for retry in trial.retries] == [(lost, 0.75)]
    assert (trial.outcome, trial.spent_usd) == ("pass", 1.75)
    assert posted[-4:-2] == [Retried(lost, Pause(0)), Started()]


def test_a_late_report_of_a_lost_attempt_is_ignored(ticket, posted):
    report(ticket, "ann", Started())
    report(ticket, "bob", Started())
    posted.clear()
    report(ticket, "ann", Graded(PASSED))
    assert posted == []


def test_a_fault_makes_an_error_with_what_was_spent(ticket, posted):
    report(ticket, "ann", spent(0.25))
    ticket.fail(LOST)
    result = posted[-2]
    assert (result.trial.outcome, result.trial.reason, result.trial.cost_usd) == ("error", LOST.reason, 0.25)
    assert result.fault == LOST


def test_a_trial_that_was_graded_outlives_a_fault(ticket, posted):
    report(ticket, "ann", Graded(PASSED))
    ticket.fail(LOST)
    assert posted[-2:] == [PASSED, Ended()]


def test_the_grade_of_a_lost_attempt_does_not_count(ticket, posted):
    report(ticket, "ann", Graded(PASSED))
    report(ticket, "bob", Started())
    ticket.fail(LOST)
    assert posted[-2].trial.outcome == "error"
