"""Every test gets a throwaway project, home and temp folder, and an environment with no real key in it.

No test is marked slow by hand. It asks for a fixture that names what takes the time, and is marked for that.
"""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import Agents, LoopbackModel, Place

from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.redaction import is_secret_name

SLOW_FIXTURES = {"runtime", "cluster", "browser", "toolchain", "real_time", "bench_process", "tui", "simulation"}

_DROPPED = ("DSH_", "DEEPSEEK_", "JUDGE_", "CANDIDATE_", "XDG_", "GITHUB_", "GIT_", "LC_", "BENCH_")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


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
    """The test measures a statistical property, or a cost, over many rounds or a large input."""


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
            _isolate(place, shared_cache, monkeypatch)
            yield place

    return enter


def _isolate(place, cache, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_DROPPED) or is_secret_name(name) or name in ("LANGUAGE", "NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each `bench` would compile itself anew.
    own = {
        "HOME": place.home,
        "TMPDIR": place.temp,
        "XDG_CACHE_HOME": cache,  # The runtime's native modules are unpacked once for all tests.
        "DEEPSEEK_BASE_URL": "http://127.0.0.1:9",
        "DSH_TELEMETRY_DISABLED": "1",
        "LANG": "C.UTF-8",
        # Without the folders that hold a DSH of the developer's own.
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), *(p for p in os.get_exec_path() if not Path(p, "dsh").exists())]
        ),
    }
    for name, value in own.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(place.root)


@pytest.fixture(autouse=True)
def place(tmp_path, shared_cache, monkeypatch):
    place = Place(tmp_path)
    _isolate(place, shared_cache, monkeypatch)
    return place


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.close()


@pytest.fixture
def model(runtime, server, monkeypatch):
    """A loopback model that the default target reaches with a fake key, through the real runtime."""
    model = LoopbackModel(server)
    monkeypatch.setenv("DEEPSEEK_BASE_URL", model.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", model.key)
    return model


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
def agents(place):
    return Agents(place)
