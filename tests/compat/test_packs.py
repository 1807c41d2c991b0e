"""The files of dsh-eval-pack, and `bench pack`."""

import pytest

from dsh_bench.compat import eval_pack_grading as packs
from dsh_bench.errors import BenchError


@pytest.fixture
def pack(place):
    tasks = [{"id": "sum", "expected": {"n": 3}}, "word", {"id": "nothing"}]
    place.write("benchmarks/quiz/pack.json", {"name": "A quiz", "version": "1", "tasks": tasks})
    for name, expected in {"sum": {"n": 3.0}, "word": "hi", "nothing": None}.items():
        place.write(f"benchmarks/quiz/cases/{name}.json", {"id": name, "prompt": name, "expected": expected})
    return "benchmarks/quiz"


@pytest.mark.parametrize(
    ("manifest", "codes"),
    [
        (None, ["E_PACK_NOT_OBJECT"]),
        ([], ["E_PACK_NAME", "E_PACK_VERSION", "E_PACK_TASKS_EMPTY"]),
        (
            {"name": "a", "version": 1, "tasks": ["x", {}, {"id": "x"}]},
            ["E_PACK_VERSION", "E_TASK_ID", "E_TASK_DUPLICATE:x"],
        ),
        ({"name": "a", "version": "1", "tasks": [{"id": "x"}]}, []),
    ],
)
def test_lint(manifest, codes):
    assert packs.lint(manifest) == {"ok": not codes, "errors": codes}


@pytest.mark.parametrize(
    ("samples", "correct", "k", "code"),
    [
        (0, 0, 1, "E_EVAL_SAMPLES"),
        (True, 1, 1, "E_EVAL_SAMPLES"),
        (3, 4, 9, "E_EVAL_CORRECT"),
        (3, 1, 4, "E_EVAL_K"),
        (3, 1, 1.5, "E_EVAL_K"),
    ],
)
def test_bad_sampling(samples, correct, k, code):
    with pytest.raises(BenchError, match=code):
        packs.pass_at_k([{"task_id": "a", "samples": samples, "correct": correct}], k, "run.json")


def test_the_commands(place, pack):
    sampling = [{"task_id": str(correct), "samples": 10, "correct": correct} for correct in (7, 3, 9)]
    results = [{"id": "sum", "actual": {"n": 3}}, {"id": "word", "actual": "hi"}]
    place.write("run.json", {"results": results, "sampling": sampling})
    assert place.json("pack", "lint", pack)["ok"]
    assert not place.json("pack", "grade", "true", "1", exit_code=1)["pass"]
    summary = place.json("pack", "summary", pack, "run.json", exit_code=1)
    assert summary == {"total": 3, "passed": 2, "failed": 1, "pass_rate": 0.666667, "failures": ["nothing"]}
    estimate = place.json("pack", "pass-at-k", "run.json", "--k", 3)
    assert ([task["pass_at_k"] for task in estimate["tasks"]], estimate["mean"]) == ([0.991667, 0.708333, 1], 0.9)


def test_a_missing_actual_is_not_null_and_a_repeated_result_is_an_error():
    assert packs.summary({"a": None}, [{"id": "a"}], "")["failures"] == ["a"]
    with pytest.raises(BenchError, match="repeated"):
        packs.summary({"a": 1}, [{"id": "a", "actual": 1}] * 2, "")


def test_a_pack_is_a_suite_and_repeats_report_pass_at_k(place, pack):
    place.write("bench.yaml", {"targets": {"mine": {"command": "./agent.sh", "writable": ["../state"]}}})
    once = place.base / "state/once"
    place.agent(
        f"""case $(cat) in sum) echo '{{"n": 3}}';; word) echo hi;; *) mkdir {once} && echo null;; esac; true"""
    )
    summary = place.run(suite="quiz", target="mine", repeat=2).card.summary
    assert (summary.passed, summary.flaky) == (2, 1)
    assert (summary.pass_at_k, summary.pass_pow_k) == ({1: 0.833333, 2: 1}, {1: 0.833333, 2: 0.666667})


def test_a_negative_number_is_a_value(place):
    assert place.json("pack", "grade", "-1", "-1.0")["pass"]
