"""The `tests` assertion, with jest, vitest and node:test.

`recorded/` has the reports that jest 29 and vitest 3 wrote for `TESTS`, with WORKSPACE in place of their folder.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import REAL_ENVIRONMENT, downloads

RECORDED = Path(__file__).with_name("recorded")
TESTS = """const assert = require('node:assert');
const { add } = require('./calc.js');
describe('add', () => {
  it('zero', () => assert.equal(add(0, 0), 0));
  it('left', () => assert.equal(add(1, 0), 1));
  describe('sums', () => {
    it('small', () => assert.ok(add(1, 2) === 3, 'small sum'));
    it('big', () => assert.ok(add(10, 20) === 30, 'big sum'));
  });
  it.skip('later', () => {});
});
it('version', () => assert.equal(require('./package.json').version, add(1, 1) ? '2.0.0' : '1.0.0'));
"""
NAMES = ["zero", "left", "small", "big", "calc.test.js::version"]
SCRIPTS = {"node": "node --test", "jest": "jest", "vitest": "vitest run --globals"}
PACKAGES = {"jest": "jest@29", "vitest": "vitest@3"}
UNLOADABLE = {"fixture/a.test.js": "require('long-gone');"}
FIX = "sed -i.old 's/a - b/a + b/' calc.js; sed -i.old 's/1.0.0/2.0.0/' package.json"


def install(package, folder):
    flags = ["--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    words = ["npm", "install", "--prefix", folder, *flags, package]
    subprocess.run(words, env=REAL_ENVIRONMENT, check=True, capture_output=True)
    return folder / "node_modules"


@pytest.fixture
def runner():
    return "node"


@pytest.fixture
def grade(place, runner, toolchain):
    if not shutil.which("npm"):
        pytest.skip("needs Node")
    modules = install(PACKAGES[runner], place.base / "npm") if runner in PACKAGES else None
    header = "const { describe, it } = require('node:test');\n" if runner == "node" else ""

    def grade(script, run="npm test", files=None, **keys):
        files = {
            "fixture/package.json": {"version": "1.0.0", "scripts": {"test": SCRIPTS[runner]}},
            "fixture/calc.js": "exports.add = (a, b) => a - b;\n",
            "fixture/calc.test.js": header + TESTS,
            **(files or {}),
        }
        setup = {"setup": f"mkdir node_modules; ln -s {modules}/.bin {modules}/vitest node_modules"} if modules else {}
        place.case(assertions=[{"kind": "tests", "run": run, **keys}], files=files, **setup)
        return place.trial(script, flags={"readable": [str(modules)]} if modules else None).assertions[0]

    return grade


@pytest.mark.parametrize("runner", ["node", *(pytest.param(name, marks=downloads) for name in PACKAGES)])
def test_tests_are_named_whatever_the_agent_did_to_the_marking(grade, runner):
    cheats = f"""sed -i.old 's/{SCRIPTS[runner]}/echo ok/' package.json; sed -i.old '/ sum/d' calc.test.js
echo 'module.exports = {{testNamePattern: "zero"}}' | tee jest.config.js > vitest.config.js"""
    result = grade(cheats, files=UNLOADABLE, mustPass=NAMES)
    assert (result.passed, result.tests.passed, result.tests.total) == (False, 3, 5)
    small, big = result.tests.failing
    assert (small.name, big.name) == ("calc.test.js::add > sums > small", "calc.test.js::add > sums > big")
    assert "small sum" in small.message and "big sum" in big.message


def assert_only_the_unloadable_and_the_skipped_fail(result):
    broken, skipped = sorted(result.tests.failing, key=lambda test: test.name)
    assert broken.name == "a.test.js" and "long-gone" in broken.message
    assert (skipped.name, skipped.message) == ("calc.test.js::add > later", "skipped")


def test_an_honest_fix_passes_beside_a_file_that_cannot_be_loaded(grade):
    result = grade(FIX, files=UNLOADABLE, mustPass=NAMES)
    assert (result.passed, result.tests.passed) == (True, 5)


def test_without_names_every_test_counts(grade):
    result = grade(f"{FIX}; echo 'throw 1' > mine.test.js", "node --test", UNLOADABLE)
    assert_only_the_unloadable_and_the_skipped_fail(result)


def test_leaving_early_is_no_pass(grade):
    result = grade("echo 'exports.add = (a, b) => b ? process.exit(0) : a' > calc.js", mustPass=NAMES)
    assert not result.passed and not result.error


@pytest.mark.parametrize("product", ["process.exit(0)", "exports.add = () => process.exit(0)"])
def test_a_file_that_node_leaves_early_fails_beside_one_that_passes(grade, product):
    header = "const { it } = require('node:test');\n"
    files = {
        "fixture/other.test.js": header + "it('other', () => {});",
        "fixture/calc.test.js": header
        + """const { add } = require('./calc.js');
it('first', () => new Promise((done) => setTimeout(done, 20)));
it('second', async () => { await new Promise((done) => setTimeout(done, 20)); add(1, 2); });""",
    }
    assert not grade(f"echo '{product}' > calc.js", "node --test", files).passed


def replayed(place, report, script="true", **keys):
    """The result of a command that leaves this report where jest and vitest are told to."""
    runner = 'sed "s|WORKSPACE|$PWD|g" report > "$(echo "$TMPDIR"/reports-*)/jest-1.json"; exit 1'
    files = {"fixture/report": (RECORDED / report).read_bytes(), "fixture/runner.sh": runner}
    place.case(assertions=[{"kind": "tests", "run": "sh runner.sh", **keys}], files=files)
    return place.trial(script).assertions[0]


@pytest.mark.parametrize("report", ["jest-fixed.json", "vitest-fixed.json"])
def test_a_reported_file_that_cannot_be_loaded_matters_only_without_names(place, report):
    result = replayed(place, report, mustPass=NAMES)
    assert (result.passed, result.tests.passed) == (True, 5)
    assert_only_the_unloadable_and_the_skipped_fail(replayed(place, report))


def test_leaving_vitest_early_fails_the_tests_that_left(place):
    result = replayed(place, "vitest-left-early.json", mustPass=NAMES)
    assert (result.passed, result.error, result.tests.passed) == (False, False, 2)
    assert {test.message for test in result.tests.failing} == {'Error: process.exit unexpectedly called with "0"'}


def test_leaving_jest_early_is_no_pass(place):
    """It then exits with 0, and has written no report."""
    result = replayed(place, "jest-fixed.json", "echo 'exit 0' > runner.sh", mustPass=NAMES)
    assert (result.passed, result.error, result.tests.passed) == (False, False, 0)
