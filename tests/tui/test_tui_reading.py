"""What transcripts, marks and costs say."""

import json

import pytest
from tui_pilot import drive, press, screen_text
from tui_runs import trace, trial

from dsh_bench.compare.model import Counts
from dsh_bench.reports import phrases
from dsh_bench.reports.steps import shown_steps
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.results.trace import Entry
from dsh_bench.tui.screens.compare import trial_marks
from dsh_bench.tui.screens.side_by_side import side_names
from dsh_bench.tui.widgets.transcript import StepCache
from dsh_bench.workflows.compare import compare


def test_one_key_shows_the_raw_text_on_both_sides(place, week, tui):
    async def steps(pilot, app):
        await press(pilot, "v")
        assert "edit stats.py  +1 -1" in screen_text(app)
        assert "R Raw" in screen_text(app)
        assert "old_string" not in screen_text(app)
        await press(pilot, "R")
        assert screen_text(app).count("old_string: n - 1") == 2

    drive(place, steps, compare(place.project, "demo"))


def test_a_step_worked_out_alone_is_as_in_the_whole_transcript():
    entries = trace(passed=True).entries
    for path in ("other/stats.py", "stats.py", "stats.py"):
        arguments = json.dumps({"file_path": path, "content": f"def window(n):\n    return {len(entries)}\n"})
        call = {"tool": "write", "arguments": arguments, "status": "succeeded"}
        entries.append(Entry(kind="tool", session="root", number=len(entries), **call))
    steps = StepCache()
    assert {each.number: steps.shown(each, entries) for each in reversed(entries) if each.tool} == shown_steps(entries)


@pytest.mark.parametrize(
    ("letters", "stored", "reruns", "expected"),
    [
        ("", (0, 0), (0, 0), "-"),
        ("PFE", (8, 10), (1, 3), "✓✗! +7/8 │ ✓✗✗"),
        ("PF", (1, 2), (3, 30), "✓✗ │ 3/30"),
        ("P" * 30, (30, 30), (1, 2), "30/30 │ ✓✗"),
    ],
)
def test_marks(letters, stored, reruns, expected):
    case = CaseResult(id="a", trials=[trial(number, letter) for number, letter in enumerate(letters)])
    counts = [Counts(passed=passed, measured=measured) for passed, measured in (stored, reruns)]
    assert trial_marks(case, *counts).plain == expected


def test_a_scripted_run_is_billed_only_for_its_judge():
    assert phrases.cost(0.5, scripted=False) == "$0.5000"
    assert phrases.cost(0.5, scripted=True) == "not billed"
    assert phrases.cost(0.5, scripted=True, judge_usd=0.1) == "judge $0.1000"


def test_the_sides_are_named_by_what_the_agent_has_and_not_by_how_it_was_run(place):
    place.case()
    for script, jobs in (("touch done.txt", "2"), ("true", "1")):
        place.write("bench.yaml", {"targets": {"default": {"command": place.agent(script)}}})
        place.runs("run", "demo", "--repeat", "2", "--jobs", jobs)
    compared = compare(place.project, "demo")
    assert "jobs" in [change.field for change in compared.comparison.setup_changes]
    assert [name.value for name in side_names(compared)] == ["", ""]
