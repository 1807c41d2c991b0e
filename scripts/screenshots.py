"""Make docs/images/*.svg from the real program, on scripted runs of the real runtime. It needs no key."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from textual.pilot import Pilot

from dsh_bench.runner.events import Event, TrialFinished
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.model import Settings
from dsh_bench.settings.project import Project
from dsh_bench.tui.app import BenchApp
from dsh_bench.workflows.run import run as run_suites

IMAGES = Path(__file__).resolve().parent.parent / "docs/images"
SIZE = (160, 42)
SUITE = "core"
_SANDBOX = re.compile(r"/[\w./-]*dsh-bench-run-\w+-\w+/\d+(/workspace/)?")
_FONTS = '"Fira Code", "DejaVu Sans Mono", Menlo, Consolas, monospace'


def picture(app: BenchApp) -> str:
    """Return the screen as SVG, without the fonts that Rich would have the reader's browser fetch."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", app.export_screenshot(simplify=True), flags=re.DOTALL)
    return re.sub(r"\s*<!--.*?-->", "", svg, count=1).replace("Fira Code, monospace", _FONTS)


def names_this_machine(svg: str) -> bool:
    return "dsh-bench-run-" in svg or f"{tempfile.gettempdir()}/" in svg


def without_sandbox(event: Event) -> Event:
    """Remove the trial's temporary folder, which tracebacks name, from an event."""
    for result in event.trial.assertions if isinstance(event, TrialFinished) else ():
        result.detail = result.detail.rewritten(lambda text: _SANDBOX.sub("", text))
    return event


def save(name: str, svg: str) -> None:
    if not svg or names_this_machine(svg):
        raise SystemExit(f"{name}: the picture is missing, or shows a path of this machine")
    (IMAGES / f"{name}.svg").write_text(re.sub(r" +$", "", svg, flags=re.MULTILINE), encoding="utf-8")


async def press(pilot: Pilot[None], *keys: str) -> None:
    for key in keys:
        await pilot.press(key)
        for _round in range(3):
            await pilot.pause(0.2)
            while any(not worker.is_finished for worker in pilot.app.workers):
                await pilot.pause(0.05)


async def watch(project: Project) -> None:
    """Save the monitor at the moment in the second half of a run with the longest live transcript."""
    app = BenchApp(project, RunRequest(suites=[SUITE], targets=["scripted", "scripted-sloppy"]))
    most, best = 0, ""
    async with app.run_test(size=SIZE) as pilot:
        assert app.work
        progress = app.work.progress
        update = progress.update
        progress.update = lambda event: update(without_sandbox(event))
        while app.busy:
            await pilot.pause(0.02)
            entries = sum(len(trial.entries) for trial in progress.live)
            if progress.done * 2 >= progress.planned and entries > most and not names_this_machine(svg := picture(app)):
                most, best = entries, svg
    save("monitor", best)


async def browse(project: Project) -> None:
    app = BenchApp(project)
    async with app.run_test(size=SIZE) as pilot:
        await press(pilot, "ctrl+r")
        for name, keys in {"home": "", "history": "H", "compare": "escape c", "trial": "j j enter"}.items():
            await press(pilot, *keys.split())
            save(name, picture(app))


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        project = Project(root, Settings.model_construct(), {"DSH_HOME": str(root / "none")})
        for target in ("scripted-idle", "scripted-sloppy", "scripted"):
            run_suites(project, RunRequest(suites=[SUITE], targets=[target]))
        asyncio.run(watch(project))
        for path in project.store.root.rglob("*.json"):
            path.write_text(_SANDBOX.sub("", path.read_text(encoding="utf-8")), encoding="utf-8")
        asyncio.run(browse(project))


if __name__ == "__main__":
    main()
