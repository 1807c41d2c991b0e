"""`version_2/` is a project whose results, pin, confirmation, mixes and journal were all written by commit 646e049."""

import json
import shutil
from pathlib import Path

import pytest
from stored import without
from support import contents, outcomes

from dsh_bench.results.confirmation import ConfirmationFolder
from dsh_bench.results.history import RunOutline, read_outline
from dsh_bench.results.store import read_run

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def old_project(place):
    shutil.copytree(HERE / "version_2", place.root, dirs_exist_ok=True)


def stored(place, suite):
    (path,) = place.root.glob(f"results/runs/*/{suite}.json")
    return read_run(path)


def test_every_finished_scorecard_opens_whole_and_no_file_is_rewritten(place):
    before = contents(place.root)
    cards = {path: json.loads(path.read_text()) for path in place.root.glob("results/runs/**/*.json")}
    finished = {path: card for path, card in cards.items() if card.get("finishedAt")}
    assert len(finished) == 7
    for path, old in finished.items():
        assert without("codes", place.json("show", path)) == without("wording", old) | {"version": 3}
    assert contents(place.root) == before


@pytest.mark.parametrize("project", ["version_1", "version_2"])
def test_an_old_run_has_the_same_outline_without_its_trials_being_upgraded(project, monkeypatch):
    paths = (HERE / project).glob("results/runs/**/*.json")
    finished = [path for path in paths if json.loads(path.read_text()).get("finishedAt")]
    whole = [RunOutline.model_validate_json(read_run(path).card.model_dump_json()) for path in finished]
    monkeypatch.setattr("dsh_bench.results.migrations._upgrade_trial", lambda _trial: pytest.fail("a trial was read"))
    assert finished
    assert [read_outline(path).model_dump() for path in finished] == [outline.model_dump() for outline in whole]


def test_its_sentences_become_codes(place):
    run = stored(place, "mixed")
    built, crash, slow, tested = (case.trials[0] for case in run.card.cases)
    assert (built.assertions[0].detail.code, built.assertions[0].detail.args) == ("exit-code", {"code": "0"})
    assert (slow.agent_failure.code, slow.agent_failure.args) == ("agent-timed-out", {"seconds": "0.2"})
    assert [test.message.code for test in tested.assertions[0].tests.failing] == ["text", "test-skipped-because"]
    assert crash.reason.outside_text == "9\nout of cheese"
    assert run.artifacts("built", 1).lacks_only_ignored_files


def test_it_is_shown_in_chinese_as_before(place):
    shown = place.bench("show", stored(place, "mixed").files.scorecard, "--lang", "zh").stdout
    assert ("out of cheese" in shown, "the agent" in shown, "tests pass" in shown) == (True, False, False)


def test_a_confirmation_and_a_search_go_on_from_their_stored_trials(place):
    (case,) = place.compare().having("regressed")
    assert (case.id, case.confirmed, str(case.baseline_reruns), str(case.candidate_reruns)) == ("b", True, "2/2", "0/2")
    found = place.json("why", "demo")
    assert (found["trials"], [cause["part"] for cause in found["causes"]]) == (0, ["env.MODE"])


def test_a_confirmations_obstacles_keep_their_text_and_get_codes(place):
    place.write("notes.json", (HERE / "scorecards/notes-version-2.json").read_bytes())
    notes = ConfirmationFolder(place.root).notes()
    blocked, stopped = notes.blocked["baseline"], notes.stopped
    assert blocked.startswith("r1: an earlier release recorded too little of program to run it again (run the baseline")
    assert (blocked.outside_text, stopped.code, stopped.args) == ("r1\nprogram", "budget-spent", {"limit": "1"})
    assert notes.cases["a"].obstacle.code == "case-changed"


def test_its_pin_is_rerun_in_a_gate(place):
    shutil.rmtree(place.root / "results")
    (_a, case) = place.json("run", "demo", "--target", "new", "--gate", exit_code=1)["comparison"]["cases"]
    assert case["confirmed"] and case["baselineReruns"]["passed"] > 0


def test_a_killed_run_is_read_from_its_journal_and_resumed(place, real_time):
    card = stored(place, "stopped").card
    assert (outcomes(card), card.cases[0].trials[0].assertions[0].detail.code) == (["fail", "not-run"], "absent")
    assert outcomes(place.run(suite="stopped", resume=True).card) == ["fail", "fail"]


def test_a_regrade_still_knows_that_ignored_files_were_not_stored(place):
    (run,) = place.runs("regrade", stored(place, "mixed").files.scorecard)
    assert run.card.case("built").trials[0].assertions[0].detail.code == "not-regraded-doubtful"


def test_a_retry_in_its_transcript_is_still_told_from_other_text(place):
    run = stored(place, "mixed")
    notice = {"kind": "notice", "session": "s", "text": "retrying: 503"}
    place.write(run.files.artifacts("slow", 1), {"trace": {"sessions": [{"id": "s"}], "entries": [notice]}})
    (entry,) = run.artifacts("slow", 1).trace.entries
    assert (entry.text, entry.retried_after) == ("retrying: 503", "503")
