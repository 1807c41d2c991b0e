"""What failing trials do differently, among steps that vary by chance."""

import json
import random

import pytest

from dsh_bench.compare.behaviour import Feature, TrialFeatures, differences
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.trace import Entry, Session, Trace

HARMLESS = [("read", {"file_path": f"src/{number}.py"}) for number in range(20)]
HARMLESS += [("bash", {"command": line}) for line in ("git status", "git diff", "wc -l a.py", "ls")]
HARMLESS += [("grep", {"pattern": "x"}), ("todo_write", {})]
TESTS = ("bash", {"command": "cd /tmp/dsh-bench-run-1-a/2/workspace && python3 -m pytest -q 2>&1 | tail"})


def traced(*calls):
    entries = [
        Entry(kind="tool", session="s", tool=name, arguments=json.dumps(given), status="succeeded")
        for name, given in calls
    ]
    return Artifacts(trace=Trace(sessions=[Session(id="s")], entries=entries))


def seen(chance, *calls, **trial):
    harmless = [call for call in HARMLESS if chance.random() < 0.5]
    return TrialFeatures.of(Trial(outcome="fail", **trial), traced(*harmless, *calls))


@pytest.mark.parametrize(("passing", "failing"), [(1, 1), (3, 3), (5, 4), (12, 12)])
def test_harmless_steps_are_hardly_ever_shown(passing, failing, simulation):
    chance = random.Random(1)
    shown = sum(
        bool(differences([seen(chance) for _ in range(passing)], [seen(chance) for _ in range(failing)]))
        for _ in range(200)
    )
    assert shown <= 12


def test_not_running_the_tests_stands_out_among_them():
    chance = random.Random(2)
    for _attempt in range(50):
        first = differences([seen(chance, TESTS) for _ in range(5)], [seen(chance) for _ in range(4)])[0]
        assert (first.trait, first.passing, first.of_passing, first.failing, first.of_failing) == (
            "ran-tests",
            5,
            5,
            0,
            4,
        )


@pytest.mark.parametrize(
    ("call", "mark"),
    [
        (("bash", {"command": "cat ./CONTRACT.md"}), ("read", "CONTRACT.md")),
        (("skill", {"name": "review"}), ("skill", "review")),
        (("bash", {"command": "make lint"}), ("ran", "make lint")),
    ],
)
def test_what_only_the_passing_trials_do_is_named(call, mark):
    chance = random.Random(3)
    found = differences([seen(chance, call) for _ in range(8)], [seen(chance) for _ in range(8)])
    assert [(each.trait, each.subject) for each in found] == [mark]


def test_a_limit_is_named_only_if_nearly_every_failing_trial_hits_it():
    chance = random.Random(4)
    late = [seen(chance, agent_failure="the agent timed out after 9 s") for _ in range(2)]
    assert [each.trait for each in differences([], late)] == ["limit"]
    assert differences([], [*late, seen(chance)]) == []


def test_one_trial_that_fails_for_another_reason_does_not_hide_the_test_that_the_rest_fail():
    failing = [
        TrialFeatures(frozenset({Feature("test-fails", name)}), None) for name in ["test_bytes"] * 10 + ["test_flaky"]
    ]
    assert [(each.subject, each.failing, each.of_failing) for each in differences([], failing)] == [
        ("test_bytes", 10, 11)
    ]


@pytest.mark.parametrize(
    ("command", "ran"),
    [
        ("cat > a.py <<'EOF'\nx = 1\nEOF\npython3 -m pytest", True),
        ("cat <<EOF > a.py && pytest\nx = 1\nEOF", True),
        ("cat > a.py <<EOF\nimport pytest\nEOF", False),
        ("which pytest || python3 -m pip install pytest", False),
        ("git commit -m 'Use pytest'", False),
    ],
)
def test_tests_count_as_run_after_a_here_document_and_not_when_they_are_only_named(command, ran):
    assert (Feature("ran-tests") in seen(random.Random(5), ("bash", {"command": command})).features) == ran


def test_the_report_has_it_in_place_of_where_two_traces_part(place):
    place.case()
    for script, repeat, calls in (("touch done.txt", 5, [("glob", {"pattern": "*"}), TESTS]), ("true", 4, [])):
        run = place.run(script, repeat=repeat)
        for trial in run.card.cases[0].trials:
            place.write(run.files.artifacts("one", trial.number), traced(*calls).model_dump_json())
    report = place.bench("compare", "demo").stdout
    assert "ran the tests: 5 of 5, now 0 of 4" in report and "traces part" not in report
