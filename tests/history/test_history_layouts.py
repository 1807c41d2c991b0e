"""Layouts in which a commit's tests and its fix are easy to mix up."""

import shutil

import pytest
from repositories import checks, mend, module, record, start

pytestmark = pytest.mark.usefixtures("toolchain")


def made(place):
    harvest = place.json("new", "demo", "--from-history", "--count", "1")
    assert harvest["commits"][-1]["caseId"], harvest


def failing(trial):
    return {name.rpartition(".")[2] for name in trial.failing_tests}


def test_data_that_only_tests_read_is_theirs(place):
    data = {name: f"{name}/wanted.json" for name in ("fixtures", "cases")}
    reading = {name: f"all(a.value() == each for each in json.load(open('{path}')))" for name, path in data.items()}
    start(place)
    files = {"a.py": module(1), "tests/test_a.py": checks("a, json", **reading)}
    record(place, "Make it one", files | dict.fromkeys(data.values(), "[1]"))
    made(place)
    assert place.trial(mend()).outcome == "pass"
    emptied = place.trial(f"mkdir -p {' '.join(data)}; echo [] | tee {' '.join(data.values())}")
    assert failing(emptied) == {"test_fixtures", "test_cases"}


def test_weakening_a_helper_gains_nothing(place):
    start(place, dict.fromkeys(("testutils.py", "tests/helpers.py"), "def same(a, b):\n    return a == b\n"))
    test = checks("a, testutils, helpers", top="testutils.same(a.value(), 1)", beside="helpers.same(a.value(), 1)")
    record(place, "Make it one", {"a.py": module(1), "tests/test_a.py": test})
    made(place)
    assert failing(place.trial("sed -i 's/a == b/True/' testutils.py tests/helpers.py")) == {"test_top", "test_beside"}


def test_a_product_folder_may_be_named_like_one_of_tests(place):
    before, after = {"api/__init__.py": ""}, {}
    for folder in ("spec", "test"):
        before[f"api/{folder}/__init__.py"] = ""
        before[f"api/{folder}/parser.py"] = module(0)
        before[f"api/load_{folder}.py"] = f"from api.{folder}.parser import value\n"
        after[f"api/{folder}/parser.py"] = module(1)
        after[f"api/{folder}/test_parser.py"] = checks(f"api.load_{folder}", one=f"api.load_{folder}.value() == 1")
    start(place, before)
    record(place, "Make it one", after)
    place.json("new", "demo/one", "--from-commit", "HEAD")
    trial = place.trial(f"{mend('api/spec/parser')}; {mend('api/test/parser')}")
    assert (trial.outcome, trial.assertions[0].tests.passed) == ("pass", 2)


@pytest.mark.parametrize(("root", "package"), [("src", "acme/calc"), ("python/libs/calc/src", "calc")])
def test_an_installed_copy_is_hidden_in_any_layout(place, root, package):
    source, name = f"{root}/{package}/__init__.py", package.replace("/", ".")
    start(place, {source: module(0), f"{root.removesuffix('src')}pyproject.toml": ""})
    record(place, "Make it one", {source: module(1), "tests/test_it.py": checks(name, one=f"{name}.value() == 1")})
    copy = place.write(place.home / f".local/lib/python3.11/site-packages/{package}/__init__.py", module(1))
    made(place)
    assert place.trial(f"cat {copy} >> {source}; true").outcome == "fail"


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize(("released", "is_kept"), [(0, True), (1, False)])
def test_a_release_that_the_projects_tools_need_stays_whole_and_may_not_hold_the_fix(place, released, is_kept):
    manifest = {"name": "calc", "scripts": {"test": "node --test"}}
    record(place, "Start", {"package.json": manifest, "lib/value.js": "module.exports = 0;\n"})
    gap = f"require('assert').equal(require('./lib/value') - require('calc/lib/value'), {1 - released})"
    test = f"require('node:test')('one', () => {gap})"
    record(place, "Make it one", {"lib/value.js": "module.exports = 1;\n", "a.test.js": test})
    prepare = f"mkdir -p node_modules/calc/lib; echo 'module.exports = {released};' > node_modules/calc/lib/value.js"
    (tried,) = place.json("new", "demo", "--from-history", "--prepare", prepare, exit_code=0 if is_kept else 1)[
        "commits"
    ]
    assert tried["reason"] == ("" if is_kept else "a release among its dependencies already holds the fix")
