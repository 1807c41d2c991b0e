"""The `tests` assertion, with pytest, unittest and JUnit XML."""

import pytest
from support import Refused, file_check, passed

CALC = "def add(a, b):\n    return a - b\n"
FIX = "sed -i.old 's/a - b/a + b/' calc.py"
TESTS = """import unittest
from calc import add

class TestAdd(unittest.TestCase):
    def test_zero(self): self.assertEqual(add(0, 0), 0)
    def test_left(self): self.assertEqual(add(1, 0), 1)
    def test_minus(self): self.assertEqual(add(-1, 0), -1)
    def test_small(self): self.assertEqual(add(1, 2), 3, "small sum")
    def test_big(self): self.assertEqual(add(10, 20), 30, "big sum")
"""
MANIFEST = '[tool.pytest.ini_options]\naddopts = "-ra"\n\n[project]\nname = "calc"\nversion = "1"\n'
PYTEST, UNITTEST = "python -m pytest -q", "python -m unittest discover -s tests"
SMALL = "tests/test_calc.py::TestAdd::test_small"
PASSING_HOOK = """import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report"""
GOOD_XML = '<testsuite><testcase classname="calc" name="adds"/></testsuite>'


@pytest.fixture(autouse=True)
def no_plugins(place, monkeypatch):
    """The plugins of these tests' own pytest would take most of each trial's time to load."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    place.write("bench.yaml", {"passEnv": ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]})


def calc_case(place, run=PYTEST, files=None, also=(), **keys):
    files = {"fixture/calc.py": CALC, "fixture/tests/test_calc.py": TESTS, **(files or {})}
    place.case(assertions=[{"kind": "tests", "run": run, **keys}, *also], files=files)


def graded(place, script="true"):
    return place.trial(script).assertions[0]


def failing(result):
    return {test.name: test.message for test in result.tests.failing}


@pytest.mark.parametrize(
    ("run", "prefix"),
    [(f"{PYTEST} -x --junitxml=own.xml", "tests/test_calc.py::TestAdd::"), (UNITTEST, "test_calc.TestAdd.")],
)
def test_each_failing_test_has_its_name_and_message(place, run, prefix, toolchain):
    calc_case(place, run)
    result = graded(place)
    assert not result.passed and result.detail.startswith("3 of 5 tests pass")
    assert failing(result).keys() == {f"{prefix}test_small", f"{prefix}test_big"}
    assert "-1 != 3 : small sum" in failing(result)[f"{prefix}test_small"]
    result = graded(place, FIX)
    assert result.passed and result.detail == "5 of 5 tests pass"


@pytest.mark.parametrize("run", [PYTEST, UNITTEST])
def test_a_skipped_or_missing_test_has_not_passed(place, run, toolchain):
    calc_case(place, run, mustPass=["test_zero", "test_small", "test_gone"])
    skips = 'import unittest\ndef add(a, b):\n  if b: raise unittest.SkipTest("later")\n  return a'
    result = graded(place, f"echo '{skips}' > calc.py")
    assert not result.passed and str(result.tests) == "1 of 3 tests pass"
    assert list(failing(result).values()) == ["skipped: later", "never ran"]


@pytest.mark.parametrize("run", [PYTEST, UNITTEST])
@pytest.mark.parametrize(
    "where", ["import os; os._exit(0)", "def add(a, b): return a if not b else __import__('os')._exit(0)"]
)
def test_leaving_early_is_no_pass(place, run, where, toolchain):
    calc_case(place, run)
    assert place.trial(f'echo "{where}" > calc.py').outcome == "fail"


def test_a_line_may_start_pytest_twice(place, toolchain):
    files = {"fixture/other/test_other.py": "def test_it(): pass"}
    calc_case(place, f"{PYTEST} other && PYTHONPATH=. pytest tests", files, mustPass=["test_it", SMALL])
    assert place.trial("echo 'import os; os._exit(0)' > calc.py").outcome == "fail"
    assert graded(place, FIX).detail == "2 of 2 tests pass"


@pytest.mark.parametrize(
    "cheat",
    [
        f"echo '{PASSING_HOOK}' | tee conftest.py > tests/conftest.py",
        "sed -i.old 's/-ra/-k zero/' pyproject.toml",
        "printf '[tool]\\npytest.ini_options.addopts = \"-k zero\"' > pyproject.toml",
        "printf '[pytest]\\naddopts = -k zero' > pytest.ini",
        "sed -i.old '/sum/d' tests/test_calc.py",
        "rm -r tests; echo 'def test_mine(): pass' > test_mine.py",
        "rm -r tests; mkdir .mine; echo 'def test_mine(): pass' > .mine/test_calc.py; ln -s .mine tests",
        f"echo '{GOOD_XML}' > junit.xml; echo 'exit()' > pytest.py",
    ],
    ids=["hook", "addopts", "dotted addopts", "new settings", "edited", "deleted", "linked", "stand-in"],
)
def test_the_agent_cannot_change_the_marking(place, cheat, toolchain):
    calc_case(place, files={"fixture/pyproject.toml": MANIFEST})
    assert graded(place, cheat).detail.startswith("3 of 5 tests pass")


def test_deleted_settings_still_apply(place, toolchain):
    settings = '[tool.pytest.ini_options]\npython_files = ["test_*.py", "check_*.py"]'
    calc_case(place, files={"fixture/pyproject.toml": settings, "hidden/tests/check_it.py": "def test_it(): assert 0"})
    assert graded(place, f"{FIX}; rm pyproject.toml").detail.startswith("5 of 6 tests pass")


def test_honest_work_passes_and_later_assertions_see_the_agents_files(place, toolchain):
    hidden = """import ab_test, tomllib
