"""The comparison table and the verdict."""

import pytest
from support import scorecard

from dsh_bench.compare.runs import compare_runs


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
