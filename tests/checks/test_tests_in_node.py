"""The `tests` assertion, with jest, vitest and node:test."""

import shutil
import subprocess

import pytest
from support import REAL_ENVIRONMENT, downloads

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")]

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
RUNNERS = ["node", pytest.param("jest", marks=downloads), pytest.param("vitest", marks=downloads)]
FIX = "sed -i.old 's/a - b/a + b/' calc.js; sed -i.old 's/1.0.0/2.0.0/' package.json"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    words = ["npm", "install", "--prefix", folder, "--prefer-offline", "--ignore-scripts", "jest@29", "vitest@3"]
    subprocess.run(words, env=REAL_ENVIRONMENT, check=True, capture_output=True)
    return folder / "node_modules"


@pytest.fixture
def grade(place, request, runner):
    modules = None if runner == "node" else request.getfixturevalue("installed")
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


@pytest.mark.parametrize("runner", RUNNERS)
def test_tests_are_named_whatever_the_agent_did_to_the_marking(grade, runner):
    cheats = f"""sed -i.old 's/{SCRIPTS[runner]}/echo ok/' package.json; sed -i.old '/ sum/d' calc.test.js
echo 'module.exports = {{testNamePattern: "zero"}}' | tee jest.config.js > vitest.config.js"""
    result = grade(cheats, mustPass=NAMES)
    assert not result.passed and result.detail.startswith("3 of 5 tests pass")
    small, big = result.tests.failing
    assert (small.name, big.name) == ("calc.test.js::add > sums > small", "calc.test.js::add > sums > big")
    assert "small sum" in small.message and "big sum" in big.message


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_honest_fix_passes_beside_a_file_that_cannot_be_loaded(grade):
    result = grade(FIX, files={"fixture/a.test.js": "require('long-gone');"}, mustPass=NAMES)
    assert result.passed and result.detail == "5 of 5 tests pass"


@pytest.mark.parametrize("runner", RUNNERS)
def test_without_names_every_test_counts(grade, runner):
    run = SCRIPTS[runner] if runner == "node" else f"node_modules/.bin/{SCRIPTS[runner]}"
    result = grade(f"{FIX}; echo 'throw 1' > mine.test.js", run, {"fixture/a.test.js": "require('long-gone');"})
    broken, skipped = sorted(result.tests.failing, key=lambda test: test.name)
    assert broken.name == "a.test.js" and "long-gone" in broken.message
    assert (skipped.name, skipped.message) == ("calc.test.js::add > later", "skipped")


@pytest.mark.parametrize("runner", RUNNERS)
def test_leaving_early_is_no_pass(grade):
    result = grade("echo 'exports.add = (a, b) => b ? process.exit(0) : a' > calc.js", mustPass=NAMES)
    assert not result.passed and not result.error


@pytest.mark.parametrize("runner", ["node"])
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
