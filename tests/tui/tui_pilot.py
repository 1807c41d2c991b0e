"""Driving the app with Textual's pilot, and reading its screen."""

import asyncio
import html
import re

from rich.cells import cell_len

from dsh_bench.tui.app import BenchApp

SMALL, LARGE = (80, 24), (200, 50)
_SVG_TEXT = re.compile(r'<text [^>]*x="([\d.]+)"[^>]*-line-(\d+)\)">(.*?)</text>')
_SVG_CELL_WIDTH = 12.2


def drive(place, steps, start=None, confirm=None, size=SMALL, options=None):
    """Run `steps(pilot, app)` against the app, and return the app."""
    app = BenchApp(place.project, start, confirm or options, confirm=confirm is not None)

    async def main():
        async with app.run_test(size=size, notifications=True) as pilot:
            await press(pilot)
            await steps(pilot, app)

    try:
        asyncio.run(main())
    finally:
        app.stop_and_wait()
    return app


async def settle(pilot):
    """Wait until no screen is reading any more. A worker that a newer one replaced is no error."""
    quiet = 0
    while quiet < 2:
        await pilot.pause()
        quiet = 0 if any(not worker.is_finished for worker in pilot.app.workers) else quiet + 1


async def press(pilot, *keys):
    await settle(pilot)
    for key in keys:
        await pilot.press(key)
        await settle(pilot)


async def until(pilot, condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)
    await settle(pilot)


def screen_text(app):
    """The screen as lines of text. It is read from a screenshot, which is the only public view of it."""
    lines = [""] * app.size.height
    for x, number, text in _SVG_TEXT.findall(app.export_screenshot(simplify=True)):
        line = lines[int(number)]
        gap = round(float(x) / _SVG_CELL_WIDTH) - cell_len(line)
        lines[int(number)] = line + " " * gap + html.unescape(text).replace("\xa0", " ")
    return "\n".join(lines)
