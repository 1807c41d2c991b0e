"""The comparison table, the verdict, and which runs are compared."""

import json
from itertools import combinations

import pytest
from support import Refused, scorecard

import dsh_bench
from dsh_bench.compare.runs import compare_runs
from dsh_bench.compare.statistics import drop_p_value, sign_test_p_value
from dsh_bench.compare.traces import first_parting
from dsh_bench.results.trace import Entry, Session, Trace


@pytest.mark.parametrize(
    ("before", "after", "change", "confirmed", "verdict"),
    [
        ("P", "F", "regressed", False, "regressed"),
        ("PPPP", "FFFF", "regressed", True, "regressed"),
        ("PPPPPPPPPF", "PPFFFFFFFF", "regressed", True, "regressed"),
        ("PP", "PF", "unclear", False, "inconclusive"),
        ("PF", "FF", "unclear", False, "inconclusive"),
        ("P", "E", "errored", False, "inconclusive"),
        ("E", "F", "errored", False, "inconclusive"),
        ("PP", "PE", "unchanged", False, "inconclusive"),
        ("F", "P", "fixed", False, "improved"),
        ("PF", "PP", "flaky", False, "stable"),
        ("FF", "PF", "flaky", False, "stable"),
        ("F", "F", "unchanged", False, "stable"),
    ],
)
def test_the_table(before, after, change, confirmed, verdict):
    comparison = compare_runs(scorecard(a=before), scorecard(a=after))
    assert (comparison.cases[0].change, comparison.cases[0].confirmed, comparison.verdict) == (
        change,
        confirmed,
        verdict,
    )


def test_significance_is_corrected_for_the_number_of_cases():
    others = {f"case{n}": "PPPP" for n in range(9)}
    assert not compare_runs(scorecard(a="PPPP", **others), scorecard(a="FFFF", **others)).cases[0].confirmed


def test_one_fixed_and_one_broken_is_a_regression():
    assert compare_runs(scorecard(a="P", b="F"), scorecard(a="F", b="P")).verdict == "regressed"


def test_many_small_drops_are_a_regression():
    before, after = ({f"case{n}": trials for n in range(7)} for trials in ("PPF", "PFF"))
    comparison = compare_runs(scorecard(**before), scorecard(**after))
    assert ({case.change for case in comparison.cases}, comparison.verdict) == ({"flaky"}, "regressed")


def test_cases_that_came_went_or_were_edited_are_apart_and_hold_the_gate():
    before, after = scorecard(same="P", gone="F", edited="F"), scorecard(same="P", new="F", edited="P")
    after.case("edited").fingerprint = "other"
    comparison = compare_runs(before, after)
    assert {case.id: case.change for case in comparison.cases} == {
        "same": "unchanged",
        "gone": "removed",
        "new": "added",
        "edited": "edited",
    }
    assert (comparison.verdict, comparison.baseline.pass_rate, comparison.candidate.pass_rate) == ("stable", 1, 1)
    assert compare_runs(before, after, gate_on={"same", "new", "edited"}).doubts == ["suite-changed"]
    assert compare_runs(scorecard(a="P"), scorecard(b="P")).doubts == ["nothing-comparable"]


def test_the_exact_tests_agree_with_counting():
    passes = [True] * 6 + [False] * 5
    later = [sum(chosen) for chosen in combinations(passes, 5)]
    for k in range(6):
        assert drop_p_value(6 - k, 6, k, 5) == pytest.approx(sum(count <= k for count in later) / len(later))
    assert sign_test_p_value(8, 2) == pytest.approx(sum(abs(n.bit_count() - 5) >= 3 for n in range(1024)) / 1024)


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
    card["setup"]["scripted"] = True
    scripted.files.scorecard.write_text(json.dumps(card))
    assert place.bench("baseline", "demo").returncode == 0
    place.run("true")
    with pytest.raises(Refused, match="no earlier run"):
        place.compare()


@pytest.mark.parametrize(
    ("keys", "change"),
    [
        ({"title": "Another", "llmReview": {"criteria": "x"}, "files": {"solution/a": "x"}}, "unchanged"),
        ({"task": "Other."}, "edited"),
        ({"timeoutSeconds": 9}, "edited"),
        ({"setup": "true"}, "edited"),
        ({"allowedPaths": ["*"]}, "edited"),
        *(({"files": {f"{folder}/a": "x"}}, "edited") for folder in ("fixture", "hidden", "expect")),
    ],
)
def test_what_a_fingerprint_covers(place, keys, change):
    for given in ({}, keys):
        place.case(**given)
        place.run("touch done.txt")
    assert place.compare().cases[0].change == change


def test_scorecards_of_agent_bench_are_in_the_history_and_can_be_compared(place):
    def case(name, passed, error=None):
        return {
            "id": name,
            "passed": passed,
            "assertions": [],
            "durationMs": 5,
            "agent": {"ok": not error, "error": error},
            "llm": None,
        }

    cases = [case("one", True), case("slow", False, "timeout after 5ms"), case("keyless", False, "exit 1")]
    times = {"startedAt": "2026-01-01T00:00:00.000Z", "finishedAt": "2026-01-01T00:00:01.000Z"}
    old = {"schema": "dsh-agent-bench/scorecard", "version": 1, "runId": "20260101000000-0a1b2c3d", "suiteId": "demo"}
    place.write(f".agent-bench/runs/{old['runId']}/demo.json", old | times | {"cases": cases})
    place.write("older.json", old | times | {"runId": "20250101000000-0a1b2c3d", "cases": cases})
    among_themselves = place.bench("compare", "demo", "older.json")
    assert "recorded no setup" in among_themselves.stdout
    assert "--resume" not in among_themselves.stderr
    place.case()
    place.run("true")
    runs = place.json("history")["runs"]
    assert [run["cases"] for run in runs] == [{"one": "pass", "slow": "fail", "keyless": "error"}, {"one": "fail"}]
    assert runs[1]["setupChanges"] == ["recordedBy"]
    assert "--confirm" not in place.bench("compare", "demo").stderr
    (case, *_) = place.json("compare", "demo", "--confirm", exit_code=1)["cases"]
    assert (case["change"], case["confirmed"]) == ("regressed", False)
    assert "does not record its target" in case["obstacle"]


def test_two_writes_to_one_file_part_at_their_first_differing_line():
    def trace(line):
        arguments = json.dumps({"file_path": "a.py", "content": f"same\n{line}\nsame"})
        return Trace(
            sessions=[Session(id="r")], entries=[Entry(kind="tool", session="r", tool="write", arguments=arguments)]
        )

    parting = first_parting(trace("x = 1"), trace("x = 2"))
    assert (parting.before, parting.after) == ("write a.py: x = 1", "write a.py: x = 2")
