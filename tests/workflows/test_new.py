"""`bench new`."""

import pytest
from repositories import UNITTEST, fix, record, start
from support import Refused, clone, git


def test_a_new_case_is_proven_and_is_never_overwritten(place):
    assert place.bench("new", "mine/first").returncode == 0
    assert place.json("check", "mine")["cases"] == [{"id": "first", "status": "proven", "remarks": []}]
    place.write("benchmarks/file", "")
    refused = {
        "mine/first": "exists",
        "file/x": "exists",
        "core/x": "built in",
        "../x": "SUITE",
        "a/suite.yaml": "SUITE",
    }
    for name, cause in refused.items():
        with pytest.raises(Refused, match=cause):
            place.json("new", name)


def test_a_case_from_a_merge_with_a_rename_links_and_a_binary_file(place, toolchain):
    git(place.root, "init", "-b", "main")
    place.write("old name.sh", "echo 1\n", 0o755)
    place.write(".env", "TOKEN=kept-out")
    (place.root / "outside").symlink_to(place.home)
    (place.root / "inside").symlink_to("old name.sh")
    place.json("new", "earlier/answers")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Start")
    git(place.root, "checkout", "-b", "fix")
    git(place.root, "mv", "old name.sh", "新.sh")
    place.write("logo.bin", b"\0\xff\r\n")
    place.write("tests/run.sh", "./新.sh && test $(wc -c < logo.bin) = 4 && test ! -e 'old name.sh'")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Work")
    git(place.root, "checkout", "main")
    git(place.root, "merge", "--no-ff", "fix", "-m", 'Fix: "quotes" {and} more\n\n  - detail\n\nSigned-off-by: test')

    made = place.json("new", "mine/fix", "--from-commit", "HEAD", "--test", "sh tests/run.sh")
    assert made["check"]["cases"][0]["status"] == "proven"
    assert "only its exit code counts" in made["notes"][0]
    assert [path.name for path in (place.root / "benchmarks/mine/fix").iterdir()] == ["case.yaml"]
    trial = place.trial("ls -A; readlink inside; test -x 'old name.sh'", suite="mine")
    assert (trial.outcome, trial.answer.splitlines()) == ("fail", [".git", "inside", "old name.sh", "old name.sh"])
    with pytest.raises(Refused, match="nope"):
        place.json("new", "mine/other", "--from-commit", "nope", "--test", "true")


def test_a_case_from_a_commit_is_graded_by_that_commits_tests(place, toolchain):
    git(place.root, "init")
    place.write("n", "1")
    place.write("test_outdated.sh", "grep 1 n\n")
    place.write("test_unchanged.sh", "grep [12] n\n")
    place.write("datasets/real.csv", "")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Start")
    git(place.root, "rm", "test_outdated.sh")
    place.write("n", "2")
    place.write("test_new.sh", "grep -v 1 n\n")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Make it two")

    place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "cat test_*.sh | sh -e")
    assert place.trial("echo 2 > n").outcome == "pass"
    assert place.trial("echo 3 > n; rm test_unchanged.sh").outcome == "fail"
    with pytest.raises(Refused, match="git fetch --unshallow"):
        place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "true", cwd=clone(place))


def test_a_case_from_the_first_commit_starts_with_no_files(place, toolchain):
    fix(place)
    assert place.json("new", "demo/first", "--from-commit", "HEAD")["check"]["cases"][0]["status"] == "proven"
    assert place.trial("ls -A; git status --short").answer.split() == [".git"]


def test_a_commit_that_cannot_be_proven_is_refused_and_nothing_is_written(place):
    start(place)
    fix(place)
    with pytest.raises(Refused, match="no test fails before it"):
        place.json("new", "demo/a", "--from-commit", "HEAD", "--test", "true")
    record(place, "Test more", {"tests/test_b.py": ""})
    with pytest.raises(Refused, match="changes no source code"):
        place.json("new", "demo/a", "--from-commit", "HEAD", "--test", UNITTEST)
    assert not (place.root / "benchmarks").exists()
