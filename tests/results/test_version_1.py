"""`version_1/` is a project whose results, pins, confirmation and journal were all written by commit a478202."""

import json
import shutil
from pathlib import Path

import pytest
from stored import without
from support import Refused, contents, outcomes

from dsh_bench.results.store import read_run


@pytest.fixture(autouse=True)
def old_project(place):
    shutil.copytree(Path(__file__).with_name("version_1"), place.root, dirs_exist_ok=True)


def gate(place, suite, *words, exit_code):
    return place.json("run", suite, "--gate", *words, exit_code=exit_code)["comparison"]


def test_every_trial_opens_whole_and_no_file_is_rewritten(place):
    before = contents(place.root)
    for path in [*place.root.glob("results/runs/*/*.json"), *place.root.glob("benchmarks/*.json")]:
        old, new = json.loads(path.read_text()), place.json("show", path)
        assert (old["version"], new["version"]) == (1, 3)
        for key in old["setup"].keys() & new["setup"].keys():
            assert new["setup"][key] == old["setup"][key]
        for then, now in zip(old["cases"], new["cases"], strict=True):
            for old_trial, new_trial in zip(then["trials"], now["trials"], strict=False):
                kept = without("codes", {key: new_trial[key] for key in old_trial if key != "usage"})
                assert kept == {key: old_trial[key] for key in kept}
    assert len(place.json("history")["runs"]) == 4
    assert contents(place.root) == before


def test_a_confirmed_comparison_is_still_confirmed(place):
    comparison = place.compare()
    (case,) = comparison.having("regressed")
    assert (case.id, case.confirmed, str(case.baseline_reruns), str(case.candidate_reruns)) == ("b", True, "3/3", "0/3")
    assert [change.field for change in comparison.setup_changes] == ["env.*"]


def test_an_old_pin_gates_on_its_recorded_counts_and_is_never_rerun_with_todays_files(place):
    shutil.rmtree(place.root / "results")
    assert gate(place, "demo", "--target", "old", exit_code=0)["verdict"] == "stable"
    comparison = gate(place, "demo", "--target", "new", exit_code=1)
    assert [(each["field"], each["change"]) for each in comparison["setupChanges"]] == [
        ("program", "unlisted"),
        ("env.*", "unlisted"),
    ]
    case = comparison["cases"][1]
    assert (case["change"], case["baselineReruns"]["measured"]) == ("regressed", 0)
    assert "pin that run" in comparison["obstacles"][0]


def test_an_old_pin_reruns_from_its_stored_persona_and_patch(place, runtime):
    flags = ["--system-prompt", "persona.md", "--patch", "no-web.yml"]
    assert gate(place, "played", "--target", "scripted", *flags, exit_code=0)["setupChanges"] == []
    place.write("persona.md", "Be quick.\n")
    place.write("no-web.yml", "[]\n")
    comparison = gate(place, "played", "--target", "scripted-idle", *flags, exit_code=1)
    diffs = {change["field"]: change["diff"] for change in comparison["setupChanges"]}
    assert ("-Be thorough.\n+Be quick." in diffs["persona.md"], "tool-web" in diffs["no-web.yml"]) == (True, True)
    assert comparison["cases"][0]["confirmed"]


def test_a_killed_run_is_read_from_its_journal_and_is_not_resumed_with_todays_files(place):
    (path,) = place.root.glob("results/runs/*/stopped.json")
    assert outcomes(read_run(path).card) == ["pass", "not-run"]
    with pytest.raises(Refused, match=r"recorded too little of program.*without --resume"):
        place.run(suite="stopped", resume=True)


def test_an_old_timeout_is_still_told_from_a_new_limit(place):
    (path,) = place.root.glob("results/runs/*/timeouts.json")
    case = place.root / "benchmarks/timeouts/slow/case.yaml"
    case.write_text(case.read_text().replace("done.txt}", "other.txt}"))
    assert outcomes(place.runs("regrade", path)[0].card) == ["fail"]
    case.write_text(case.read_text().replace("0.2", "9"))
    with pytest.raises(Refused, match="timeout has changed"):
        place.runs("regrade", path)
