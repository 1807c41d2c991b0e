"""`bench run --resume`."""

import sys

import pytest
from support import REVIEW, Refused, go_file, outcomes, stopped_run, verdict

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals")


@pytest.mark.parametrize(
    ("change", "asked", "words"),
    [
        (lambda place: place.agent("true"), {}, "the target has changed"),
        (lambda place: place.case("a", task="Another."), {}, "the case a has changed"),
        (lambda place: place.write("benchmarks/demo/a/hidden/t", "x"), {}, "the case a has changed"),
        (id, {"repeat": 3}, "--repeat 1"),
        (id, {"cases": ["a"]}, "other cases"),
    ],
)
def test_resuming_refuses_what_has_changed(place, change, asked, words):
    stopped_run(place)
    change(place)
    with pytest.raises(Refused, match=words):
        place.run(resume=True, **asked)


def test_resuming_asks_again_for_a_command_that_held_a_secret(place):
    command = place.agent("touch done.txt") + " --token=abcdefgh"
    stopped_run(place, " --token=abcdefgh")
    with pytest.raises(Refused, match="--agent-cmd again"):
        place.run(resume=True)
    assert place.run(resume=True, flags={"command": command}).card.exit_code == 0


def test_resuming_also_runs_the_named_suites_that_had_not_started(place):
    run_id = stopped_run(place).card.run_id
    place.case(suite="later", assertions=[{"kind": "file-exists", "path": "never"}])
    runs = place.runs("run", "demo", "later", "--resume")
    assert [(run.card.run_id, run.card.exit_code) for run in runs] == [(run_id, 0), (run_id, 1)]


def test_resuming_retries_errors_but_never_failures(place):
    place.case("errs")
    place.case("fails")
    place.run(f"if test -e {go_file(place)}; then touch done.txt; else test $BENCH_CASE_ID = fails; fi")
    go_file(place).touch()
    card = place.run(resume=True).card
    assert outcomes(card) == ["pass", "fail"]
    assert [retry.reason for retry in card.cases[0].trials[0].retries] == ["the agent command exited with 1"]


def test_resuming_refuses_another_judge_or_none(place, judge, monkeypatch):
    judge.replies = [verdict(1)]
    place.case(llmReview=REVIEW)
    place.run("exit 1")
    with pytest.raises(Refused, match=r"the judge judge at .* would go on with none"):
        place.json("run", "demo", "--resume", "--no-judge")
    monkeypatch.setenv("JUDGE_MODEL_NAME", "another")
    with pytest.raises(Refused, match="would go on with another at"):
        place.run(resume=True)


def test_resuming_with_other_jobs_is_recorded_and_spoils_only_the_durations(place):
    stopped_run(place)
    setup = place.run(resume=True, jobs=2).card.setup
    assert (setup.jobs, setup.earlier_jobs) == (2, [1])
    place.run("touch done.txt", jobs=2)
    comparison = place.compare()
    assert (comparison.verdict, [measure.name for measure in comparison.measures]) == ("stable", [])
