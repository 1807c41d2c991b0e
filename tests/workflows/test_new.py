"""`bench new`."""

import pytest
import yaml
from support import Refused, git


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


def test_a_case_from_a_merge_with_a_rename_and_a_binary_file(place):
    git(place.root, "init", "-b", "main")
    place.write("old name.sh", "echo 1\n", 0o755)
    place.write(".env", "TOKEN=kept-out")
    (place.root / "outside").symlink_to("/etc/hostname")
    place.json("new", "earlier/answers")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Start")
    git(place.root, "checkout", "-b", "fix")
    git(place.root, "mv", "old name.sh", "新.sh")
    place.write("logo.bin", b"\0\xff\r\n")
    place.write("tests/run.sh", "./新.sh && test -s logo.bin && test ! -e 'old name.sh'")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Work")
    git(place.root, "checkout", "main")
    git(place.root, "merge", "--no-ff", "fix", "-m", 'Fix: "quotes" {and} more\n\n  - detail\n\nSigned-off-by: test')

    made = place.json("new", "mine/fix", "--from-commit", "HEAD", "--test", "sh tests/run.sh")
    assert made["check"]["cases"][0]["status"] == "proven"
    folder = place.root / "benchmarks/mine/fix"
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    assert files == {"case.yaml", "fixture/old name.sh", "hidden/tests/run.sh", "solution/新.sh", "solution/logo.bin"}
    assert (folder / "solution/logo.bin").read_bytes() == b"\0\xff\r\n"
    assert yaml.safe_load((folder / "case.yaml").read_text())["task"] == 'Fix: "quotes" {and} more\n\n  - detail\n'
    with pytest.raises(Refused, match="nope"):
        place.json("new", "mine/other", "--from-commit", "nope", "--test", "true")


def test_a_case_from_a_commit_is_graded_by_that_commits_tests(place):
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

    made = place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "cat test_*.sh | sh -e")
    assert [note.rpartition(" ")[2] for note in made["notes"]] == ["datasets", "test_outdated.sh", "benchmarks/."]
    assert place.trial("echo 2 > n").outcome == "pass"
    assert place.trial("echo 3 > n; rm test_unchanged.sh").outcome == "fail"
    git(place.root, "clone", "--depth", "1", place.root.as_uri(), place.base / "shallow")
    with pytest.raises(Refused, match="lacks the commit's parent"):
        place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "true", cwd=place.base / "shallow")
