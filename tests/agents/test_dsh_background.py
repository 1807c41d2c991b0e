"""A trial waits for a command that will wake the agent, and not for one that was left running."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import uuid

import pytest
from recordings import kind_of, notifications
from support import DONE, bash, eventually, until

from dsh_bench.agents.dsh import background
from dsh_bench.agents.dsh.background import BackgroundJobs
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.sandbox.activity import activity_of
from dsh_bench.sandbox.processes import MARKER

MOVED, STARTED = "job-moved", "job-started"
"""The recordings of a command that DSH moved to the background, and of one that the agent started there."""
CALL = "DSH_BENCH_CALL"
TIMEOUT_SECONDS = 300
LISTEN = "import socket; server = socket.create_server(('127.0.0.1', 0))"
READY = "open('ready', 'w')"
IDLE = f"{READY}; import time; time.sleep(100)"


def python(program):
    return f'{sys.executable} -c "{program}"'


SERVER = python(f"{LISTEN}; server.accept()")


def until_idle(recording):
    """Its notifications, up to the one with which the agent first goes idle."""
    for method, payload in notifications(recording):
        yield method, payload
        if method == "session.status" and payload["status"] == "idle":
            return


@pytest.fixture
def leave():
    """Really starts a command. Returns the jobs of an agent that went idle with it running, and the call's name."""
    processes = []

    temp = tempfile.TemporaryDirectory(dir="/tmp")  # The test's own is too long for the path of a socket.

    def start(command, recording):
        jobs, session = BackgroundJobs(), str(uuid.uuid4())
        for method, payload in until_idle(recording):
            if kind_of(method, payload) == "job/registered":
                job = payload["event"]["data"]
                job["label"], call = command, f"{session} {job['toolCall']['callId']}"
            jobs.handle(method, payload | {"sessionId": session}, 0)
        env = os.environ | {CALL: call, "TMPDIR": temp.name}
        processes.append(subprocess.Popen(["sh", "-c", command], env=env, start_new_session=True))
        return jobs, call

    yield start
    for process in processes:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    temp.cleanup()


@pytest.mark.parametrize(
    ("build", "how"),
    [
        pytest.param(python(IDLE), MOVED, id="moved and idle"),
        pytest.param(python(IDLE), STARTED, id="idle"),
        pytest.param("touch ready; sleep 100", STARTED, id="sleeping"),
        pytest.param(python(f"{LISTEN}; {READY}\nwhile 1: pass"), STARTED, id="working while it listens"),
        pytest.param(
            python(f"{LISTEN}; client = socket.create_connection(server.getsockname()); {IDLE}"),
            MOVED,
            id="connected to its own server",
        ),
        pytest.param(python(f"import multiprocessing as m; it = m.Manager(); {IDLE}"), STARTED, id="pool"),
        pytest.param(f"sleep 600 >/dev/null & {python(IDLE)}; kill $!", STARTED, id="with a watchdog"),
    ],
)
def test_a_slow_build_is_waited_for_until_the_timeout(place, leave, build, how):
    jobs, call = leave(build, how)
    eventually((place.root / "ready").exists)
    eventually(lambda: "while" in build or not activity_of(CALL, call).runnable)
    for now in (0, 30, 60):
        jobs.review(now, TIMEOUT_SECONDS)
    assert (jobs.awaited, jobs.left_running) == (True, [])
    jobs.review(TIMEOUT_SECONDS + 1, TIMEOUT_SECONDS)
    assert (jobs.awaited, jobs.left_running) == (False, [build])


@pytest.mark.parametrize(
    ("command", "how"),
    [
        (SERVER, MOVED),
        ("touch log; tail -f log", MOVED),
        ("sleep 10m", MOVED),
        ("while true; do sleep 1; done", STARTED),
        ("sleep infinity", STARTED),
        (python("import socket; s = socket.socket(socket.AF_UNIX); s.bind('socket'); s.listen(); s.accept()"), MOVED),
    ],
    ids=["server", "watcher", "sleeping past the timeout", "endless loop", "sleeping for ever", "server on a path"],
)
def test_what_is_left_running_is_not_waited_for(leave, command, how):
    jobs, _call = leave(command, how)
    clock = itertools.count(step=30)

    def is_given_up():
        now = next(clock)
        jobs.review(now, now + TIMEOUT_SECONDS)
        return not jobs.awaited

    eventually(is_given_up)
    assert jobs.left_running == [command]


def test_a_build_that_ends_while_the_agent_says_it_will_wait_still_reaches_it():
    """DSH tells the agent within the same turn, so nothing is left to wait for when that ends."""
    jobs, said = BackgroundJobs(), []
    for method, payload in until_idle("job-ends-in-mid-reply"):
        jobs.handle(method, payload, 0)
        if kind_of(method, payload) == "assistant/message":
            said = payload["event"]["data"]["message"]["content"]
    assert (said[0]["text"], jobs.awaited) == ("It is built.", False)


def test_a_runtime_that_wakes_nobody_does_not_hold_the_trial():
    jobs = BackgroundJobs()
    for method, payload in notifications("job-wakes-nobody"):
        jobs.handle(method, payload, 0)
    jobs.review(1, TIMEOUT_SECONDS)
    assert jobs.awaited
    jobs.review(3, TIMEOUT_SECONDS)
    assert (jobs.awaited, jobs.left_running) == (False, [])


def test_a_slow_build_wakes_the_agent_and_its_server_is_not_waited_for(place, model, monkeypatch):
    monkeypatch.setattr(background, "_SERVER_SECONDS", 0.5)
    model.replies = [
        bash(SERVER, run_in_background=True),
        bash(f"{python('import time; time.sleep(1.5)')}; touch built", timeoutMs=200),
        Reply("Waiting."),
        bash(f'test -d "${MARKER}" && mv built done.txt'),  # By that marker a daemon is found and ended.
        Reply("It is built."),
    ]
    place.case(assertions=[DONE, {"kind": "file-exists", "path": "missing.txt"}])

    trial = place.trial(timeout_s=60)

    assert ([result.passed for result in trial.assertions], trial.answer) == ([True, False], "It is built.")
    assert trial.reason.endswith(f"the agent had left it running: {SERVER}")


def test_a_command_that_never_ends_is_no_timeout_and_leaves_time_for_the_next_task(place, model):
    model.replies = [bash(until("false"), timeoutMs=200), Reply("It runs."), bash("sleep 0.5; touch done.txt")]
    place.case(task=["Start it.", "Now finish."], assertions=[DONE, {"kind": "limits", "maxLatencyMs": 4500}])
    assert place.trial(timeout_s=5).outcome == "pass"
