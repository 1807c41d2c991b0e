"""`bench new --from-history`."""

import os
import shutil
from pathlib import Path

import pytest
from repositories import checks, fix, mend, module, record, start
from support import REAL_ENVIRONMENT, Refused, clone, downloads, git, outcomes

pytestmark = pytest.mark.usefixtures("toolchain")

GOOD = "Fix #12: Fix the value"


def harvest(place, *flags, **options):
    """What became of each commit, by its subject."""
    return {each["subject"]: each for each in place.json("new", "demo", "--from-history", *flags, **options)["commits"]}


def must_pass(place, tried):
    """The last parts of the names of the tests that the fix mends, and of those that it must keep."""
    text = (place.root / "benchmarks/demo" / tried["caseId"] / "must-pass.txt").read_text()
    return [[line.rpartition(".")[2] for line in part.splitlines()[1:]] for part in text.split("\n\n")]


def test_only_proven_commits_are_kept_and_each_other_has_its_reason(place):
    start(place)
    fix(place, message=GOOD)
    record(place, "Only words", {"README.md": "Hello"})
    record(place, "Tidy", {"b.py": module("0 + 0"), "tests/test_b.py": checks("b", zero="b.value() == 0")})
    record(place, "Broken", {"b.py": "(", "tests/test_b.py": checks("b", one="b.value() == 1")})
    fix(place, "c", message="Huge", files={"d.py": "x = 1\n" * 401})
    record(place, "Private", {"e.py": "def _inner():\n    return 1\n", "tests/test_e.py": checks("e", a="e._inner()")})
    record(place, "Ruby", {"f.rb": "1", "spec/f_spec.rb": "describe 'f'"})
    tried = harvest(place)
    assert {subject: each["reason"] for subject, each in tried.items()} == {
        "Ruby": "its test command cannot be worked out, so give --test",
        "Private": "its tests rely on private names that only this fix would have",
        "Huge": "it is too large for one task",
        "Broken": "no test passes with its fix",
        "Tidy": "no test fails before it and passes after it",
        GOOD: "",
    }
    assert "SyntaxError" in tried["Broken"]["detail"]
    assert tried[GOOD]["caseId"].startswith("fix-the-value-")  # Without the reference to an issue.
    assert must_pass(place, tried[GOOD]) == [["test_value"], ["test_exists"]]
    files = {path.name for path in (place.root / "benchmarks/demo").rglob("*") if path.is_file()}
    assert files == {"suite.yaml", "case.yaml", "must-pass.txt"}
    assert place.trial(mend()).outcome == "pass"
    assert "test_value" in place.trial("true").reason


def test_ctrl_c_keeps_what_was_proven_and_a_second_run_adds_to_it(place):
    start(place)
    for value in (1, 2, 3):
        fix(place, value=value)
    stopped = place.bench("new", "demo", "--from-history", "--jobs", 1, interrupt_at="KEPT")
    assert (stopped.returncode, "NO" in stopped.stderr) == (130, False)
    kept = stopped.stderr.count("KEPT")  # A second proof was under way, and may have ended.
    assert f"{kept} proven cases added" in stopped.stdout
    assert list(harvest(place, "--count", 1)) == [f"Make a {3 - kept}"]
    assert [each["status"] for each in place.json("check", "demo", "--jobs", 2)["cases"]] == ["proven"] * (kept + 1)


def test_flaky_and_broken_tests_are_left_out(place, server):
    calls = []
    url = server.mount(lambda _request: calls.append(1) or [str(len(calls))])
    luck = f"__import__('urllib.request').request.urlopen('{url}', b'{{}}').read() != b'3'"
    start(place)
    tests = checks("a", value="a.value() == 1", exists="a.value", flaky=luck, broken="False")
    fix(place, files={"tests/test_a.py": tests})
    assert must_pass(place, harvest(place)["Make a 1"]) == [["test_value"], ["test_exists"]]


def test_a_product_module_named_like_a_test_is_the_agents_to_write(place, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # They take most of the time that pytest needs to start.
    place.write("bench.yaml", {"passEnv": ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]})
    start(place, {"ab_test.py": module(0), "a.py": "import ab_test\n"})
    fix(place, "ab_test", files={"ab_test.py": f'"""Not for pytest."""\n{module(1)}'})
    assert harvest(place)["Make ab_test 1"]["caseId"]
    assert [place.trial(script).outcome for script in ("true", mend("ab_test"))] == ["fail", "pass"]


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_the_tests_inside_a_rust_source_grade_the_agents_version_of_it(place, monkeypatch):
    """They keep the import that the real fix had, which the agent's has no use for."""

    def source(code, expected):
        test = f"#[test]\n    fn it_is() {{ assert_eq!(value(), {expected}); }}"
        return f"{code}\n\n#[cfg(test)]\nmod tests {{\n    use super::*;\n    {test}\n}}\n"

    fixed = "use std::collections::BTreeSet;\npub fn value() -> usize { BTreeSet::from([7]).len() }"
    monkeypatch.setenv("RUSTUP_HOME", REAL_ENVIRONMENT.get("RUSTUP_HOME", f"{REAL_ENVIRONMENT['HOME']}/.rustup"))
    manifest = '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n'
    record(place, "Start", {"Cargo.toml": manifest, "src/lib.rs": source("pub fn value() -> usize { 0 }", 0)})
    record(place, "Fix", {"src/lib.rs": source(fixed, "BTreeSet::from([1]).len()")})
    record(place, "Only a test", {"src/lib.rs": source(fixed, "2 - 1")})
    tried = harvest(place, "--count", 1)
    assert [each["reason"] for each in tried.values()] == ["it changes no source code", ""]
    assert place.trial("sed -i.old 's/{ 0 }/{ 1 }/' src/lib.rs").outcome == "pass"
    assert place.trial("sed -i.old 's/0/2/' src/lib.rs").outcome == "fail"


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_test_command_of_a_node_package_is_worked_out(place):
    scripts = {"test": "eslint . && node --test --experimental-test-coverage test/"}
    record(place, "Start", {"web/package.json": {"scripts": scripts}, "web/a.js": "exports.value = 0;\n"})
    test = "require('node:test')('it is one', () => require('assert').equal(require('../a').value, 1));\n"
    record(place, "Fix", {"web/a.js": "exports.value = 1;\n", "web/test/a.test.js": test})
    case = place.root / "benchmarks/demo" / harvest(place)["Fix"]["caseId"] / "case.yaml"
    assert "cd web && node --test test/a.test.js" in case.read_text()


