"""Starting, watching, stopping and resuming a run."""

import pytest
from plugins import everyday_home
from tui_pilot import drive, press, screen_text, until, watch
from tui_runs import store_run

from dsh_bench.errors import Exit
from dsh_bench.results.setup import Loaded
from dsh_bench.runner import events
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.model import TargetSpec
from dsh_bench.tui.screens.compare import CompareScreen

pytestmark = pytest.mark.usefixtures("tui")


def request(place, script, **keys):
    return RunRequest(suites=["demo"], flags=TargetSpec(command=place.agent(script)), **keys)


def two_cases(place):
    """The agent finishes the first, and stays on the second until `go` exists."""
    place.case("one")
    place.case("two")
    place.write("gate/.keep", "")
    script = f'[ "$BENCH_CASE_ID" = one ] || until [ -e {place.root}/gate/go ]; do sleep 0.01; done; touch done.txt'
    place.write("bench.yaml", {"targets": {"slow": {"command": place.agent(script), "writable": ["gate"]}}})
    return RunRequest(suites=["demo"], targets=["slow"])


def on_second_case(app):
    return any(trial.case_id == "two" for trial in app.work.progress.live)


def test_a_scripted_run_is_offered_followed_and_compared(place, runtime):
    place.case(suite="core", files={"solution/done.txt": "done"})

    async def steps(pilot, app):
        assert "Press d for a free demo" in screen_text(app)
        await press(pilot, "d")
        await until(pilot, lambda: isinstance(app.screen, CompareScreen))
        assert "REGRESSED: worse on" in screen_text(app)
        assert "file-exists done.txt" in screen_text(app)
        await press(pilot, "p")
        assert screen_text(app).count("REGRESSED: worse on") == 2  # Also in the question whether to pin it.
        await press(pilot, "n", "escape", "escape")
        assert "scripted-sloppy" in screen_text(app)

    assert drive(place, steps).exit_code == Exit.OK


def test_what_loaded_and_a_wait_for_the_endpoint_are_shown(place):
    run = store_run(place.project, 1, "deepseek-flash", "", titles={"one": ""})
    run.card.setup.loaded = Loaded(plugins=["word-count"])
    recorded = [
        events.RunStarted(run, 1),
        events.TrialStarted(run, "one", 1),
        events.TrialRetried(run, "one", 1, "Slow down", pause_s=300, patience_s=600),
    ]

    async def steps(pilot, app):
        await watch(pilot, recorded)
        text = screen_text(app)
        assert "plugins: word-count" in text
        assert "for the model endpoint, giving up in" in text
        assert "Retrying one: Slow down" in text
        assert "WAITING" in text
        assert "RUNNING" not in text

    drive(place, steps)


def test_the_reason_is_one_key_from_a_finished_run(place):
    place.case()
    place.run("touch done.txt")

    async def steps(pilot, app):
        await until(pilot, lambda: not app.busy)
        await press(pilot, "c")
        assert "INCONCLUSIVE: one may have got worse" in screen_text(app)
        assert "file-exists done.txt" in screen_text(app)
        await press(pilot, "enter", "3")
        assert "I forgot" in screen_text(app)

    assert drive(place, steps, request(place, "echo I forgot")).exit_code == Exit.FAILED


def test_a_run_that_costs_money_asks_first(place):
    place.case("one")
    place.case("two")
    place.write("bench.yaml", {"targets": {"mine": {"command": place.agent("touch done.txt")}}})

    async def steps(pilot, app):
        await press(pilot, "n")
        await pilot.click("#cases")
        await press(pilot, "x", "enter")
        assert "no case fits" in screen_text(app)
        await press(pilot, "backspace", "t", "*", "tab", "tab", "2", "enter")
        assert "demo on mine. Trials: 2." in screen_text(app)
        await press(pilot, "enter")
        assert app.work is None
        await press(pilot, "n", "enter", "y")
        await until(pilot, lambda: app.work and not app.busy)
        assert "2/2 passed" in screen_text(app)

    drive(place, steps)


def test_the_choice_of_agent_is_put_once(place, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "not-a-real-key")
    everyday_home(place)
    place.case()

    async def steps(pilot, app):
        await press(pilot, "n")
        assert "default (stock DSH)" in screen_text(app)
        await press(pilot, "enter")
        assert "skills: deploy, review" in screen_text(app)
        await press(pilot, "escape")
        assert not (place.root / "bench.yaml").exists()
        await press(pilot, "n", "enter", "y", "n", "n", "enter")
        assert "Start this run?" in screen_text(app)
        assert app.project.settings.targets["default"].home

    drive(place, steps)


def test_open_a_trial_in_mid_run_then_stop_and_resume(place):
    async def steps(pilot, app):
        await until(pilot, lambda: on_second_case(app))
        await press(pilot, "k", "enter")
        assert "PASS one, trial 1" in screen_text(app)
        assert "running 1/2" in screen_text(app)
        await press(pilot, "escape", "s", "y")
        await until(pilot, lambda: not app.busy)
        assert "The run is incomplete" in screen_text(app)
        assert app.exit_code == Exit.INTERRUPTED
        place.write("gate/go", "")
        stopped = app.work
        await press(pilot, "r", "y")
        await until(pilot, lambda: app.work is not stopped and not app.busy)
        assert "2/2 passed" in screen_text(app)

    assert drive(place, steps, two_cases(place)).exit_code == Exit.OK
    assert len(place.project.store.paths()) == 1


def test_bad_input_is_explained(place):
    place.case()

    async def steps(pilot, app):
        await until(pilot, lambda: not app.busy)
        assert all(part in screen_text(app) for part in ("dmeo", "there is no such suite", 'did you mean "demo"?'))
        await press(pilot, "escape", "escape")
        assert "Suites" in screen_text(app)

    assert drive(place, steps, RunRequest(suites=["dmeo"])).exit_code == Exit.USAGE
