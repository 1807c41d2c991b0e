"""What users do in the terminal UI, with the pilot and on a real terminal."""

import asyncio
import contextlib
import json
import os
import select
import signal
import subprocess
import time

import psutil
import pytest
from rich.console import Console
from support import BENCH
from test_tui_screens import LARGE, SMALL, press, screen_text, store_run, store_week, until

from dsh_bench.errors import Exit
from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.settings.model import TargetSpec
from dsh_bench.tui.app import BenchApp
from dsh_bench.tui.dialogs.ask import Ask
from dsh_bench.tui.diff import diff_lines
from dsh_bench.tui.screens.compare import Compare
from dsh_bench.tui.screens.home import Overview
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.confirm import ConfirmOptions
from dsh_bench.workflows.request import RunRequest

HOSTILE = "[/INST] [b [@click=app.quit]x[/] \x1b[2J\x1b]0;title\x07 end"


@pytest.fixture
def drive(place):
    """Runs an async function with a pilot, and returns the app."""

    def run(steps, start=None, confirm=None, size=SMALL):
        app = BenchApp(place.project, start, confirm, confirm=confirm is not None)

        async def main():
            async with app.run_test(size=size, notifications=True) as pilot:
                await press(pilot)
                await steps(pilot, app)

        try:
            asyncio.run(main())
        finally:
            app.wind_down()
        return app

    return run


def request(place, script, **keys):
    return RunRequest(suites=["demo"], flags=TargetSpec(command=place.agent(script)), **keys)


def two_cases(place):
    """The agent finishes the first, and stays on the second until `go` exists."""
    place.case("one")
    place.case("two")
    place.write("gate/.keep", "")
    script = f'[ "$BENCH_CASE_ID" = one ] || until [ -e {place.root}/gate/go ]; do sleep 0.1; done; touch done.txt'
    place.write("bench.yaml", {"targets": {"slow": {"command": place.agent(script), "readable": ["gate"]}}})
    return RunRequest(suites=["demo"], targets=["slow"])


def on_second_case(app):
    return any(trial.case_id == "two" for trial in app.work.progress.live.values())


def test_a_scripted_run_is_offered_followed_and_compared(place, drive):
    place.case(suite="core", files={"solution/done.txt": "done"})

    async def steps(pilot, app):
        assert "Press d for a free demo" in screen_text(app)
        await press(pilot, "d")
        await until(pilot, lambda: isinstance(app.screen, Compare))
        assert "REGRESSED: worse on" in screen_text(app)
        assert "file-exists done.txt" in screen_text(app)
        await press(pilot, "escape", "escape")
        assert "scripted-sloppy" in screen_text(app)

    assert drive(steps).exit_code == Exit.OK


def test_the_reason_is_one_key_from_a_finished_run(place, drive):
    place.case()
    place.run("touch done.txt")

    async def steps(pilot, app):
        await until(pilot, lambda: not app.busy)
        await press(pilot, "c")
        assert "REGRESSED: worse on one" in screen_text(app)
        assert "file-exists done.txt" in screen_text(app)
        await press(pilot, "enter", "3")
        assert "I forgot" in screen_text(app)

    assert drive(steps, request(place, "echo I forgot")).exit_code == Exit.FAILED


def test_a_run_that_costs_money_asks_first(place, drive):
    place.case("one")
    place.case("two")
    place.write("bench.yaml", {"targets": {"mine": {"command": place.agent("touch done.txt")}}})

    async def steps(pilot, app):
        await press(pilot, "n")
        await pilot.click("#cases")
        await press(pilot, "x", "enter")
        assert "no case fits" in screen_text(app)
        await press(pilot, "backspace", "t", "asterisk", "tab", "tab", "2", "enter")
        assert "demo on mine. Trials: 2." in screen_text(app)
        await press(pilot, "enter")
        assert app.work is None
        await press(pilot, "n", "enter", "y")
        await until(pilot, lambda: app.work and not app.busy)
        assert "2/2 passed" in screen_text(app)

    drive(steps)


def test_open_a_trial_in_mid_run_then_stop_and_resume(place, drive):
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

    assert drive(steps, two_cases(place)).exit_code == Exit.OK
    assert len(place.project.store.paths()) == 1


def regression(place):
    place.case()
    targets = {"good": {"command": place.agent("touch done.txt", "good.sh")}, "bad": {"command": place.agent("true")}}
    place.write("bench.yaml", {"targets": targets})
    return place.run(target="good"), place.run(target="bad")