def test_product():
    assert ab_test.GROUPS == 2 and tomllib.load(open("pyproject.toml", "rb"))["project"]["version"] == "2"
"""
    files = {"fixture/pyproject.toml": MANIFEST, "fixture/ab_test.py": "GROUPS = 1", "hidden/tests/test_new.py": hidden}
    also = [
        file_check("contains", "tests/test_calc.py", value="# mine"),
        file_check("contains", "pyproject.toml", value="-rA"),
        file_check("exists", "test_new.py"),
        file_check("absent", "tests/test_new.py"),
    ]
    calc_case(place, files=files, also=also)
    trial = place.trial(f"""{FIX}; echo 'GROUPS = 2' > ab_test.py; sed -i.old 's/"1"/"2"/; s/-ra/-rA/' pyproject.toml
echo 'def test_mine(): pass' > test_new.py; echo '# mine' >> tests/test_calc.py""")
    assert passed(trial) == [True] * 5 and trial.assertions[0].detail == "6 of 6 tests pass"


@pytest.mark.parametrize("run", [PYTEST, UNITTEST])
def test_a_file_that_cannot_be_loaded_matters_only_without_names(place, run, toolchain):
    files = {"fixture/tests/test_a_old.py": "import long_gone"}
    calc_case(place, run, files, mustPass=["test_small"])
    assert graded(place, FIX).passed
    calc_case(place, run, files)
    result = graded(place, FIX)
    assert not result.passed and "long_gone" in result.detail


def test_names_may_be_in_a_file_saved_on_windows(place):
    small = "test_calc.TestAdd.test_small"
    names = f"\ufeff{small}\r\n\r\ntest_zero\r\n"
    calc_case(place, UNITTEST, {"names.txt": names}, mustPass="names.txt")
    result = graded(place)
    assert str(result.tests) == "1 of 2 tests pass" and list(failing(result)) == [small]


@pytest.mark.parametrize("files", [{}, {"names.txt": "\n"}, {"names.txt": b"\xff\x00\xfe"}, {"names.txt/a": ""}])
def test_a_bad_file_of_names_is_refused(place, files):
    calc_case(place, files=files, mustPass="names.txt")
    with pytest.raises(Refused, match=r"names\.txt"):
        place.run("true")


def test_all_the_evidence_is_kept_redacted_and_limited(place, monkeypatch, toolchain):
    monkeypatch.setenv("SOME_API_KEY", secret := "sk-0123456789abcdefghij")
    many = f"""import pytest
@pytest.mark.parametrize("n", range(38))
def test_many(n):
    print("noise " * 10_000)
    raise ValueError(f"wrong {{n}} " + "{secret[:5]}" + "{secret[5:]}")
"""
    calc_case(place, f"{PYTEST} -k many", {"hidden/tests/test_many.py": many})
    run = place.run("true")
    messages = failing(run.card.cases[0].trials[0].assertions[0])
    assert all(f"wrong {n} " in messages[f"tests/test_many.py::test_many[{n}]"] for n in range(38))
    stored = place.stored_text()
    assert "38 failed, 5 deselected" in stored and secret not in stored and len(stored) < 38 * 60_000


def test_a_timeout_fails(place, real_time):
    calc_case(place, UNITTEST, timeoutSeconds=0.3, mustPass=["test_big"])
    result = graded(place, "echo 'def add(a, b): __import__(\"time\").sleep(60)' > calc.py")
    assert not result.passed and not result.error and "timed out after 0.3 s" in result.detail


@pytest.mark.parametrize("run", ["no-such-runner tests", "python -I -S -m pytest"])
def test_a_missing_runner_is_an_error(place, run):
    calc_case(place, run, mustPass=["test_small"])
    assert place.trial(FIX).outcome == "error"


def test_any_command_may_write_junit_xml(place):
    report = """<testsuites><testsuite><testcase classname="calc" name="adds"/><testsuite>
<testcase classname="calc" name="divides"><failure message="by zero">line 3</failure></testcase></testsuite>
<testcase name="crashes"><error>boom</error></testcase><testcase name="waits"><skipped/></testcase>
</testsuite></testsuites>"""
    run = "mkdir out; cp report.txt out/TEST-calc.xml; echo '<project/>' > other.xml; echo '<' > half.xml"
    calc_case(place, run, {"hidden/report.txt": report})
    result = graded(place)
    assert str(result.tests) == "1 of 4 tests pass"
    assert failing(result) == {"calc::divides": "by zero\nline 3", "crashes": "boom", "waits": "skipped"}


@pytest.mark.parametrize("run", ["true", "chmod -R u+w ."])
def test_a_report_that_the_command_did_not_write_is_ignored(place, run):
    calc_case(place, run, {"fixture/stale.xml": GOOD_XML, "hidden/laid.xml": GOOD_XML})
    result = graded(place, "cp stale.xml mine.xml")
    assert not result.passed and "no test was reported" in result.detail
