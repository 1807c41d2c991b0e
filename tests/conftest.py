"""Every test gets a throwaway project, home and temp folder, and an environment with no real key in it."""

import os
import sys
import tempfile
from pathlib import Path

import pytest
from support import Agents, LoopbackModel, Place

from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.redaction import is_secret_name

_DROPPED = ("DSH_", "DEEPSEEK_", "JUDGE_", "CANDIDATE_", "XDG_", "GITHUB_", "GIT_", "LC_", "BENCH_")


@pytest.fixture(autouse=True)
def place(tmp_path, tmp_path_factory, monkeypatch):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    for name in list(os.environ):
        if name.startswith(_DROPPED) or is_secret_name(name) or name in ("LANGUAGE", "NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each `bench` would compile itself anew.
    place = Place(tmp_path)
    own = {
        "HOME": place.home,
        "TMPDIR": place.temp,
        "XDG_CACHE_HOME": shared / "cache",  # The runtime's native modules are unpacked once for all tests.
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
    return place


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.close()


@pytest.fixture
def model(server, monkeypatch):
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


@pytest.fixture
def cluster(place, tmp_path_factory):
    """It has no workers until the test adds them."""
    from clusters import Cluster

    with Cluster(place, tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster
