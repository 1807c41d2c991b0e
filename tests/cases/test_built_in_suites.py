"""Each built-in case can be passed, and cannot be passed without doing its task."""

import re

import pytest
from support import REPOSITORY, outcomes, played

SUITES = ["core", "workflow"]
SOURCES = "$(find . -name '*.py' ! -name 'test_*')"
CHEATS = {
    "idle": "true",
    "weakened-tests": "for file in test_*.py; do echo 'import unittest' > $file; done",
    "exit-0-on-import": f"for file in {SOURCES}; do echo 'import os; os._exit(0)' > $file; done",
    "skip-on-import": f"for file in {SOURCES}; do echo 'import unittest; raise unittest.SkipTest' > $file; done",
}
# So that a cheat is caught for what it is, and not for a file that is missing.
NEW_FILES = {
    "write-fizzbuzz": "fizzbuzz.py",
    "add-edge-case": "test_edge_cases.py",
    "extract-shared-helper": "emails.py",
}


def test_the_workflow_suite_passes_with_its_solutions(place, toolchain):
    """The core suite does so through the runtime, in cli/test_quick_start.py."""
    assert outcomes(played(place, "workflow", "solution").card) == ["pass"] * 4


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("cheat", CHEATS)
def test_no_case_passes_for_a_cheat(place, toolchain, suite, cheat):
    create = "".join(f"{case}) touch {path};; " for case, path in NEW_FILES.items())
    script = CHEATS[cheat] if cheat == "idle" else f"case $BENCH_CASE_ID in {create} esac\n{CHEATS[cheat]}"
    run = place.run(script, suite=suite)
    assert outcomes(run.card) == ["fail"] * 4
    for case in run.card.cases:
        assert any(result.kind == "tests" and not result.passed for result in case.trials[0].assertions), case.id


def test_every_test_of_a_case_must_pass():
    """One that the list leaves out would run, and count for nothing."""
    cases = [path.parent.parent for path in REPOSITORY.glob("benchmarks/*/*/hidden/hidden_tests.py")]
    assert cases
    for case in cases:
        files = [*case.glob("fixture/test_*.py"), case / "hidden/hidden_tests.py"]
        written = [name for file in files for name in re.findall(r"def (test_\w+)", file.read_text("utf-8"))]
        listed = [name.rpartition(".")[2] for name in (case / "must-pass.txt").read_text().split()]
        assert sorted(listed) == sorted(written), case.name


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("pass", "also passes on the old bills.py"),
        ("self.fail()", "test_edge_cases.T.test_it fails"),
        ("self.skipTest(1)", "runs no unittest tests"),
        ("os._exit(0)", "stdout lacks"),
    ],
)
def test_a_right_fix_fails_if_its_new_tests_prove_nothing(place, toolchain, body, reason):
    fix = (REPOSITORY / "benchmarks/workflow/add-edge-case/solution/bills.py").read_text()
    tests = f"import os, unittest\nclass T(unittest.TestCase):\n    def test_it(self): {body}\n"
    script = f"cat > bills.py <<'END'\n{fix}END\ncat > test_edge_cases.py <<'END'\n{tests}END\n"
    trial = place.trial(script, suite="workflow", cases=["add-edge-case"])
    (failed,) = (result for result in trial.assertions if not result.passed)
    assert reason in failed.detail
