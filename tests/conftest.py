"""Every test gets a throwaway project, home and temp folder, and an environment with no real key in it.

No test is marked slow by hand. It asks for a fixture that names what takes the time, and is marked for that.
"""

import functools
import gc
import os
from contextlib import contextmanager
from copy import deepcopy
from unittest import mock

import pytest
from recordings import replay_repeats
from support import Agents, LoopbackModel, Place

from dsh_bench.agents.dsh.client import SandboxedClient
from dsh_bench.agents.dsh.runtime import Runtime
from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.compare import simulation as gate_simulation

SLOW_FIXTURES = {"runtime", "cluster", "browser", "toolchain", "real_time", "bench_process", "tui", "simulation"}


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk every module and test again.


@pytest.fixture(scope="session")
def runtime():
    """The test starts the real DSH runtime."""


@pytest.fixture(scope="session")
def browser():
    """The test opens a page in a real browser."""


@pytest.fixture(scope="session")
def toolchain():
    """The test runs a package manager, a compiler or a real test runner, such as pip, npm, cargo, go or pytest."""


@pytest.fixture(scope="session")
def real_time():
    """The test waits for a real timeout or signal."""


@pytest.fixture(scope="session")
def bench_process():
    """The test starts `bench` as a process of its own."""


@pytest.fixture(scope="session")
def tui():
    """The test drives the Textual app."""


@pytest.fixture(scope="session")
def simulation():
    """The test takes many rounds, many trials or a large input, as to measure a statistical property or a cost."""


@pytest.fixture(scope="session", autouse=True)
def boots():
    """The command of each runtime that this process has booted since the last test ended."""
    commands, launch = [], SandboxedClient.launch

    def note(client, words, env):
        commands.append(words)
        launch(client, words, env)

    with mock.patch.object(SandboxedClient, "launch", note):
        yield commands


@pytest.fixture(autouse=True)
def boots_only_if_it_says_so(request, boots):
    yield
    has_booted = bool(boots)
    boots.clear()
    if has_booted and "runtime" not in request.fixturenames:
        pytest.fail("This test boots DSH. Give it the fixture `runtime` or `model`, which mark it slow.", pytrace=False)


@pytest.fixture(scope="session", autouse=True)
def quick_pin_strength():
    """Each pin simulates 30 gates for each size of drop. Here it plays two, once for each set of counts."""
    strength = gate_simulation.strength

    @functools.cache
    def remembered(counts):
        with mock.patch.multiple(gate_simulation, _GATES=2, _FEWEST_GATES=2):
            return strength(dict(counts))

    with mock.patch.object(gate_simulation, "strength", lambda counts: deepcopy(remembered(tuple(counts.items())))):
        yield


@pytest.fixture(scope="session", autouse=True)
def remembered_stock_rows():
    """Each run asks DSH for its rows. With no patch and an empty home, the bundled one always gives the same."""
    ask, answers = Runtime.ask, []

    def ask_once(runtime, arguments, home, redact):
        if runtime.label != "bundled" or arguments != ["--profile", "sdk", "--dump-config"] or any(home.iterdir()):
            return ask(runtime, arguments, home, redact)
        if not answers:
            answers.append(ask(runtime, arguments, home, redact))
        return deepcopy(answers[0])

    with mock.patch.object(Runtime, "ask", ask_once):
        yield


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """The user's cache folder, which all tests and all of pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"


@pytest.fixture(scope="session")
def new_place(tmp_path_factory, shared_cache):
    """`with new_place() as place:` lets a fixture of a wider scope make a run that several tests read."""

    @contextmanager
    def enter():
        place = Place(tmp_path_factory.mktemp("place"))
        with pytest.MonkeyPatch.context() as monkeypatch:
            place.isolate(shared_cache, monkeypatch)
            yield place

    return enter


@pytest.fixture(autouse=True)
def place(tmp_path, shared_cache, monkeypatch):
    place = Place(tmp_path)
    place.isolate(shared_cache, monkeypatch)
    return place


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.close()


@pytest.fixture
def endpoint(server, monkeypatch):
    """A loopback model with a fake key, which is the default target's route."""
    endpoint = LoopbackModel(server)
    monkeypatch.setenv("DEEPSEEK_BASE_URL", endpoint.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", endpoint.key)
    return endpoint


@pytest.fixture
def model(runtime, endpoint):
    """That endpoint, for a test that reaches it through the real runtime."""
    return endpoint


@pytest.fixture
def replayed_repeats(runtime, monkeypatch, tmp_path_factory):
    """Each DSH agent really runs a case once. Its later trials of that case get the same attempt and the same files."""
    return replay_repeats(monkeypatch, tmp_path_factory.mktemp("played"))


@pytest.fixture
def judge(server, monkeypatch):
    """A loopback judge, named by JUDGE_*."""
    judge = LoopbackModel(server)
    judge.key = "judge-key-9876543210"
    for name, value in {"BASE_URL": judge.url, "API_KEY": judge.key, "MODEL_NAME": "judge"}.items():
        monkeypatch.setenv(f"JUDGE_{name}", value)
    monkeypatch.setattr("dsh_bench.judge.asking.RETRY_PAUSE_SECONDS", 0)
    return judge


@pytest.fixture
def agents(place, simulation):
    """Two shell agents that pass and fail by a plan, for gates and confirmations of a dozen trials or more."""
    return Agents(place)
