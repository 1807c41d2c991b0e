"""An ordinary user's command enters a user namespace once, and its trials are confined as before."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from support import BENCH, NOTHING

from dsh_bench.sandbox.confinement import landlock_abi

pytestmark = pytest.mark.skipif(landlock_abi() < 3, reason="needs Linux 6.2")
# Root, seen as another user, has no capabilities after an exec, and can still read the files of the test.
AS_USER = ["unshare", "--map-user=4321", "--map-group=4321"] if sys.platform == "linux" and not os.geteuid() else []
BENCHS_CAPABILITIES = "grep CapEff /proc/$PPID/status"


@pytest.fixture(autouse=True)
def ordinary_user(place, monkeypatch, bench_process):
    monkeypatch.setenv("XDG_CACHE_HOME", str(place.base / "cache"))
    probe = "from dsh_bench.sandbox.private_tmp import is_possible; assert is_possible()"
    if subprocess.run([*AS_USER, sys.executable, "-c", probe], capture_output=True).returncode:
        pytest.skip("this machine gives a user no mounts")


def answers(place, script):
    words = [*AS_USER, *BENCH, "run", "--json", "--repeat", "2", "--agent-cmd", place.agent(script)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return [trial["answer"] for trial in json.loads(done.stdout)["cases"][0]["trials"]]


def test_the_bench_keeps_only_the_right_to_mount_and_a_trial_not_even_that(place):
    folder = place.case(assertions=[NOTHING], files={"expect/answer.txt": "the-answer"})
    script = f"""{BENCHS_CAPABILITIES}; grep CapPrm /proc/self/status; id -u
        cat /proc/$PPID/environ {folder}/expect/answer.txt /tmp/mine; echo left > /tmp/mine && echo wrote"""
    user = 4321 if AS_USER else os.geteuid()
    assert answers(place, script) == [f"CapEff:\t0000000000240000\nCapPrm:\t0000000000000000\n{user}\nwrote"] * 2


@pytest.mark.parametrize("path", ["project/.git/objects/pack/a.promisor", "cache/dsh-bench/prepared/a-b/files/x"])
def test_it_stays_outside_for_a_partial_clone_or_an_unfinished_prepare(place, path):
    place.case(assertions=[NOTHING])
    place.write(place.base / path, "")
    assert answers(place, BENCHS_CAPABILITIES) == ["CapEff:\t0000000000000000"] * 2


def test_a_process_with_threads_stays_outside():
    program = """if True:
        import threading
        from dsh_bench.sandbox import private_tmp
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        assert not private_tmp.enter_user_namespace() and private_tmp.is_possible()"""
    subprocess.run([*AS_USER, sys.executable, "-c", program], check=True)


def test_the_agent_of_a_killed_run_is_still_ended_by_the_next(place):
    place.case(assertions=[NOTHING])
    (state := place.base / "state").mkdir()
    hanging = place.agent(f"echo $$ > {state}/pid; exec sleep 60", "hang.sh")
    place.write("bench.yaml", {"targets": {"hang": {"command": hanging, "writable": [str(state)]}}})
    script = f"""
        "$@" run --target hang & until test -s {state}/pid; do sleep 0.05; done; kill -9 $!; wait
        kill -0 $(cat {state}/pid) && "$@" run --agent-cmd true"""
    subprocess.run([*AS_USER, "sh", "-c", script, "sh", *BENCH], check=True, timeout=120)
    pid = int((state / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