@pytest.mark.parametrize("layout", ["subfolder", "worktree", "partial"])
def test_other_kinds_of_clone(place, layout):
    folder = "app/" if layout == "subfolder" else ""
    record(place, "Before the project", {"other.txt": ""})
    record(place, "Start", {f"{folder}a.py": module(0), f"{folder}bench.yaml": "{}"})
    record(place, "Fix", {f"{folder}a.py": module(1), f"{folder}tests/test_a.py": checks("a", one="a.value()")})
    project = place.root / folder if folder else place.base / "clone"
    if layout == "worktree":
        git(place.root, "worktree", "add", project)
    elif layout == "partial":
        git(place.root, "config", "uploadpack.allowFilter", "true")
        git(place.base, "clone", "--filter=blob:none", place.root.as_uri(), project)
    assert harvest(place, cwd=project)["Fix"]["caseId"]
    agent = place.write(project / "agent.sh", f"#!/bin/sh\ngit show HEAD:a.py && {mend()}", 0o755)
    assert place.json("run", "demo", "--agent-cmd", agent, cwd=project)["summary"]["passed"] == 1


def test_a_shallow_clone_is_told_what_to_fetch(place):
    start(place)
    fix(place)
    done = place.bench("new", "demo", "--from-history", cwd=clone(place))
    assert (done.returncode, "git fetch --unshallow" in done.stdout) == (1, True)


def test_when_nothing_runs_here_it_says_what_to_try(place):
    start(place)
    fix(place)
    done = place.bench("new", "demo", "--from-history", "--prepare", "echo no such package; false")
    assert (done.returncode, "no such package" in done.stderr, "give --test" in done.stdout) == (1, True, True)


def test_without_a_history_it_says_what_is_lacking(place):
    with pytest.raises(Refused, match="not a git repository"):
        harvest(place)
    git(place.root, "init")
    with pytest.raises(Refused, match="has no commits"):
        harvest(place)
    with pytest.raises(Refused, match="install git"):
        harvest(place, env={**os.environ, "PATH": str(place.temp)})
    start(place)
    assert harvest(place, exit_code=1) == {}
    assert not Path("benchmarks").exists()


def test_such_a_suite_is_resumed_regraded_and_pinned(place):
    start(place)
    for name in "ab":
        place.case(
            name, commit=fix(place, name), assertions=[{"kind": "tests", "run": "python3 -m unittest tests/*.py"}]
        )
    agent = place.agent(f"{mend('$BENCH_CASE_ID')}; git add -A; git -c user.name=a -c user.email=a@b commit -m Done")
    place.json("run", "demo", "--agent-cmd", agent, "--jobs", 1, interrupt_at="PASS", exit_code=130)
    assert outcomes(place.run(resume=True).card) == ["pass", "pass"]
    assert outcomes(place.runs("regrade", "latest")[0].card) == ["pass", "pass"]
    assert place.json("baseline", "demo")["trials"] == 2


@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_the_tests_of_a_go_package_are_worked_out(place):
    def files(value):
        test = f'import "testing"\n\nfunc TestValue(t *testing.T) {{ if Value() != {value} {{ t.Fail() }} }}\n'
        return {
            "a/a.go": f"package a\n\nfunc Value() int {{ return {value} }}\n",
            "a/a_test.go": f"package a\n\n{test}",
        }

    record(place, "Start", {"go.mod": "module example.test/tiny\n\ngo 1.18\n", **files(0)})
    record(place, "Fix", files(1))
    assert harvest(place, "--count", 1)["Fix"]["fixedTests"] == 1


@downloads
def test_a_python_project_whose_library_is_not_installed_gets_a_venv(place, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(place.home / ".cache"))
    project = '[project]\nname = "tiny"\nversion = "1"\ndependencies = ["cowsay"]\n'
    record(place, "Start", {"pyproject.toml": project, "src/tiny/__init__.py": "import cowsay\n"})
    for value in (1, 2):
        tests = checks("tiny", value=f"tiny.value() == {value}")
        source = f"import cowsay\n\n\n{module(value)}"
        record(place, f"Fix {value}", {"src/tiny/__init__.py": source, "tests/test_tiny.py": tests})
    assert [each["reason"] for each in harvest(place, "--jobs", 2).values()] == ["", ""]
    assert len(list(place.home.glob(".cache/dsh-bench/prepared/*/"))) == 1
