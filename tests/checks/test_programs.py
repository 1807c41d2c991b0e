"""A broken grader is an error, and what the agent left undone is its failure."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import command

from dsh_bench.sandbox.confinement import landlock_abi

SOLVED = {"solution/done.txt": "yes"}


@pytest.mark.parametrize("run", ["python -S -m pytest", "make -f rules", "sh -c 'no-such-tool | cat'"])
def test_a_tool_that_the_machine_lacks_is_an_error_without_a_solution(place, run):
    place.case(assertions=[command(run)], files={"fixture/rules": "all:\n\tno-such-tool\n"})
    trial = place.trial("true")
    assert (trial.outcome, "is not installed" in trial.reason) == ("error", True)


@pytest.mark.parametrize("run", ["python -m wordcount", "./build.sh", "sleep 0.1 & jobs; wait; test -e done.txt"])
def test_what_the_agent_should_have_written_is_its_failure(place, run):
    place.case(assertions=[command(run)])
    assert place.trial("true").outcome == "fail"


@pytest.mark.parametrize(
    ("task", "files", "outcome"),
    [
        ("Fix it.", {}, "error"),
        ("Fix it.", {"fixture/app.py": "import gadget", "fixture/requirements.txt": "gadget>=2"}, "error"),
        ("Fix the gadget.", {"fixture/app.py": "import gadget", "fixture/api/requirements.txt": "PyGadget"}, "error"),
        ("Write the package.", {"fixture/pyproject.toml": '[project]\nname = "gadget"'}, "fail"),
        ("Write the module `gadget`.", {}, "fail"),
        ("Make the tests pass.", {"fixture/test_it.py": "import gadget"}, "fail"),
    ],
)
def test_a_missing_library_is_the_agents_failure_only_if_it_was_to_write_it(place, task, files, outcome):
    place.case(assertions=[command("python check.py")], task=task, files={"hidden/check.py": "import gadget", **files})
    assert place.trial("true").outcome == outcome


@pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")
def test_a_toolchain_that_the_sandbox_hides_is_an_error(place):
    tool = place.write("tools/check", "#!/bin/sh\n", 0o755)
    place.case(assertions=[command(str(tool))])
    trial = place.trial("true")
    assert (trial.outcome, "under `readable`" in trial.reason) == ("error", True)


@pytest.mark.parametrize(("grader", "outcome"), [("import os", "fail"), ("import not_on_this_machine", "error")])
def test_a_command_that_fails_the_solution_too_is_an_error(place, grader, outcome):
    place.case(assertions=[command(f"python -c '{grader}; open(\"done.txt\")'")], files=SOLVED)
    trial = place.trial("true")
    assert (trial.outcome, "not_on_this_machine'" in trial.reason.partition("own solution")[2]) == (
        outcome,
        outcome == "error",
    )


def test_no_agent_is_started_for_a_command_that_cannot_start(place, agents):
    place.case(assertions=[command("true && no-such-tool")])
    agents.plan("P", "P")
    assert place.trial(target="old").outcome == "error"
    assert not (agents.state / "calls").exists()


def test_no_rerun_is_paid_for_once_the_solution_fails(place, agents, monkeypatch):
    place.case(assertions=[command('test -e done.txt -a -z "$TZ"')], files=SOLVED)
    monkeypatch.delenv("TZ", raising=False)
    agents.run_both("P", "F")
    monkeypatch.setenv("TZ", "UTC")
    comparison = place.compare("--confirm")
    assert (comparison.exit_code, len(agents.calls), "own solution" in comparison.cases[0].obstacle) == (3, 2, True)


@pytest.mark.parametrize("sleeper", ["agent", "check"])
def test_time_in_which_the_machine_stood_still_is_no_timeout(place, sleeper, real_time):
    state = place.base / "state"
    work = f"touch {state}/started; until test -e {state}/awake; do sleep 0.01; done; sleep 0.1"
    place.case(assertions=[command(work if sleeper == "check" else "true", timeoutSeconds=1)], timeoutSeconds=1)
    agent = {"command": place.agent(work if sleeper == "agent" else "true"), "writable": [str(state)]}
    place.write("bench.yaml", {"targets": {"mine": agent}})
    words = [sys.executable, "-m", "dsh_bench", "run", "demo", "--target", "mine"]
    with subprocess.Popen(words, cwd=place.root, stdout=subprocess.DEVNULL) as bench:
        while not (state / "started").exists() and bench.poll() is None:
            time.sleep(0.01)
        os.kill(bench.pid, signal.SIGSTOP)
        time.sleep(1.2)
        (state / "awake").touch()
        os.kill(bench.pid, signal.SIGCONT)
    assert bench.returncode == 0


def test_a_disk_that_fills_during_a_check_is_no_failure(place, monkeypatch):
    place.case(assertions=[command("echo x | cat > /dev/full")])
    real = shutil.disk_usage(place.root)
    monkeypatch.setattr("shutil.disk_usage", lambda _path: real._replace(free=4096))
    done = place.bench("run", "demo", "--agent-cmd", "true")
    assert (done.returncode, "No space left" in done.stderr) == (3, True)


@pytest.mark.parametrize("run", ["PATH=$PWD/bin:$PATH mytool", "sh app.sh mytool"])
def test_a_missing_program_is_the_agents_failure_where_the_solution_needs_none(place, run):
    solution = {"run": "mkdir bin; echo true > bin/mytool; chmod +x bin/mytool; echo true > app.sh"}
    place.case(assertions=[command(run)], solution=solution, files={"fixture/app.sh": "$1"})
    assert (place.trial("true").outcome, place.bench("check", "demo").returncode) == ("fail", 0)


def test_checks_that_collide_do_not_condemn_the_solution(place, real_time):
    state = place.base / "state"
    line = f"mkdir {state}/port || exit 9; sleep 0.2; rmdir {state}/port; test -e done.txt"
    place.case(assertions=[command(line)], files=SOLVED)
    run = place.run("true", flags={"writable": [str(state)]}, repeat=8, jobs=4)
    assert {trial.outcome for trial in run.card.cases[0].trials} == {"fail"}
