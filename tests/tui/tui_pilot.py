"""Driving the app with Textual's pilot, and reading its screen."""

import asyncio
import html
import re
import threading

from rich.cells import cell_len

from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.app import BenchApp
from dsh_bench.tui.work import Work
from dsh_bench.workflows.run import RunResult

SMALL, WIDE, LARGE = (80, 24), (150, 30), (200, 50)
_SVG_TEXT = re.compile(r'<text [^>]*x="([\d.]+)"[^>]*-line-(\d+)\)">(.*?)</text>')
_SVG_CELL_WIDTH = 12.2
_QUIET_ROUNDS = 3
_POLL_SECONDS = 0.002


def drive(place, steps, start=None, confirm=None, size=SMALL, options=None):
    """Run `steps(pilot, app)` against the app, and return the app."""
    app = BenchApp(place.project, start, confirm or options, confirm=confirm is not None)

    async def main():
        async with app.run_test(size=size, notifications=True) as pilot:
            await settle(pilot)
            await steps(pilot, app)

    try:
        asyncio.run(main())
    finally:
        app.stop_and_wait()
    return app


async def settle(pilot):
    """Wait until no message is queued and no screen is reading. Textual's own pause sleeps until the CPU is idle."""
    app, quiet_rounds = pilot.app, 0
    while quiet_rounds < _QUIET_ROUNDS:
        is_reading = any(not worker.is_finished for worker in app.workers)
        await pilot.pause(_POLL_SECONDS if is_reading else 0)
        is_busy = is_reading or any(
            node.message_queue_size for node in [app, *app.screen.walk_children(with_self=True)]
        )
        quiet_rounds = 0 if is_busy else quiet_rounds + 1


async def press(pilot, *keys):
    for key in keys:
        pilot.app.simulate_key(key)
        await settle(pilot)


async def until(pilot, condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
    await settle(pilot)


async def watch(pilot, recorded, clock=None):
    """Open the monitor on a run that has sent the `recorded` events, and goes on until it is stopped."""
    sent = threading.Event()

    def job(emit, stop):
        for event in recorded:
            emit(event)
        sent.set()
        stop.wait()
        return RunResult(interrupted=True)

    work = Work(job, threading.Event(), RunRequest())
    work.progress.clock = lambda: clock(work.progress) if clock else 0
    pilot.app.start_work(work)
    await until(pilot, lambda: sent.is_set() and not work.process_events())
    await press(pilot, "m")


def screen_text(app):
    """The screen as lines of text. It is read from a screenshot, which is the only public view of it."""
    lines = [""] * app.size.height
    for x, number, text in _SVG_TEXT.findall(app.export_screenshot(simplify=True)):
        line = lines[int(number)]
        gap = round(float(x) / _SVG_CELL_WIDTH) - cell_len(line)
        lines[int(number)] = line + " " * gap + html.unescape(text).replace("\xa0", " ")
    return "\n".join(lines)
