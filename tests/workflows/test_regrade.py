"""Grading stored work again."""

import pytest
from support import DONE, Refused, command, file_check

from dsh_bench.results.scorecard import AssertionResult

FIXTURE = {"fixture/old.txt": "old", "fixture/dir/kept.txt": "kept"}
WORK = r"rm old.txt; printf '\0\377' > blob; ln -s dir/kept.txt link; mkdir empty; echo true > go; chmod +x go; echo hi"


def test_todays_assertions_meet_the_stored_workspace(place):
    place.case(files=FIXTURE)
    before = place.run(WORK)
    (place.root / "agent.sh").unlink()
    line = "./go && test -d empty -a -L link -a ! -e old.txt && test $(od -An -tx1 blob | tr -d ' ') = 00ff"
    place.case(assertions=[{"kind": "command", "run": line}, {"kind": "answer-equals", "value": "hi"}])
    after = place.json("regrade", "latest")
    assert (before.card.summary.failed, after["summary"]["passed"], after["derivedFrom"]) == (
        1,
        1,
        [before.card.run_id],
    )


@pytest.mark.parametrize(
    ("script", "edit", "reason"),
    [
        ("true", {"task": "Other."}, "task or fixture has changed"),
        ("true", {"files": {"fixture/new": ""}}, "task or fixture has changed"),
        ("echo sk-abcdefghijkl > out", {}, "out was redacted"),
        ("seq 100000 > out", {}, "out was cut"),
    ],
)
def test_what_was_changed_cut_or_redacted_is_refused(place, script, edit, reason):
    place.case()
    place.run(script)
    place.case(**edit)
    with pytest.raises(Refused, match=reason):
        place.json("regrade", "latest")


def test_a_refused_case_is_an_error_beside_the_others(place):
    for name in "ab":
        place.case(name)
    place.run("touch done.txt")
    place.case("b", task="Other.")
    (run,) = place.runs("regrade", "latest")
    assert ([case.outcome for case in run.card.cases], run.card.exit_code) == (["pass", "error"], 3)


@pytest.mark.parametrize(("then", "today", "lasts"), [(0.1, 30, 600), (30, 0.1, 0.2)])
def test_a_timeout_that_would_have_ended_the_trial_differently_is_refused(place, then, today, lasts, real_time):
    place.case(timeoutSeconds=then)
    place.run(f"sleep {lasts}; touch done.txt")
    place.case(timeoutSeconds=today)
    with pytest.raises(Refused, match="timeout has changed"):
        place.json("regrade", "latest")


def test_a_trial_that_looked_at_the_answers_still_fails(place):
    place.case()
    run = place.run("touch done.txt")
    run.card.cases[0].trials[0].assertions.append(AssertionResult(kind="stays-in-sandbox", passed=False))
    run.files.scorecard.write_text(run.card.model_dump_json())
    assert place.bench("regrade", "latest").returncode == 1


def repository(init="", then="true"):
    return f"git init -q {init} && git add -A && git commit -qm start && {then}"


@pytest.mark.parametrize(
    "setup",
    [repository(), repository("--object-format=sha256"), repository(then="git update-index --index-version 4")],
)
def test_looking_at_git_does_not_hinder_a_regrade(place, setup):
    place.case(assertions=[DONE, file_check("unchanged", ".git")], files=FIXTURE, setup=setup)
    assert place.trial("touch -t 200101010000 old.txt; git status; git diff; touch done.txt").reason == ""
    assert place.json("regrade", "latest")["summary"]["passed"] == 1


@pytest.mark.parametrize("script", ["git rm -q --cached old.txt", "git update-index --chmod=+x old.txt"])
def test_a_change_to_what_is_staged_is_refused(place, script):
    place.case(files=FIXTURE, setup=repository())
    place.run(script)
    with pytest.raises(Refused, match=r"inside \.git"):
        place.json("regrade", "latest")


@pytest.mark.parametrize(
    ("assertion", "before", "after"),
    [
        (DONE, "pass", "pass"),
        (command("test -e done.txt"), "pass", "pass"),
        (command("test -e other.txt"), "fail", "fail"),
        (command("test -s dist/big"), "pass", "error"),
        (command("test ! -e dist"), "fail", "error"),
        (file_check("exists", "dist/big"), "pass", "error"),
        (file_check("exists", "link"), "pass", "error"),
        (file_check("absent", "dist"), "fail", "error"),
        ({"kind": "allowed-paths", "paths": ["done.txt", "link"]}, "pass", "pass"),
        ({"kind": "allowed-paths", "paths": [".", "!dist"]}, "fail", "error"),
    ],
)
def test_without_the_ignored_files_a_result_is_the_same_or_says_why_not(place, assertion, before, after):
    place.case(assertions=[assertion], files={"fixture/.gitignore": "dist/"})
    assert place.trial("mkdir dist; seq 100000 > dist/big; ln -s dist/big link; touch done.txt").outcome == before
    (run,) = place.runs("regrade", "latest")
    trial = run.card.cases[0].trials[0]
    assert (trial.outcome, ".gitignore covers" in trial.reason) == (after, after == "error")


def test_a_library_that_the_machine_lacks_is_named_before_any_ignored_file(place):
    place.case(assertions=[command("true")], files={"fixture/.gitignore": "out"})
    place.run("touch out")
    place.case(assertions=[command("python3 -c 'import nosuchlib'")])
    (run,) = place.runs("regrade", "latest")
    assert run.card.cases[0].trials[0].assertions[0].detail.code == "lack-without-solution"
