"""Which runs are compared."""

import json

import pytest
from support import Refused, set_part

import dsh_bench


def test_the_default_baseline_is_whole_and_older(place):
    place.case("a")
    place.case("b")
    first, second = (place.run("touch done.txt").card.run_id for _ in range(2))
    place.run("touch done.txt", cases=["a"])
    last = place.run("true").card.run_id
    assert place.compare().baseline.run_id == second
    # Only the API can name a candidate and no baseline.
    assert dsh_bench.compare_runs("demo", candidate=second).baseline.run_id == first
    assert place.compare(first[:-1]).candidate.run_id == last
    with pytest.raises(dsh_bench.BenchError, match="no earlier run"):
        dsh_bench.compare_runs("demo", candidate=first)


def test_a_scripted_run_is_never_a_live_runs_baseline(place):
    place.case()
    scripted = place.run("touch done.txt")
    card = json.loads(scripted.files.scorecard.read_text())
    set_part(card, "script", "scripted")
    scripted.files.scorecard.write_text(json.dumps(card))
    assert place.bench("baseline", "demo").returncode == 0
    place.run("true")
    with pytest.raises(Refused, match="no earlier run"):
        place.compare()


def test_a_tool_that_the_candidate_lacks_is_named(place):
    place.case()
    for script, tools in (("touch done.txt", ["bash", "todo_write"]), ("true", ["bash"])):
        run = place.run(script)
        run.card.setup.tools = tools
        run.files.scorecard.write_text(run.card.model_dump_json())
    assert "tools: removed todo_write" in place.bench("compare", "demo").stdout
