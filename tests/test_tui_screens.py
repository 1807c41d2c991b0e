"""Every screen, drawn from fixed runs and a fixed clock. `pytest --snapshot-update` renews the pictures."""

import asyncio
import json
import threading

import pytest

from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Review, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Entry, Session, Trace, Usage
from dsh_bench.runner import events
from dsh_bench.tui.app import BenchApp
from dsh_bench.tui.work import Work
from dsh_bench.workflows.request import RunRequest, RunResult

SMALL, LARGE = (80, 24), (200, 50)
TITLES = {
    "fix-range": "Fix an off-by-one error",
    "rename-flag": "Rename a flag everywhere",
    "解析日期": "修复日期解析，不要改动测试",
    "write-docs": "Document the module",
    "add-cache": "Add a cache",
}
USAGE = Usage(input_tokens=5200, output_tokens=800, cache_read_tokens=12000)


def trace(passed, words="Done."):
    edit = {"file_path": "stats.py", "old_string": "n - 1", "new_string": "n" if passed else "n + 1"}
    rows = [
        ("user", "root", "The window in stats.py is one too short. Fix it.", "", None),
        ("tool", "root", "def window(n):\n    return range(n - 1)", "read", {"file_path": "stats.py"}),
        ("subagent", "root", "c0ffee00", "", None),
        ("tool", "c0ffee00", "test_stats.py:4: window(3)", "grep", {"pattern": "window"}),
        ("assistant", "c0ffee00", "只有测试调用它。", "", None),
        ("tool", "root", "The file was updated.", "edit", edit),
        *[("tool", "root", "1 passed", "bash", {"command": "pytest -q"})] * passed,
        ("assistant", "root", words, "", None),
    ]
    entries = [
        Entry(kind=kind, session=session, number=n, text=text, tool=tool, arguments=json.dumps(arguments or {}))
        for n, (kind, session, text, tool, arguments) in enumerate(rows)
    ]
    return Trace(sessions=[Session(id="root"), Session(id="c0ffee00", parent="root")], entries=entries)


def trial(number, letter, words="Done."):
    """P passed, F failed, E measured nothing, and D passed without the judge's approval."""
    if letter == "E":
        return Trial(number=number, outcome="error", reason="the model's rate limit was reached")
    passed, approved = letter != "F", letter != "D"
    detail = "exited with 0" if passed else f"exited with 1\nAssertionError: [0, 1, 2, 3] != [0, 1, 2]\n{words}"
    reason = "The change is small and clear." if approved else "The docstring repeats the code."
    return Trial(
        number=number,
        outcome="pass" if passed else "fail",
        reason="" if passed else f"command pytest: {detail}",
        assertions=[
            AssertionResult(kind="file-unchanged", subject="test_stats.py", passed=True, detail="it is as it was"),
            AssertionResult(kind="command", subject="pytest", passed=passed, detail=detail),
        ],
        answer=words,
        metrics={"dsh.tree.steps": 4 + passed},
        usage=USAGE,
        cost_usd=0.0031 + 0.002 * passed,
        duration_ms=21_400,
        review=Review(score=0.9 if approved else 0.4, approved=approved, min_score=0.7, reason=reason),
    )


def store_run(project, day, model, *letters, titles=TITLES, words="Done."):
    cases = [
        CaseResult(id=name, title=title, fingerprint="same", trials=[trial(n, x, words) for n, x in enumerate(row, 1)])
        for (name, title), row in zip(titles.items(), letters, strict=True)
    ]
    started = f"2027-01-{day:02}T09:30:00.000Z"
    card = Scorecard(
        run_id=f"202701{day:02}093000-0000abcd",
        suite_id="demo",
        started_at=started,
        finished_at=started,
        complete=all(letters),
        repeat=2,
        setup=Setup(
            target="default",
            model=model,
            dsh_version="0.2.1",
            runtime="bundled",
            provider="deepseek",
            api_key_env="KEY",
        ),
        summary=summarize(cases),
        cases=cases,
    )
    run = Run(card, project.store.files(card.run_id, "demo"))
    run.files.trials.mkdir(parents=True)
    run.files.scorecard.write_text(card.model_dump_json(), encoding="utf-8")
    for name, each in [(case.id, one) for case in cases for one in case.measured]:
        passed = each.outcome == "pass"
        before = "def window(n):\n    return range(n - 1)\n"
        after = before.replace("n - 1", "n" if passed else "n + 1")
        file = ChangedFile(path="stats.py", change="modified", before=before, content=after)
        artifacts = Artifacts(answer=words, trace=trace(passed, words), files=[file])
        run.files.artifacts(name, each.number).write_text(artifacts.model_dump_json(), encoding="utf-8")
    return run


def store_week(place):
    """The last run has a regression, a flaky case, an error, a fix and judge drift."""
    project = place.project
    place.write("benchmarks/demo/suite.json", {"id": "demo", "title": "日常修改 Everyday edits"})
    for number in range(len(TITLES)):
        place.case(f"case-{number}")
    store_run(project, 1, "deepseek-v4-pro", "PP", "FF", "PF", "PP", "FF")
    store_run(project, 2, "deepseek-v4-pro", "PP", "PP", "FF", "PP", "FF")
    store_run(project, 3, "deepseek-v4-pro", "PP", "PP", "PF", "PP", "FF")
    return store_run(project, 4, "deepseek-flash", "FF", "EE", "FP", "DD", "PP")


async def settle(pilot):
    """Until no screen is reading any more. A worker that a newer one replaced is no error."""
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
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.fixture(autouse=True)
def no_built_in_suites(monkeypatch, tmp_path):
    monkeypatch.setattr("dsh_bench.cases.discovery.BUILT_IN", tmp_path / "none")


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
        pytest.param("c enter", SMALL, id="trial-small"),
        pytest.param("c enter", LARGE, id="trial-large"),
        pytest.param("H", SMALL, id="history-small"),
        pytest.param("H", LARGE, id="history-large"),
        pytest.param("c question_mark", SMALL, id="help"),
    ],
)
def test_screen(place, snap_compare, monkeypatch, keys, size):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "not-a-real-key")
    store_week(place)
    app = BenchApp(place.project)
    assert snap_compare(app, terminal_size=size, run_before=lambda pilot: press(pilot, *keys.split()))


def test_first_visit_without_colour(place, snap_compare, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    place.case()
    assert snap_compare(BenchApp(place.project), terminal_size=SMALL, run_before=press)


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
def test_monitor(place, snap_compare, size):
    run = store_run(place.project, 5, "deepseek-flash", "P", "F", "", "", "")
    sent = threading.Event()

    def job(emit, stop):
        emit(events.RunStarted(run, 10))
        for case in run.card.cases[:2]:
            emit(events.TrialFinished(run, case.id, 1, case.trials[0]))
        emit(events.TrialStarted(run, "解析日期", 1))
        for entry in trace(passed=True).entries[:-1]:
            emit(events.AgentActivity(run, "解析日期", 1, entry, USAGE, 0.004))
        sent.set()
        stop.wait()
        return RunResult(interrupted=True)

    async def watch(pilot):
        work = Work(job, threading.Event(), RunRequest())
        work.progress.clock = lambda: 1000 + 25 * work.progress.done
        pilot.app.start_work(work)
        await until(pilot, lambda: sent.is_set() and not work.take_events())
        await press(pilot, "m")

    assert snap_compare(BenchApp(place.project), terminal_size=size, run_before=watch)
