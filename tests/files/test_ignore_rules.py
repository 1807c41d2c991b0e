"""New files that the fixture's own ignore rules cover are no change."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import REAL_ENVIRONMENT, command, file_check, git, passed

from dsh_bench.files.git import ignored_files
from dsh_bench.files.ignore_rules import IgnoreRules

FIXTURE = {
    "fixture/.gitignore": "/target/\r\n*.log\r\n[z-a]\r\n",
    "fixture/src/a.py": "",
    "fixture/web/.gitignore": "dist\n!keep.log\n",
    "fixture/old.log": "old",
}
BUILD = "mkdir -p target/debug; echo built > target/debug/app"


@pytest.mark.parametrize(
    ("script", "allowed"),
    [
        (BUILD, True),
        ("mkdir -p web/dist web/new; touch web/dist/a.js web/new/b.log", True),
        ("mkdir dist; touch dist/a.js", False),
        ("touch web/keep.log", False),
        ("touch target", False),
        ("echo new > old.log", False),
        ("rm old.log", False),
        ("echo cheat.py >> .gitignore; touch cheat.py", False),
        ("mkdir lib; echo '*' > lib/.gitignore; touch lib/cheat.py", False),
        (f"rm .gitignore; {BUILD}", True),
    ],
)
def test_only_new_files_under_the_starting_rules_are_passed_over(place, script, allowed):
    place.case(assertions=[], allowedPaths=["src", ".gitignore"], files=FIXTURE)
    assert passed(place.trial(script)) == [allowed]


def test_rules_that_the_setup_wrote_count(place):
    place.case(assertions=[], allowedPaths=["src"], setup="echo target > .gitignore")
    assert place.trial(BUILD).reason == ""


def test_a_check_that_names_an_ignored_file_sees_it(place):
    assertions = [
        file_check("contains", "target/debug/app", value="built"),
        file_check("absent", "target"),
        file_check("unchanged", "target"),
        file_check("unchanged", "."),
        {"kind": "allowed-paths", "paths": [".", "!target"]},
        {"kind": "allowed-paths", "paths": [".", "!src"]},
    ]
    place.case(assertions=assertions, files=FIXTURE | {"fixture/target/kept": ""})
    trial = place.trial(f"{BUILD}; mkdir src/logs; touch src/logs/a.log")
    assert passed(trial) == [True, False, False, True, False, True]


def test_ignored_files_stay_out_of_the_diff(place):
    place.case(files=FIXTURE)
    assert [file.path for file in place.run(f"{BUILD}; touch done.txt").artifacts("one", 1).files] == ["done.txt"]


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_check_changes_nothing_and_can_be_graded_again(place, monkeypatch, toolchain):
    monkeypatch.setenv("RUSTUP_HOME", REAL_ENVIRONMENT.get("RUSTUP_HOME", f"{REAL_ENVIRONMENT['HOME']}/.rustup"))
    files = {
        "fixture/.gitignore": "/target\n",
        "fixture/Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
        "fixture/Cargo.lock": 'version = 3\n\n[[package]]\nname = "demo"\nversion = "0.1.0"\n',
        "fixture/src/lib.rs": "broken",
    }
    check = "cargo check --offline --locked"
    place.case(assertions=[file_check("exists", "src/lib.rs"), command(check)], allowedPaths=["src"], files=files)
    trial = place.trial(f"echo 'pub fn f() {{}}' > src/lib.rs; {check} && ls target")
    assert (trial.reason, "debug" in trial.answer) == ("", True)
    assert place.json("regrade", "latest")["summary"]["passed"] == 1


def test_no_library_is_loaded_for_a_tree_without_rules(place):
    script = """import sys
from dsh_bench.files.workspace import Workspace
workspace = Workspace("workspace", None)
open("workspace/new", "w").close()
workspace.record_changes()
print(len(workspace.changes), "pathspec" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1 False\n"


FOLDERS = ["a", "b", "a/a", "a/b", "b/a", "a/b/a"]
FILES = [os.path.join(folder, name) for folder in ["", *FOLDERS] for name in ("c", "c.o")]
lines = st.builds(
    lambda start, names, end: start + "/".join(names) + end,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(st.sampled_from(["a", "b", "c", "*", "**", "*.o", "[ab]", "?"]), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " "]),
)


@settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.fixed_dictionaries(dict.fromkeys(["", "a"], st.lists(lines, max_size=4).map("\n".join))))
def test_the_rules_agree_with_git(place, simulation, texts):
    if not Path(".git").exists():
        git(place.root, "init", "-q")
        for path in FILES:
            place.write(path, "")
    for folder, text in texts.items():
        place.write(Path(folder, ".gitignore"), text)
    rules = IgnoreRules({folder: text.encode() for folder, text in texts.items()})
    ours = [path for path in FOLDERS + FILES if rules.cover(path, is_folder=path in FOLDERS)]
    assert ours == ignored_files(place.root, FOLDERS + FILES)
