"""Every screen, drawn from fixed runs and a fixed clock. `pytest --snapshot-update` renews the pictures."""

import pytest
from tui_pilot import LARGE, SMALL, press, settle, watch
from tui_runs import USAGE, store_run, trace

from dsh_bench.runner import events
from dsh_bench.tui.app import BenchApp

pytestmark = pytest.mark.usefixtures("tui")


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        pytest.param("", SMALL, id="home-small"),
        pytest.param("", LARGE, id="home-large"),
        pytest.param("n", SMALL, id="new-run"),
        pytest.param("enter enter", SMALL, id="run-small"),
        pytest.param("c", SMALL, id="compare-small"),
        pytest.param("c", LARGE, id="compare-large"),
        pytest.param("c ctrl+t j", SMALL, id="drift-light"),
        pytest.param("c c", SMALL, id="confirm-asks"),
        pytest.param("c v", SMALL, id="side-by-side"),
        pytest.param("c enter 3", SMALL, id="transcript-small"),
        pytest.param("c enter", SMALL, id="trial-small"),
        pytest.param("c enter", LARGE, id="trial-large"),
        pytest.param("H", SMALL, id="history-small"),
        pytest.param("H", LARGE, id="history-large"),
        pytest.param("c question_mark", SMALL, id="help"),
    ],
)
def test_screen(place, snap_compare, monkeypatch, keys, size, week):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "not-a-real-key")

    async def steps(pilot):
        await settle(pilot)
        await press(pilot, *keys.split())

    assert snap_compare(BenchApp(place.project), terminal_size=size, run_before=steps)


def test_first_visit_without_colour(place, snap_compare, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    place.case()
    assert snap_compare(BenchApp(place.project), terminal_size=SMALL, run_before=settle)


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
def test_monitor(place, snap_compare, size):
    run = store_run(place.project, 5, "deepseek-flash", "P", "F", "", "", "")
    recorded = [
        events.RunStarted(run, 10),
        *(events.TrialFinished(run, case.id, 1, case.trials[0]) for case in run.card.cases[:2]),
        events.TrialStarted(run, "解析日期", 1),
        *(events.AgentActivity(run, "解析日期", 1, entry, USAGE, 0.004) for entry in trace(passed=True).entries[:-1]),
    ]

    def steps(pilot):
        return watch(pilot, recorded, clock=lambda progress: 25 * progress.done)

    assert snap_compare(BenchApp(place.project), terminal_size=size, run_before=steps)
