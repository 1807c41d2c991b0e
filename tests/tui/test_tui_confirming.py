"""Confirming a regression from its comparison."""

import pytest
from tui_pilot import drive, press, screen_text, until

from dsh_bench.errors import Exit
from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.dialogs import YesNoDialog
from dsh_bench.tui.screens.compare import CompareScreen
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.confirm import ConfirmOptions


def regression(place):
    place.case()
    targets = {"good": {"command": place.agent("touch done.txt", "good.sh")}, "bad": {"command": place.agent("true")}}
    place.write("bench.yaml", {"targets": targets})
    return place.run(target="good"), place.run(target="bad")


def test_confirming_asks_and_brings_evidence(place):
    regression(place)

    async def steps(pilot, app):
        await press(pilot, "c")
        assert isinstance(app.screen, YesNoDialog)
        await press(pilot, "y")
        await until(pilot, lambda: app.work and not app.busy)
        assert "Confirmed:" in screen_text(app)
        assert "c Confirm" not in screen_text(app)

    assert drive(place, steps, compare(place.project, "demo")).exit_code == Exit.FAILED


@pytest.mark.slow
def test_a_comparison_that_is_opened_again_follows_its_confirmation(place):
    place.case()
    gate = place.write("gate/go", "")
    script = f"until [ -e {gate} ]; do sleep 0.1; done; touch done.txt"
    good = {"command": place.agent(script, "good.sh"), "writable": ["gate"]}
    place.write("bench.yaml", {"targets": {"good": good, "bad": {"command": place.agent("true")}}})
    place.run(target="good")
    place.run(target="bad")
    gate.unlink()

    async def steps(pilot, app):
        await press(pilot, "c", "c", "y", "escape", "c")
        assert "Confirming. Reruns done:" in screen_text(app)
        assert "s Stop" in screen_text(app)
        await until(pilot, lambda: app.work.progress.has_reruns)
        await press(pilot, "m")
        assert "Confirming. Reruns done:" in screen_text(app)
        await press(pilot, "escape")
        gate.touch()
        await until(pilot, lambda: not app.busy)
        assert "Confirmed:" in screen_text(app)

    drive(place, steps)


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


@pytest.mark.slow
def test_a_gate_is_followed_live_and_ends_on_its_confirmed_comparison(place):
    place.case()
    go = place.write("gate/go", "")
    good = {"command": place.agent(f"until [ -e {go} ]; do sleep 0.1; done; touch done.txt", "good.sh")}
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


def gate_over_two_suites(place, script):
    """Pinned while MODE is unset. Each suite has one case, which has the suite's name."""
    target = {"command": place.agent(script), "writable": ["gate"]}
    place.write("gate/go", "")
    place.write("bench.yaml", {"targets": {"default": target}})
    for suite in ("first", "second"):
        place.case(suite, suite=suite)
        place.runs("run", suite, "--repeat", "3")
        place.json("baseline", suite)
    place.write("bench.yaml", {"targets": {"default": target | {"env": {"MODE": "new"}}}})
    return RunRequest(suites=["first", "second"], gate=True)


@pytest.mark.slow
def test_a_gate_over_several_suites_ends_on_the_comparison_that_decides_it(place):
    async def steps(pilot, app):
        await until(pilot, lambda: app.work and not app.busy)
        await until(pilot, lambda: "REGRESSED: worse on first" in screen_text(app))
        await press(pilot, "escape")
        assert "Run of first, second" in screen_text(app)

    gate = gate_over_two_suites(place, '[ "$MODE $BENCH_CASE_ID" = "new first" ] || touch done.txt')
    assert drive(place, steps, gate).exit_code == Exit.FAILED


@pytest.mark.slow
def test_each_suite_of_a_gate_counts_its_own_reruns(place):
    go = place.root / "gate/go"
    wait = f'until [ -e {go} ] || [ "$MODE $BENCH_CASE_ID" != " second" ]; do sleep 0.1; done'
    gate = gate_over_two_suites(place, f'{wait}; [ -n "$MODE" ] || touch done.txt')
    go.unlink()

    async def steps(pilot, app):
        await until(pilot, lambda: "second (baseline rerun)" in screen_text(app))
        reruns = [run for run in app.work.progress.runs[2:] if run.card.suite_id == "second"]
        done = sum(len(case.trials) for run in reruns for case in run.card.cases)
        try:
            await until(pilot, lambda: f"Reruns done: {done}." in screen_text(app))
        finally:
            go.touch()

    drive(place, steps, gate)
