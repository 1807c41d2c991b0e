"""Every screen, drawn from fixed runs and a fixed clock. `pytest --snapshot-update` renews the pictures."""

import threading

import pytest
from tui_pilot import LARGE, SMALL, press, until
from tui_runs import USAGE, store_run, store_week, trace

from dsh_bench.runner import events
from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.app import BenchApp
from dsh_bench.tui.work import Work
from dsh_bench.workflows.run import RunResult


@pytest.fixture(autouse=True)
def no_built_in_suites(monkeypatch, tmp_path):
    monkeypatch.setattr("dsh_bench.cases.discovery.BUILT_IN", tmp_path / "none")


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        pytest.param("", SMALL, id="home-small"),
        pytest.param("", LARGE, id="home-large"),
        pytest.param("n", SMALL, id="new-run"),
        pytest.param("enter enter", SMALL, id="run-small"),
        pytest.param("c", SMALL, id="compare-small"),
        pytest.param("c", LARGE, id="compare-large", marks=pytest.mark.slow),
        pytest.param("c ctrl+t j", SMALL, id="drift-light", marks=pytest.mark.slow),
        pytest.param("c c", SMALL, id="confirm-asks"),
        pytest.param("c v", SMALL, id="side-by-side"),
        pytest.param("c enter 3", SMALL, id="transcript-small"),
        pytest.param("c enter", SMALL, id="trial-small", marks=pytest.mark.slow),
        pytest.param("c enter", LARGE, id="trial-large", marks=pytest.mark.slow),
        pytest.param("H", SMALL, id="history-small"),
        pytest.param("H", LARGE, id="history-large", marks=pytest.mark.slow),
        pytest.param("c question_mark", SMALL, id="help"),
    ],
)
def test_screen(place, snap_compare, monkeypatch, keys, size):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "not-a-real-key")
    store_week(place)
    app = BenchApp(place.project)
    assert snap_compare(app, terminal_size=size, run_before=lambda pilot: press(pilot, *keys.split()))


def test_first_visit_without_colour(place, snap_compare, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    place.case()
    assert snap_compare(BenchApp(place.project), terminal_size=SMALL, run_before=press)


@pytest.mark.parametrize("size", [SMALL, pytest.param(LARGE, marks=pytest.mark.slow)], ids=["small", "large"])
def test_monitor(place, snap_compare, size):
    run = store_run(place.project, 5, "deepseek-flash", "P", "F", "", "", "")
    sent = threading.Event()

    def job(emit, stop):
        emit(events.RunStarted(run, 10))
        for case in run.card.cases[:2]:
            emit(events.TrialFinished(run, case.id, 1, case.trials[0]))
        emit(events.TrialStarted(run, "解析日期", 1))
        for entry in trace(passed=True).entries[:-1]:
            emit(events.AgentActivity(run, "解析日期", 1, entry, USAGE, 0.004))
        sent.set()
        stop.wait()
        return RunResult(interrupted=True)

    async def watch(pilot):
        work = Work(job, threading.Event(), RunRequest())
        work.progress.clock = lambda: 1000 + 25 * work.progress.done
        pilot.app.start_work(work)
        await until(pilot, lambda: sent.is_set() and not work.process_events())
        await press(pilot, "m")

    assert snap_compare(BenchApp(place.project), terminal_size=size, run_before=watch)
