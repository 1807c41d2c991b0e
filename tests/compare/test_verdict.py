"""The comparison table and the verdict."""

import pytest
from support import scorecard

from dsh_bench.compare.runs import compare_runs
from dsh_bench.reports.comparison import verdict_sentence


@pytest.mark.parametrize(
    ("before", "after", "change", "confirmed", "verdict"),
    [
        ("P", "F", "regressed", False, "inconclusive"),
        ("PPPP", "FFFF", "regressed", True, "regressed"),
        ("PPPPPPPPPF", "PPFFFFFFFF", "regressed", True, "regressed"),
        ("PP", "PF", "unclear", False, "inconclusive"),
        ("PPPPF", "FF", "unclear", False, "inconclusive"),
        ("PFPFPF", "F", "flaky", False, "stable"),
        ("P", "E", "errored", False, "inconclusive"),
        ("E", "F", "errored", False, "inconclusive"),
        ("PP", "PE", "unchanged", False, "inconclusive"),
        ("F", "P", "fixed", False, "stable"),
        ("FFFFFF", "PPPPPP", "fixed", True, "improved"),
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


def test_a_drop_has_to_stand_out_from_more_cases_in_a_larger_suite():
    def verdict(others):
        same = {f"case{n}": ("PPP", "FFF")[n % 2] for n in range(others)}
        return compare_runs(scorecard(a="PPP", **same), scorecard(a="FFF", **same)).verdict

    assert (verdict(0), verdict(200)) == ("regressed", "inconclusive")


def test_better_overall_with_one_case_broken_is_a_regression_and_says_both():
    before, after = ({f"case{n}": trials for n in range(12)} for trials in ("FFFFF", "PPPPP"))
    comparison = compare_runs(scorecard(a="PPPPP", **before), scorecard(a="FFFFF", **after))
    assert (comparison.verdict, verdict_sentence(comparison)) == ("regressed", "worse on a; better overall")


def test_many_small_drops_are_a_regression():
    before, after = ({f"case{n}": trials for n in range(12)} for trials in ("PPPPP", "PPPFF"))
    comparison = compare_runs(scorecard(**before), scorecard(**after))
    assert (comparison.verdict, verdict_sentence(comparison)) == ("regressed", "worse across the suite")
    change = comparison.pass_rate_change
    assert (change.estimate, change.cases, change.low < -0.4 < change.high < 0) == (-0.4, 12, True)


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
