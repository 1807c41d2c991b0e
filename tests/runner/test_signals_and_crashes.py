"""Finished work survives signals, crashes and other runs."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from support import BENCH, Refused, alive, eventually, go_file, outcomes

from dsh_bench.results.recorder import is_running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals and setsid")


@pytest.fixture
def start(place, bench_process):
    """Starts the bench in the background. Whatever a failing test leaves is ended by one last run."""
    with contextlib.ExitStack() as stack:

        def start(*words, command=BENCH):
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen([*command, *words], text=True, **pipes))
            stack.callback(process.kill)
            return process

        yield start
    place.case(suite="last")
    place.run("true", suite="last")


def hang_in_third_case(place, start, **options):
    """Returns the bench, and the ids of the agent and its strays. The agent goes on once `go` is there."""
    for name in "abcde":
        place.case(name)
    agent = place.agent(
        f"""if test $BENCH_CASE_ID = c -a ! -e {go_file(place)}; then
            echo key > $DSH_HOME/.credentials.yaml
            trap '' TERM INT
            setsid sleep 100 & stray=$!
            orphan=$(env -i sleep 100 >&- & echo $!)
            echo $$ $stray $orphan > draft; mv draft pids
            for _ in $(seq 2000); do test -e {go_file(place)} && break; sleep 0.05; done
        fi
        touch done.txt""",
        "hanging.sh",
    )
    bench = start("run", "demo", "--agent-cmd", agent, **options)
    file = eventually(lambda: read_pids(place))
    return bench, list(map(int, file.split()))


def read_pids(place):
    with contextlib.suppress(OSError):  # Sandboxes come and go.
        return "".join(path.read_text() for path in place.temp.glob("*/*/workspace/pids"))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_stops_saves_and_leaves_nothing(place, start, name):
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # In case the tests run under nohup.
    bench, pids = hang_in_third_case(place, start)
    signal.signal(signal.SIGHUP, previous)
    bench.send_signal(getattr(signal, name))
    assert bench.wait(30) == 130
    assert not any(map(alive, pids))
    assert not list(place.temp.iterdir())
    run = place.project.store.find("latest")
    assert (run.card.complete, run.files.markdown.exists()) == (False, True)
    assert outcomes(run.card) == ["pass"] * 2 + ["not-run"] * 3
    go_file(place).touch()
    card = place.run(resume=True).card
    assert (card.run_id, card.complete, card.exit_code) == (run.card.run_id, True, 0)
    assert card.cases[:2] == run.card.cases[:2]


def test_a_second_ctrl_c_kills_a_run_that_is_stuck(place, start):
    stuck = """
import dsh_bench.cli, dsh_bench.sandbox.sandbox as trial, time
end = trial.Sandbox.end_processes
trial.Sandbox.end_processes = lambda self: (open("stuck", "w"), time.sleep(99)) if self.stop.is_set() else end(self)
dsh_bench.cli.main()"""
    bench, pids = hang_in_third_case(place, start, command=[sys.executable, "-c", stuck])
    bench.send_signal(signal.SIGINT)
    eventually((place.root / "stuck").exists)
    bench.send_signal(signal.SIGINT)
    assert bench.wait(30) == 130
    assert not any(map(alive, pids))
    assert not list(place.temp.rglob(".credentials.yaml"))
    assert outcomes(place.project.store.find("latest").card)[:2] == ["pass"] * 2


def test_the_next_run_clears_what_a_killed_one_left(place, start):
    bench, pids = hang_in_third_case(place, start)
    bench.kill()
    bench.wait()
    assert all(map(alive, pids))
    place.run("true")
    assert not any(map(alive, pids))
    assert not list(place.temp.iterdir())


def test_a_live_run_is_neither_cleared_nor_resumed_and_both_finish_whole(place, start):
    bench, pids = hang_in_third_case(place, start)
    assert place.run("touch done.txt").card.exit_code == 0
    with pytest.raises(Refused, match="no incomplete run"):
        place.run(resume=True)
    assert all(map(alive, pids))
    go_file(place).touch()
    assert bench.wait(60) == 0
    assert [run.card.summary.passed for run in place.project.store.runs()] == [5, 5]


def test_runs_that_start_together_keep_apart(place, start):
    place.case()
    benches = [start("run", "--agent-cmd", "touch done.txt", "--repeat", "5") for _ in range(3)]
    assert [bench.wait(60) for bench in benches] == [0] * 3
    assert [run.card.summary.trials for run in place.project.store.runs()] == [5] * 3


def test_sigkill_at_any_stage_of_a_run_loses_nothing(place, start):
    names = ["a-pass", "b-fail", "c-pass", "d-fail"]
    for name in names:
        place.case(name, assertions=[{"kind": "command", "run": "test -e done.txt"}])
    agent = place.agent("seq 5000 > big; case $BENCH_CASE_ID in *pass) touch done.txt; esac")
    chance, resumed = random.Random(3), 0
    for lines in range(0, 11, 2):
        place.write("bench.yaml", {"scorecardRoot": f"results/{lines}"})
        store = place.project.store
        bench = start("run", "--agent-cmd", agent, "--repeat", "2")
        eventually(lambda: os.listdir(place.temp) or bench.poll() is not None)  # noqa: B023
        told = [bench.stderr.readline() for _ in range(lines)]
        time.sleep(chance.random() * 0.01)  # Only to vary the moment. Every moment must do.
        bench.kill()
        bench.wait()
        finished = sum(any(name in line for name in names) and "Next" not in line for line in [*told, *bench.stderr])

        for path in store.root.rglob("*.json"):
            json.loads(path.read_bytes())
        before = next(store.runs(), None)
        assert (before.card.summary.trials if before else 0) >= finished
        if before and not before.card.complete:
            resumed += 1
            # A child that was just being started holds the run's lock until it runs its program.
            eventually(lambda: not is_running(before.files))  # noqa: B023
            after = place.run(resume=True)
            assert not list(store.root.rglob("*.tmp"))
        else:
            fresh = place.run(flags={"command": agent}, repeat=2)
            after = before or fresh
        assert [[trial.outcome for trial in case.trials] for case in after.card.cases] == [[n[2:]] * 2 for n in names]
        for old, new in zip(before.card.cases if before else (), after.card.cases, strict=False):
            assert all(trial in new.trials for trial in old.trials)
        assert all(after.artifacts(name, number) for name in names for number in (1, 2))
        assert not os.listdir(place.temp)
    assert resumed >= 3


def test_a_closed_pipe_is_not_a_failed_case(place, start):
    place.case()
    bench = start("run", "--agent-cmd", "touch done.txt")
    bench.stdout.close()
    bench.stderr.close()
    assert bench.wait(60) in (0, 3)
    assert place.project.store.find("latest").card.complete
