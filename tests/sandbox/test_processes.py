"""Every wait is bounded, and nothing that a trial started outlives it."""

import subprocess
import sys

import pytest
from support import alive, until

from dsh_bench.sandbox.confinement import landlock_abi

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses setsid and /proc")


@pytest.fixture(params=["landlock", "none"])
def either_way(request, monkeypatch):
    if request.param == "none":
        monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)


STRAYS = {
    "holds stdout": "sleep 60 & echo $! > pid",
    "ignores SIGTERM": "(trap '' TERM; exec sleep 60) & echo $! > pid",
    "leaves the session": "setsid sh -c 'echo $$ > pid; exec sleep 60' &",
    "clears its environment": "env -i sh -c 'echo $$ > pid; exec sleep 60' &",
    "floods stderr": "yes >&2 & echo $! > pid",
}
SETTLED = "\nuntil test -s pid; do sleep 0.01; done; cat pid"
IS_DEAD = {"kind": "command", "run": "! grep -s '^State:.[^Z]' /proc/$(cat pid)/status"}


@pytest.mark.parametrize("script", STRAYS.values(), ids=STRAYS)
def test_a_stray_is_dead_before_grading(place, either_way, script):
    place.case(assertions=[IS_DEAD], timeoutSeconds=30)
    trial = place.trial(script + SETTLED)
    assert trial.reason == ""
    assert not alive(trial.answer)


@pytest.mark.skipif(landlock_abi() < 6, reason="needs Linux 6.12")
def test_a_stray_that_leaves_no_trace_of_its_origin_is_found_too(place):
    place.case(assertions=[IS_DEAD])
    assert place.trial("env -i setsid sh -c 'echo $$ > pid; exec sleep 60' &" + SETTLED).reason == ""


def test_strays_of_a_check_and_of_the_setup_are_ended(place, either_way):
    stray = STRAYS["leaves the session"] + SETTLED
    place.case(assertions=[IS_DEAD, {"kind": "command", "run": f"rm pid; {stray}"}, IS_DEAD], setup=stray)
    assert place.trial("true").reason == ""


def test_other_processes_are_left_alone(place, either_way):
    place.case("quick")
    place.case("slow")
    state = place.base / "state"
    # The slow agent is alive from before the quick one ends until the quick one's sandbox has been cleared.
    script = f"""
        pwd > {state}/$BENCH_CASE_ID; {until(f"test -s {state}/quick -a -s {state}/slow")}
        test $BENCH_CASE_ID = quick || {until(f'! test -e "$(cat {state}/quick)"')}
        touch done.txt"""
    with subprocess.Popen(["sleep", "600"]) as bystander:
        run = place.run(script, flags={"writable": [str(state)]}, jobs=2)
        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert run.card.summary.passed == 2


def test_a_timeout_fails_whatever_the_agent_does_then(place, either_way, real_time):
    place.case(timeoutSeconds=0.3)
    trial = place.trial("trap 'touch done.txt; exit 0' TERM; sleep 20 & wait; touch done.txt")
    assert (trial.outcome, trial.reason) == ("fail", "the agent timed out after 0.3 s")
    assert not trial.assertions[0].passed


def test_a_timeout_fails_even_with_the_work_done(place, real_time):
    place.case(assertions=[{"kind": "file-absent", "path": "x"}])
    assert place.trial("exec >&- 2>&-; sleep 20", timeout_s=0.2).outcome == "fail"


@pytest.mark.parametrize(("run", "detail"), [("sleep 20; exit 1", "timed out"), ("kill -9 $$", "killed by signal 9")])
def test_a_timeout_or_a_signal_is_not_an_exit_code(place, run, detail, real_time):
    timeout_s = 0.2 if "sleep" in run else 60
    place.case(assertions=[{"kind": "command", "run": run, "expectExitCode": 1, "timeoutSeconds": timeout_s}])
    trial = place.trial("true")
    assert trial.outcome == "fail"
    assert detail in trial.reason


def test_nothing_waits_on_stdin(place):
    place.case(assertions=[{"kind": "command", "run": "cat"}], task="x" * 300_000)
    assert place.trial("true").outcome == "pass"
