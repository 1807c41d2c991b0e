"""Makes the app quick to drive, and stores the runs that the screens show."""

import gc
import shutil

import pytest
from tui_runs import store_week


@pytest.fixture
def tui(monkeypatch, tmp_path):
    """The test drives the Textual app, in a project without the built-in suites."""
    monkeypatch.setattr("dsh_bench.cases.discovery.BUILT_IN", tmp_path / "none")
    monkeypatch.setattr("dsh_bench.tui.app._BATCH_SECONDS", 0.02)
    monkeypatch.setattr("textual._wait.SLEEP_GRANULARITY", 0.002)  # Each of the pilot's pauses sleeps this long.
    before = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)  # Textual makes many objects, and `bench` too collects seldom.
    yield
    gc.set_threshold(*before)


@pytest.fixture(scope="session")
def stored_week(new_place):
    with new_place() as place:
        store_week(place)
    return place.root


@pytest.fixture
def week(place, stored_week):
    """The project has four runs. The last has a regression, a flaky case, an error, a fix and judge drift."""
    shutil.copytree(stored_week, place.root, dirs_exist_ok=True)