def test_confirming_asks_and_brings_evidence(place, drive):
    regression(place)

    async def steps(pilot, app):
        await press(pilot, "c")
        assert isinstance(app.screen, Ask)
        await press(pilot, "y")
        await until(pilot, lambda: app.work and not app.busy)
        assert "Confirmed:" in screen_text(app)
        assert "c Confirm" not in screen_text(app)

    assert drive(steps, compare(place.project, "demo")).exit_code == Exit.FAILED


def test_a_comparison_that_is_opened_again_follows_its_confirmation(place, drive):
    place.case()
    gate = place.write("gate/go", "")
    script = f"until [ -e {gate} ]; do sleep 0.1; done; touch done.txt"
    good = {"command": place.agent(script, "good.sh"), "readable": ["gate"]}
    place.write("bench.yaml", {"targets": {"good": good, "bad": {"command": place.agent("true")}}})
    place.run(target="good")
    place.run(target="bad")
    gate.unlink()

    async def steps(pilot, app):
        await press(pilot, "c", "c", "y", "escape", "c")
        assert "Confirming. Reruns done:" in screen_text(app)
        assert "s Stop" in screen_text(app)
        await until(pilot, lambda: app.work.progress.roles)
        await press(pilot, "m")
        assert "Confirming. Reruns done:" in screen_text(app)
        await press(pilot, "escape")
        gate.touch()
        await until(pilot, lambda: not app.busy)
        assert "Confirmed:" in screen_text(app)

    drive(steps)


def test_a_diff_has_syntax_colours_and_keeps_its_text():
    long = "x = 1; " * 100
    content = f'\ufeffimport os\n"""Said\nif so"""\n\treturn "好"\n{long}\n' + "pass\n" * 1000
    files = [
        ChangedFile(path="a.py", change="modified", before="return 0\n", content=content),
        ChangedFile(path="b.unknown", change="added", content="return\n"),
    ]
    lines = {line.plain[5:]: line for line in diff_lines(Artifacts(files=files).diff())}

    def colour(line, word):
        return lines[line].get_style_at_offset(Console(), lines[line].plain.index(word)).color.name

    assert [colour('+   return "好"', word) for word in ("+", "return", "好")] == ["green", "blue", "yellow"]
    assert colour('+if so"""', "if") == "yellow"
    assert colour("-return 0", "return") == "red"
    assert colour("+return", "return") == "green"
    assert f"+{long}" in lines


def test_a_baseline_from_a_file_needs_consent(place, drive):
    baseline, _candidate = regression(place)
    copy = place.write("elsewhere.json", baseline.files.scorecard.read_text())
    place.write("bench.yaml", {"targets": {"bad": {"command": str(place.root / "agent.sh")}}})

    async def steps(pilot, app):
        await until(pilot, lambda: isinstance(app.screen, Ask))
        assert "good.sh" in screen_text(app)
        await press(pilot, "n")
        await until(pilot, lambda: not app.busy)
        assert "cannot be run again" in screen_text(app)

    drive(steps, compare(place.project, "demo", str(copy)), ConfirmOptions())


def test_a_gate_ends_on_its_confirmed_comparison(place, drive):
    baseline, _candidate = regression(place)

    async def steps(pilot, app):
        await until(pilot, lambda: isinstance(app.screen, Compare))
        assert "Confirmed:" in screen_text(app)
        await press(pilot, "escape")
        assert "baseline rerun" in screen_text(app)

    gate = RunRequest(suites=["demo"], targets=["bad"], gate=True, baseline=baseline.card.run_id)
    assert drive(steps, gate).exit_code == Exit.FAILED


def test_pick_copy_and_pin(place, drive):
    store_week(place)

    async def steps(pilot, app):
        await press(pilot, "y")
        assert "### REGRESSED fix-range" in app.clipboard
        await press(pilot, "p", "y")
        assert "a baseline must be complete and free of errors" in screen_text(app)
        await press(pilot, "escape", "b", "slash", *"01-01", "enter", "enter", "a", "j", "enter")
        assert "20270101093000" in screen_text(app)
        assert "20270103093000" in screen_text(app)
        await press(pilot, "p", "y")

    drive(steps, compare(place.project, "demo"))
    assert json.loads((place.root / "benchmarks/demo.baseline.json").read_text())["runId"].startswith("20270103")


def test_history_opens_any_cell_and_a_trial_moves_between_repeats(place, drive):
    store_week(place)

    async def steps(pilot, app):
        await press(pilot, "H", "h", "j", "j", "enter")
        assert "20270103093000" in screen_text(app)
        assert "FAIL 解析日期, trial 2" in screen_text(app)
        await press(pilot, "right_square_bracket", "tab")
        assert "PASS 解析日期, trial 1" in screen_text(app)
        assert "+    return range(n)" in screen_text(app)
        await press(pilot, "3", *"jjjjj", "enter")
        assert "grep window" not in screen_text(app)
        await press(pilot, "k", "l")
        assert "file_path: stats.py" in screen_text(app)

    drive(steps)


