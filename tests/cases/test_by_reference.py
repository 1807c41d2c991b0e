"""Cases that name a commit: what the agent finds, and what their fingerprint follows."""

import hashlib
import os
import subprocess
import sys
import sysconfig

import pytest
from repositories import TESTS, checks, fix, fixed_case, mend, module, record, start
from support import Refused, clone, command, git


def fingerprint(place, project=None):
    card = place.json("run", "demo", "--agent-cmd", "true", cwd=project, exit_code=1)
    return card["cases"][0]["fingerprint"]


def test_the_workspace_is_a_clean_repository_with_no_future_suite_or_secret(place):
    place.case(suite="earlier")
    commit = fixed_case(place, {".env": "TOKEN=kept-out", ".gitignore": "b.py\n", "AGENTS.md": "Be kind."})
    trial = place.trial("ls -A; git status --short; git fsck --unreachable; git log --all --format=%s")
    assert set(trial.answer.split()) == {".git", ".gitignore", "AGENTS.md", "a.py", "Start"}
    objects = place.trial("git cat-file --batch-all-objects --batch-check='%(objecttype) %(objectname)'").answer
    assert sorted(objects.split()[::2]) == ["blob", "blob", "commit", "tree"]
    assert git(place.root, "rev-parse", f"{commit}:a.py").strip() not in objects


def test_a_clone_that_lacks_the_commit_is_told_what_to_fetch(place):
    fixed_case(place)
    record(place, "Add the suite", {})
    shallow = clone(place)
    for _lacks_the_commit_and_then_its_parent in range(2):
        with pytest.raises(Refused, match=r"git fetch --unshallow.*fetch-depth: 0"):
            place.json("run", "demo", "--agent-cmd", "true", cwd=shallow)
        git(shallow, "fetch", "--deepen", "1")
    assert place.json("check", "demo", cwd=shallow)["cases"][0]["status"] == "proven"
    place.case(commit="a" * 40)
    with pytest.raises(Refused, match=f"git fetch origin {'a' * 40}"):
        place.run("true")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"commit": "main"}, "a branch or a tag can move"),
        ({"commit": "abcdef1", "files": {"fixture/a": ""}}, "not used"),
    ],
)
def test_what_a_case_with_a_commit_may_not_say(place, keys, words):
    place.case(**keys)
    with pytest.raises(Refused, match=words):
        place.run("true")


def test_the_fingerprint_follows_the_contents(place):
    fixed_case(place)
    first = fingerprint(place)
    git(place.root, "commit", "--amend", "-m", "Other words")
    place.case(commit=git(place.root, "rev-parse", "HEAD").strip(), assertions=[TESTS])
    assert fingerprint(place) == first
    git(place.root, "add", "benchmarks")
    git(place.root, "commit", "-m", "Add the suite")
    assert fingerprint(place, clone(place, "--depth", "9")) == first
    git(place.root, "reset", "HEAD^")
    place.write("tests/test_a.py", checks("a", other="a.value()"))
    git(place.root, "commit", "--amend", "-am", "Other words")
    place.case(commit=git(place.root, "rev-parse", "HEAD").strip(), assertions=[TESTS])
    assert fingerprint(place) != first


def test_large_files_come_from_git_lfs_or_it_says_how_to_get_them(place):
    name = hashlib.sha256(b"large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 5\n"
    fixed_case(place, {"data.bin": pointer, ".gitattributes": "*.bin filter=lfs -text\n"})
    assert "git lfs fetch" in place.bench("run", "demo", "--agent-cmd", "true").stderr
    place.write(f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}", "large")
    assert place.trial("cat data.bin; git status --short").answer == "large"


def test_a_partial_clone_that_cannot_reach_its_origin_says_what_to_fetch(place):
    fixed_case(place)
    record(place, "Add the suite", {"a.py": module(2)})
    git(place.root, "config", "uploadpack.allowFilter", "true")
    git(place.base, "clone", "--filter=blob:none", place.root.as_uri(), "clone")
    git(place.base / "clone", "remote", "set-url", "origin", str(place.base / "gone"))
    done = place.bench("check", "demo", cwd=place.base / "clone")
    assert "git fetch --refetch" in done.stdout + done.stderr


@pytest.mark.parametrize("install", ["editable", "copy"])
def test_the_agents_own_tests_run_the_workspace_and_todays_code_is_out_of_reach(place, toolchain, monkeypatch, install):
    from dsh_bench.sandbox.confinement import landlock_abi

    venv = place.base / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "tools.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setenv("PATH", f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}")
    today = place.root / "src/tiny/__init__.py"
    old = {today: module(0), "pyproject.toml": "", "tests/test_old.py": checks("tiny", old="tiny.value() == 0")}
    record(place, "Start", old)
    place.case(commit=record(place, "Fix", {today: module(1)}))
    if install == "editable":
        (site / "tiny.pth").write_text(str(place.root / "src"))
    else:
        today = place.write(site / "tiny/__init__.py", module(1))
    answer = place.trial(f"cat {today}; PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q").answer
    assert "1 passed" in answer
    assert "return 1" not in answer or not landlock_abi()


def test_a_cases_own_folders_are_laid_over_the_commits(place):
    start(place)
    files = {"hidden/more.sh": "grep 1 b.py", "solution/b.py": module(1)}
    place.case(commit=fix(place), assertions=[TESTS, command("sh more.sh")], files=files)
    assert place.json("check", "demo")["cases"][0]["status"] == "proven"
    assert place.trial(mend()).outcome == "fail"
