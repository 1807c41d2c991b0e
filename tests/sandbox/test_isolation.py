"""A trial is unaffected by what lies around its sandbox, and leaves nothing there."""

import os
import shutil

import pytest
from support import Refused, git

from dsh_bench.sandbox.confinement import landlock_abi

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def test_clean_up_never_follows_links(place):
    victim = place.write("outside/victim.txt", "whole", 0o444)
    victim.parent.chmod(0o555)
    place.case()
    places = ". $HOME $TMPDIR $DSH_HOME"
    place.run(f"for d in {places}; do ln -s {victim.parent} $d/__pycache__; ln -s {victim.parent} $d/link; done")
    assert victim.read_text() == "whole"
    assert victim.parent.stat().st_mode & 0o777 == 0o555
    assert not list(place.temp.iterdir())


@needs_git
def test_git_finds_no_repository_of_ours(place, monkeypatch):
    git(place.root, "init", "-q")
    monkeypatch.setenv("GIT_DIR", str(place.root / ".git"))
    place.case()
    script = "env | grep ^GIT_; git rev-parse --git-dir; touch done.txt; git init -q; git add .; git commit -qm x"
    trial = place.trial(script)
    assert (trial.outcome, trial.answer) == ("pass", "")
    assert git(place.root, "log", "--all") == ""


@pytest.mark.parametrize("root", ["sandboxes", "../repository/deep"])
def test_sandboxes_lie_outside_projects_and_repositories(place, root):
    (place.base / "repository/.git").mkdir(parents=True)
    place.write("bench.yaml", {"sandboxRoot": root})
    place.case()
    with pytest.raises(Refused, match="must lie outside"):
        place.run("true")


def test_nothing_carries_over_between_trials_and_no_dsh_home_to_the_checks(place):
    look = 'find . "$HOME" "$TMPDIR" "$DSH_HOME" -name left'
    place.case(assertions=[{"kind": "command", "run": "test -e left && ! test -e $DSH_HOME/left"}])
    run = place.run(f'{look}; touch left "$HOME/left" "$TMPDIR/left" "$DSH_HOME/left"', repeat=3)
    assert {(trial.outcome, trial.answer) for trial in run.card.cases[0].trials} == {("pass", "")}


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_package_file_above_the_sandbox_has_no_effect(place, monkeypatch):
    if landlock_abi():  # Which would hide the file anyway.
        monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    (place.temp / "package.json").write_text('{"type": "module"}')
    place.case(assertions=[{"kind": "command", "run": "node a.js"}], files={"fixture/a.js": "require('fs')"})
    assert place.trial("true").reason == ""


def test_a_program_in_the_workspace_cannot_stand_in_for_a_real_one(place, monkeypatch):
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    place.case(assertions=[{"kind": "command", "run": "cat missing"}])
    assert place.trial("echo '#!/bin/sh' > cat; chmod +x cat").outcome == "fail"