def test_filter_mouse_and_palette(place, drive):
    store_week(place)

    async def steps(pilot, app):
        await press(pilot, "enter", "enter", "slash", *"flaky", "enter")
        assert "解析日期" in screen_text(app)
        assert "add-cache" not in screen_text(app)
        await press(pilot, "escape")
        for _click in range(2):
            await pilot.click("#cases", offset=(20, 6))
        await press(pilot)
        assert "PASS add-cache, trial 1" in screen_text(app)
        await press(pilot, "escape")
        titles = {command.title for command in app.get_system_commands(app.screen)}
        assert "See cases by runs" in titles
        assert "Stop the run, and save what is done" not in titles
        await pilot.press("ctrl+p", *"cases by runs")
        await until(pilot, lambda: "See cases by runs" in screen_text(app))
        await pilot.press("enter")
        await until(pilot, lambda: "History of demo" in screen_text(app))

    drive(steps)


def test_outside_text_is_literal(place, drive):
    place.write("benchmarks/demo/suite.json", {"id": "demo", "title": "[/INST] [b"})
    place.case()
    for day, letters in ((1, "P"), (2, "F")):
        store_run(place.project, day, HOSTILE * day, letters, titles={"[/] [b": HOSTILE}, words=HOSTILE)

    async def steps(pilot, app):
        for keys in ("n", "escape c", "v", "t", "escape escape o", "escape c", "n escape H", "r"):
            await press(pilot, *keys.split())
            assert "[b" in screen_text(app)
            assert not {"\x1b", "\x07"} & set(screen_text(app))
        app.page.tell(HOSTILE)
        await until(pilot, lambda: app.screen.query("Toast"))

    drive(steps, size=LARGE)


def test_bad_input_is_explained(place, drive):
    place.case()

    async def steps(pilot, app):
        await until(pilot, lambda: not app.busy)
        assert all(part in screen_text(app) for part in ("dmeo", "there is no such suite", 'did you mean "demo"?'))
        await press(pilot, "escape", "escape")
        assert "Suites" in screen_text(app)

    assert drive(steps, RunRequest(suites=["dmeo"])).exit_code == Exit.USAGE


def test_a_crash_shows_no_locals(place, monkeypatch, capfd):
    def read(project):
        key = "a-secret-" + "value"
        raise ValueError(len(key))

    monkeypatch.setattr(Overview, "read", read)
    app = BenchApp(place.project)
    app.run(headless=True)
    assert isinstance(app.crash, ValueError)
    assert "a-secret-value" not in "".join(capfd.readouterr())


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("ending", ["quit", "terminate", "hang-up"])
def test_leaving_in_mid_run_stops_saves_and_restores(place, ending):
    import fcntl
    import termios

    two_cases(place)
    ours, theirs = os.openpty()
    modes, output = termios.tcgetattr(theirs), bytearray()
    process = subprocess.Popen(
        [*BENCH, "run", "demo", "--target", "slow", "--tui"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )

    def read_until(condition):
        deadline = time.monotonic() + 60
        while select.select([ours], [], [], 0.05)[0] or not condition():
            assert time.monotonic() < deadline, output.decode(errors="replace")
            with contextlib.suppress(BlockingIOError):
                output.extend(os.read(ours, 65536))

    try:
        os.set_blocking(ours, False)
        read_until(lambda: b"Live: two" in output and psutil.Process(process.pid).children())
        agents = psutil.Process(process.pid).children(recursive=True)
        if ending == "quit":
            os.write(ours, b"q")
            read_until(lambda: b"Stop and quit?" in output)
            os.write(ours, b"y")
        elif ending == "terminate":
            process.send_signal(signal.SIGTERM)
        if ending != "hang-up":
            read_until(lambda: process.poll() is not None)
            assert output.rindex(b"\x1b[?1049l") > output.rindex(b"\x1b[?1049h")
            assert termios.tcgetattr(theirs) == modes
    finally:
        os.close(ours)
        os.close(theirs)
        try:
            process.wait(30)
        finally:
            process.kill()
    assert process.returncode == Exit.INTERRUPTED
    assert not psutil.wait_procs(agents, timeout=5)[1]
    card = place.project.store.find("latest").card
    assert (card.summary.passed, card.complete, card.stop_reason) == (1, False, "interrupted")
