"""Asking from a comparison why a case got worse."""

import pytest
from tui_pilot import drive, press, screen_text, until

from dsh_bench.runner.dispatch import Budget
from dsh_bench.tui.dialogs import TextDialog, YesNoDialog
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.confirm import ConfirmOptions

pytestmark = pytest.mark.usefixtures("tui")


def regression(place, **env):
    """MODE breaks the agent, which works only while `gate/go` is there."""
    place.case()
    go = place.write("gate/go", "")
    script = f'until [ -e {go} ]; do sleep 0.01; done; [ "$MODE" = fast ] || touch done.txt'
    target = {"command": place.agent(script), "writable": ["gate"]}
    for each in (target, target | {"env": {"MODE": "fast", **env}}):
        place.write("bench.yaml", {"targets": {"default": each}})
        place.run(repeat=3)
    return compare(place.project, "demo")


async def report(pilot, *keys):
    await press(pilot, *keys)
    await until(pilot, lambda: isinstance(pilot.app.screen, TextDialog))
    return screen_text(pilot.app)


def test_the_only_change_is_named_without_a_question(place):
    async def steps(pilot, app):
        assert "This is the only change" in await report(pilot, "w")

    compared = regression(place)
    assert drive(place, steps, compared).exit_code == compared.comparison.exit_code


def test_it_asks_shows_progress_stops_and_goes_on(place):
    compared, go = regression(place, OTHER="1"), place.root / "gate/go"
    go.unlink()

    async def steps(pilot, app):
        await press(pilot, "w")
        assert isinstance(app.screen, YesNoDialog)
        assert "Changes to choose from: 2. Expect about" in screen_text(app)
        await press(pilot, "y")
        await until(pilot, lambda: "Trials done: 0. (with changes" in screen_text(app))
        await press(pilot, "m")
        assert "Finding out why" in screen_text(app)
        assert "You stopped it." in await report(pilot, "escape", "s", "y")
        go.touch()
        text = await report(pilot, "escape", "w", "y")
        assert "This change causes the drop" in text
        assert "    env.MODE: none → fast" in text

    assert drive(place, steps, compared).exit_code == compared.comparison.exit_code


def test_it_keeps_to_the_budget_of_the_command(place):
    async def steps(pilot, app):
        assert "budget" in await report(pilot, "w", "y")
        assert not app.work.progress.done

    drive(place, steps, regression(place, OTHER="1"), options=ConfirmOptions(Budget(1, spent_usd=1)))
