"""Confirming a regression from its comparison."""

import shutil

import pytest
from tui_pilot import drive, press, screen_text, until

from dsh_bench.errors import Exit
from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.dialogs import YesNoDialog
from dsh_bench.tui.screens.compare import CompareScreen
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.confirm import ConfirmOptions

pytestmark = pytest.mark.usefixtures("tui")


def regression(place):
    place.case()
    targets = {"good": {"command": place.agent("touch done.txt", "good.sh")}, "bad": {"command": place.agent("true")}}
    place.write("bench.yaml", {"targets": targets})
    return place.run(target="good"), place.run(target="bad")


def test_confirming_asks_and_is_followed_by_a_comparison_that_is_opened_again(place):
    place.case()
    gate = place.write("gate/go", "")
    script = f"until [ -e {gate} ]; do sleep 0.01; done; touch done.txt"
    good = {"command": place.agent(script, "good.sh"), "writable": ["gate"]}
    place.write("bench.yaml", {"targets": {"good": good, "bad": {"command": place.agent("true")}}})
    place.run(target="good")
    place.run(target="bad")
    gate.unlink()

    async def steps(pilot, app):
        await press(pilot, "c")
        assert isinstance(app.screen, YesNoDialog)
        await press(pilot, "y", "escape", "c")
        assert "Confirming. Reruns done:" in screen_text(app)
        assert "s Stop" in screen_text(app)
        await until(pilot, lambda: app.work.progress.has_reruns)
        await press(pilot, "m")
        assert "Confirming. Reruns done:" in screen_text(app)
        await press(pilot, "escape")
        gate.touch()
        await until(pilot, lambda: not app.busy)
        assert "Confirmed:" in screen_text(app)
        assert "c Confirm" not in screen_text(app)

    assert drive(place, steps, compare(place.project, "demo")).exit_code == Exit.FAILED


def test_a_baseline_from_a_file_needs_consent(place):
    baseline, _candidate = regression(place)
    copy = place.write("elsewhere.json", baseline.files.scorecard.read_text())
    place.write("bench.yaml", {"targets": {"bad": {"command": str(place.root / "agent.sh")}}})

    async def steps(pilot, app):
        await until(pilot, lambda: isinstance(app.screen, YesNoDialog))
        assert "good.sh" in screen_text(app)
        await press(pilot, "n")
        await until(pilot, lambda: not app.busy)
        assert "cannot be run again" in screen_text(app)

    drive(place, steps, compare(place.project, "demo", str(copy)), ConfirmOptions())


def test_a_gate_is_followed_live_and_ends_on_its_confirmed_comparison(place):
    place.case()
    go = place.write("gate/go", "")
    good = {"command": place.agent(f"until [ -e {go} ]; do sleep 0.01; done; touch done.txt", "good.sh")}
    targets = {"good": good | {"writable": ["gate"]}, "bad": {"command": place.agent("true")}}
    place.write("bench.yaml", {"targets": targets})
    baseline = place.run(target="good")
    go.unlink()

    async def steps(pilot, app):
        await until(pilot, lambda: isinstance(app.screen, CompareScreen) and "✓ │ ▶" in screen_text(app))
        assert "Confirming. Reruns done:" in screen_text(app)
        await press(pilot, "escape", "c")
        go.touch()
        await until(pilot, lambda: not app.busy)
        assert "Confirmed:" in screen_text(app)
        assert "✗ │ ✗" in screen_text(app)
        await press(pilot, "escape")
        assert "baseline rerun" in screen_text(app)

    gate = RunRequest(suites=["demo"], targets=["bad"], gate=True, baseline=baseline.card.run_id)
    assert drive(place, steps, gate).exit_code == Exit.FAILED


def test_a_gate_over_several_suites_follows_each_and_ends_on_the_comparison_that_decides_it(place):
    """Each suite has one case of its own name. `first` breaks for good, and `second` fails only once."""
    go, failed = place.write("gate/go", ""), place.root / "gate/failed"
    script = f"""case "$MODE $BENCH_CASE_ID" in
        "new first") exit;;
        "new second") mkdir {failed} && exit; until [ -e {go} ]; do sleep 0.01; done;;
    esac; touch done.txt"""
    target = {"command": place.agent(script), "writable": ["gate"]}
    place.write("bench.yaml", {"targets": {"default": target}})
    for suite in ("first", "second"):
        place.case(suite, suite=suite)
    for run in place.runs("run", "first", "second", "--repeat", "3"):
        shutil.copy(run.files.scorecard, place.project.pin_file(run.card.suite_id))
    place.write("bench.yaml", {"targets": {"default": target | {"env": {"MODE": "new"}}}})
    go.unlink()

    async def steps(pilot, app):
        await until(pilot, lambda: "second (candidate rerun)" in screen_text(app))
        assert "Comparison of second" in screen_text(app)
        go.touch()
        await until(pilot, lambda: not app.busy)
        assert "REGRESSED: worse on first" in screen_text(app)
        await press(pilot, "escape")
        assert "Run of first, second" in screen_text(app)

    assert drive(place, steps, RunRequest(suites=["first", "second"], gate=True)).exit_code == Exit.FAILED
