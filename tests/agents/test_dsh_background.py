"""A trial waits for a command that will wake the agent, and not for one that was left running."""

import sys
import time

import pytest
from support import DONE, FINISH, bash, until

from dsh_bench.agents.dsh import background
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.sandbox.processes import MARKER

pytestmark = pytest.mark.slow

MOVED = {"timeoutMs": 200}
STARTED = {"run_in_background": True}
LISTEN = "import socket; server = socket.create_server(('127.0.0.1', 0))"


def python(program):
    return f'{sys.executable} -c "{program}"'


SERVER = python(f"{LISTEN}; server.accept()")
PAUSE = python("import time; time.sleep(3)")
TALKS = python(f"{LISTEN}; client = socket.create_connection(server.getsockname()); import time; time.sleep(4)")
COMPUTE = "import time\nend = time.time() + 3\nwhile time.time() < end: pass"


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """Each build takes longer than these, so only what it does can get it waited for."""
    for name in ("_SERVER_SECONDS", "_MOVED_SERVER_SECONDS"):
        monkeypatch.setattr(background, name, 1)


@pytest.mark.parametrize(
    ("build", "how"),
    [
        pytest.param(PAUSE, MOVED, id="moved and idle"),
        pytest.param(PAUSE, STARTED, id="idle"),
        pytest.param("sleep 3", STARTED, id="sleeping"),
        pytest.param(python(f"{LISTEN}; {COMPUTE}"), STARTED, id="working while it listens"),
        pytest.param(TALKS, MOVED, id="connected to its own server"),
        pytest.param(python("import multiprocessing as m, time; it = m.Manager(); time.sleep(3)"), STARTED, id="pool"),
        pytest.param(f"sleep 600 >/dev/null & {PAUSE}; kill $!", STARTED, id="with a watchdog"),
    ],
)
def test_a_slow_build_wakes_the_agent(place, model, build, how):
    model.replies = [
        bash(SERVER, **STARTED),
        bash(f"{build}; touch built", **how),
        Reply("Waiting."),
        bash("mv built done.txt"),
        Reply("It is built."),
    ]
    place.case()
    trial = place.trial()
    assert (trial.outcome, trial.answer) == ("pass", "It is built.")


def test_a_build_that_ends_while_the_agent_says_it_will_wait_still_reaches_it(place, model):
    def answer(request):
        if request.step == 1:
            time.sleep(1.5)
        return [bash("sleep 0.7", **MOVED), Reply("Waiting."), FINISH, Reply("Done.")][request.step]

    model.answer = answer
    place.case()
    assert place.trial().outcome == "pass"


@pytest.mark.parametrize(
    ("command", "how"),
    [
        (SERVER, MOVED),
        ("tail -f done.txt", MOVED),
        ("sleep 10m", MOVED),
        ("while true; do sleep 1; done", STARTED),
        ("sleep infinity", STARTED),
        (python("import socket; s = socket.socket(socket.AF_UNIX); s.bind('socket'); s.listen(); s.accept()"), MOVED),
    ],
    ids=["server", "watcher", "sleeping past the timeout", "endless loop", "sleeping for ever", "server on a path"],
)
def test_what_is_left_running_is_not_waited_for(place, model, command, how, monkeypatch):
    answers, ask = [], background._Job.is_worth_waiting_for
    monkeypatch.setattr(
        background._Job, "is_worth_waiting_for", lambda *given: answers.append(ask(*given)) or answers[-1]
    )
    model.replies = [FINISH, bash(command, **how)]
    place.case()
    assert place.trial(timeout_s=60).outcome == "pass"
    assert answers[-1] is False


def test_a_failure_names_what_was_not_waited_for(place, model):
    model.replies = [bash("sleep 10m; touch done.txt", **STARTED)]
    place.case()
    assert place.trial().reason.endswith("the agent had left it running: sleep 10m; touch done.txt")


def test_a_command_that_never_ends_is_no_timeout_and_leaves_time_for_the_next_task(place, model):
    model.replies = [bash(until("false"), **MOVED), Reply("It runs."), bash("sleep 0.5; touch done.txt")]
    place.case(task=["Start it.", "Now finish."], assertions=[DONE, {"kind": "limits", "maxLatencyMs": 4500}])
    assert place.trial(timeout_s=5).outcome == "pass"


def test_commands_bear_the_marker_by_which_a_daemon_is_found_and_ended(place, model):
    model.replies = [bash(f'test -d "${MARKER}" && touch done.txt')]
    place.case()
    assert place.trial().outcome == "pass"


def test_a_runtime_that_wakes_nobody_does_not_hold_the_trial(place, model):
    quiet = place.write("quiet.yml", [{"id": "tool-jobs", "config": {"completionDelivery": "quiet"}}])
    model.replies = [bash("sleep 1; touch done.txt", **MOVED), Reply("Waiting.")]
    place.case()
    trial = place.trial(flags={"patches": [str(quiet)]}, timeout_s=60)
    assert (trial.outcome, trial.answer, trial.duration_ms < 30_000) == ("pass", "Waiting.", True)
