"""Looking through stored runs with keys, the mouse and the palette."""

import json

import pytest
from tui_pilot import WIDE, drive, press, screen_text, settle, until
from tui_runs import store_run

from dsh_bench.workflows.compare import compare

pytestmark = pytest.mark.usefixtures("tui")

HOSTILE = "[/INST] [b [@click=app.quit]x[/] \x1b[2J\x1b]0;title\x07 end"


def test_pick_copy_and_pin(place, week):

    async def steps(pilot, app):
        await press(pilot, "y")
        assert "### REGRESSED? fix-range" in app.clipboard
        await press(pilot, "p", "y")
        assert "a baseline must be complete and free of errors" in screen_text(app)
        await press(pilot, "escape", "b", "slash", *"1-01", "enter", "enter", "a", "j", "enter")
        assert "2027-01-01 09:30" in screen_text(app)
        assert "2027-01-03 09:30" in screen_text(app)
        await press(pilot, "p", "y")

    drive(place, steps, compare(place.project, "demo"))
    assert json.loads((place.root / "benchmarks/demo.baseline.json").read_text())["runId"].startswith("20270103")


def test_history_opens_any_cell_and_a_trial_moves_between_repeats(place, week):
    async def steps(pilot, app):
        await press(pilot, "H", "h", "j", "j", "enter")
        assert "20270103093000" in screen_text(app)
        assert "FAIL 解析日期, trial 2" in screen_text(app)
        await press(pilot, "right_square_bracket", "tab")
        assert "PASS 解析日期, trial 1" in screen_text(app)
        assert "+    return range(n)" in screen_text(app)
        await press(pilot, "3", *"jjj", "enter")
        assert "grep window" not in screen_text(app)
        await press(pilot, "k", "l")
        assert "│ def window(n):" in screen_text(app)

    drive(place, steps)


def test_filter_mouse_and_palette(place, week):
    async def steps(pilot, app):
        await press(pilot, "enter", "enter", "slash", *"fla", "enter")
        assert "解析日期" in screen_text(app)
        assert "add-cache" not in screen_text(app)
        await press(pilot, "escape")
        for _click in range(2):
            await pilot.click("#cases", offset=(20, 6))
        await settle(pilot)
        assert "PASS add-cache, trial 1" in screen_text(app)
        await pilot.click("#tab-1")
        await settle(pilot)
        assert "+    return range(n)" in screen_text(app)
        await press(pilot, "escape")
        titles = {command.title for command in app.get_system_commands(app.screen)}
        assert "See cases by runs" in titles
        assert "Stop the run, and save what is done" not in titles
        await press(pilot, "ctrl+p", *"runs")
        await until(pilot, lambda: "See cases by runs" in screen_text(app))
        await press(pilot, "enter")
        await until(pilot, lambda: "History of demo" in screen_text(app))

    drive(place, steps)


def test_outside_text_is_literal(place):
    place.write("benchmarks/demo/suite.json", {"id": "demo", "title": "[/INST] [b"})
    place.case()
    for day, letters in ((1, "P"), (2, "F")):
        store_run(place.project, day, HOSTILE * day, letters, titles={"[/] [b": HOSTILE}, words=HOSTILE)

    async def steps(pilot, app):
        for keys in ("n", "escape c", "v", "t", "escape escape o", "escape c", "n escape H", "r"):
            await press(pilot, *keys.split())
            assert "[b" in screen_text(app)
            assert not {"\x1b", "\x07"} & set(screen_text(app))
        app.page.toast(HOSTILE)
        await until(pilot, lambda: app.screen.query("Toast"))

    drive(place, steps, size=WIDE)


def test_the_preview_of_a_run_has_one_line_for_a_case_with_a_long_id(place):
    case_id = "convert-cachedmethod-decorators-to-86352ae"
    store_run(place.project, 1, "deepseek-flash", "P", titles={case_id: ""})

    async def steps(pilot, app):
        lines = screen_text(app).splitlines()
        row = next(index for index, line in enumerate(lines) if case_id in line)
        assert "1/1  21.4s" in lines[row]
        assert not lines[row + 1].strip("│ ")

    drive(place, steps)
