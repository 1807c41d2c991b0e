"""How a trial's outcome follows from its facts."""

import pytest

from dsh_bench.reasons import Reason
from dsh_bench.results.scorecard import AssertionResult
from dsh_bench.trial.outcome import Facts, LackedFromStart, SolutionFails, decide


def result(kind, *, passed=False, **flags):
    return AssertionResult(kind=kind, passed=passed, detail="as found", **flags)


PASSED, FAILED, UNMEASURED = result("passed", passed=True), result("failed"), result("unmeasured", error=True)
REJECTED, UNJUDGED = result("rejected", judged=True), result("unjudged", judged=True, error=True)
TIMED_OUT, REFUSED = Reason("agent-timed-out", seconds=1), Reason("tmp-refused")
LEFT = Reason("left-running", commands="npm start")


@pytest.mark.parametrize(
    ("assertions", "outcome", "deciding"),
    [
        ([], "pass", None),
        ([PASSED], "pass", None),
        ([PASSED, FAILED, result("failed later")], "fail", "failed"),
        ([FAILED, UNMEASURED], "error", "unmeasured"),
        ([UNJUDGED, FAILED], "fail", "failed"),
        ([UNJUDGED, REJECTED], "fail", "rejected"),
        ([REJECTED, FAILED], "fail", "failed"),
        ([REJECTED, UNMEASURED], "error", "unmeasured"),
        ([PASSED, UNJUDGED], "error", "unjudged"),
    ],
)
def test_the_assertion_that_decides(assertions, outcome, deciding):
    decision = decide(Facts(assertions=assertions))
    assert (decision.outcome, decision.reason.args.get("assertion")) == (outcome, deciding)
    assert decision.assertions == assertions


def test_a_fault_measures_nothing_whatever_else_happened():
    decision = decide(Facts(Reason("runtime-crashed"), TIMED_OUT, [FAILED]))
    assert (decision.outcome, decision.reason.code, decision.assertions) == ("error", "runtime-crashed", [])


@pytest.mark.parametrize("assertions", [[PASSED], [FAILED], [UNMEASURED]])
def test_an_agent_that_ran_out_has_failed(assertions):
    decision = decide(Facts(agent_failure=TIMED_OUT, assertions=assertions))
    assert (decision.outcome, decision.reason.code) == ("fail", "agent-timed-out")


@pytest.mark.parametrize(
    ("control", "code"),
    [
        (SolutionFails(Reason("exit-code", code=1)), "solution-fails"),
        (LackedFromStart(Reason("library-missing", name="yaml")), "lack-without-solution"),
    ],
)
def test_a_command_that_fails_without_the_agent_too_is_an_error(control, code):
    decision = decide(Facts(assertions=[FAILED, FAILED], controls={1: control}))
    assert decision.outcome == "error"
    assert [(each.error, each.detail.code) for each in decision.assertions] == [(False, "text"), (True, code)]
    assert not FAILED.error, "the facts are left as they were"


def test_a_control_run_does_not_excuse_a_timeout():
    facts = Facts(agent_failure=TIMED_OUT, assertions=[FAILED], controls={0: SolutionFails(Reason("timed-out"))})
    assert decide(facts).outcome == "fail"


@pytest.mark.parametrize("new", [PASSED, FAILED])
def test_a_regraded_result_that_lost_files_may_explain_is_an_error(new):
    decision = decide(Facts(assertions=[new], unrepeated={0}))
    assert (decision.outcome, decision.assertions[0].passed, decision.assertions[0].error) == ("error", False, True)


@pytest.mark.parametrize(
    ("facts", "outcome", "reason"),
    [
        (Facts(assertions=[PASSED], refusal=REFUSED, left_running=LEFT), "pass", ""),
        (Facts(assertions=[FAILED], refusal=REFUSED, left_running=LEFT), "error", f"{REFUSED}\nfailed: as found"),
        (Facts(agent_failure=TIMED_OUT, refusal=REFUSED), "error", f"{REFUSED}\n{TIMED_OUT}"),
        (Facts(assertions=[FAILED], left_running=LEFT), "fail", f"failed: as found\n{LEFT}"),
        (Facts(assertions=[UNMEASURED], left_running=LEFT), "error", "unmeasured: as found"),
    ],
)
def test_a_refusal_and_ended_commands_bear_only_on_a_failure(facts, outcome, reason):
    assert (decide(facts).outcome, decide(facts).reason) == (outcome, reason)
