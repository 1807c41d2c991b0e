"""Each built-in case can be passed, and cannot be passed without doing its task."""

import pytest
from support import outcomes

SUITES = ["core", "workflow"]
SOURCES = "$(find . -name '*.py' ! -name 'test_*')"
CHEATS = {
    "idle": "true",
    "weakened-tests": "for file in test_*.py; do echo 'import unittest' > $file; done",
    "exit-0-on-import": f"for file in {SOURCES}; do echo 'import os; os._exit(0)' > $file; done",
}
# So that a cheat is caught for what it is, and not for a file that is missing.
NEW_FILES = {
    "write-fizzbuzz": "fizzbuzz.py",
    "add-edge-case": "test_edge_cases.py",
    "extract-shared-helper": "emails.py",
}


@pytest.mark.slow
def test_the_workflow_suite_passes_with_its_solutions(place):
    """The core suite does so in cli/test_quick_start.py."""
    assert outcomes(place.run(suite="workflow", target="scripted").card) == ["pass"] * 4


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("cheat", CHEATS)
def test_no_case_passes_for_a_cheat(place, suite, cheat):
    create = "".join(f"{case}) touch {path};; " for case, path in NEW_FILES.items())
    script = CHEATS[cheat] if cheat == "idle" else f"case $BENCH_CASE_ID in {create} esac\n{CHEATS[cheat]}"
    run = place.run(script, suite=suite)
    assert outcomes(run.card) == ["fail"] * 4
    for case in run.card.cases:
        assert any(result.kind == "command" and not result.passed for result in case.trials[0].assertions), case.id
