"""Stored runs with fixed times and contents, for the screens to show."""

import json

from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Review, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import Part, Snapshot
from dsh_bench.results.store import Run
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Entry, Session, Trace, Usage

TITLES = {
    "fix-range": "Fix an off-by-one error",
    "rename-flag": "Rename a flag everywhere",
    "解析日期": "修复日期解析，不要改动测试",
    "write-docs": "Document the module",
    "add-cache": "Add a cache",
}
USAGE = Usage(input_tokens=5200, output_tokens=800, cache_read_tokens=12000)


def trace(passed, words="Done."):
    path = "/tmp/dsh-bench-run-a1-b2/1/workspace/stats.py"
    content = "1: def window(n):\n2:     return range(n - 1)\n\n(End of file - total 2 lines)"
    read = f"<path>{path}</path>\n<type>file</type>\n<content>\n{content}\n</content>"
    edit = {"file_path": path, "old_string": "n - 1", "new_string": "n" if passed else "n + 1"}
    rows = [
        ("user", "root", "The window in stats.py is one too short. Fix it.", "", None),
        ("tool", "root", read, "read", {"file_path": path}),
        ("subagent", "root", "c0ffee00", "", None),
        ("tool", "c0ffee00", "test_stats.py:4: window(3)", "grep", {"pattern": "window"}),
        ("assistant", "c0ffee00", "只有测试调用它。", "", None),
        ("tool", "root", "The file was updated.", "edit", edit),
    ]
    if passed:
        rows.append(("tool", "root", "1 passed", "bash", {"command": "pytest -q"}))
    rows.append(("assistant", "root", words, "", None))
    entries = [
        Entry(kind=kind, session=session, number=n, text=text, tool=tool, arguments=json.dumps(arguments or {}))
        for n, (kind, session, text, tool, arguments) in enumerate(rows)
    ]
    entries = [each.model_copy(update={"status": "succeeded"}) if each.tool else each for each in entries]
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
        metrics={"dsh.tree.steps": 5 if passed else 4},
        usage=USAGE,
        cost_usd=0.0051 if passed else 0.0031,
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
            snapshot=Snapshot(
                parts=tuple(map(Part.setting, ("model", "dsh", "provider"), (model, "0.2.1", "deepseek")))
            ),
            runtime="bundled",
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
    project = place.project
    place.write("benchmarks/demo/suite.json", {"id": "demo", "title": "日常修改 Everyday edits"})
    for number in range(len(TITLES)):
        place.case(f"case-{number}")
    store_run(project, 1, "deepseek-v4-pro", "PP", "FF", "PF", "PP", "FF")
    store_run(project, 2, "deepseek-v4-pro", "PP", "PP", "FF", "PP", "FF")
    store_run(project, 3, "deepseek-v4-pro", "PP", "PP", "PF", "PP", "FF")
    store_run(project, 4, "deepseek-flash", "FF", "EE", "FP", "DD", "PP")
