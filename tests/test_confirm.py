"""Confirming, the gate, A/B runs and budgets."""

import json
import os
import runpy
import shutil

import pytest
from support import REPOSITORY, RUBRIC, Refused, bash

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.results.store import read_run


class Agents:
    """Targets `old` and `new`. Each does the work on its nth call if the nth letter of its plan is P."""

    def __init__(self, place):
        self.place, self.state = place, place.base / "state"
        script = f"""cd {self.state}; echo $1 >> calls; n=$(grep -c $1 calls); letter=$(cut -c$n $1); cd "$OLDPWD"
case $letter in P) touch done.txt;; E) exit 9;; esac; echo $1"""
        place.agent(script)
        targets = {name: {"command": f"./agent.sh {name}", "writable": [str(self.state)]} for name in ("old", "new")}
        place.write("bench.yaml", {"targets": targets})
        place.case()
        self.state.mkdir()

    def plan(self, old, new):
        for name, letters in (("old", old), ("new", new)):
            (self.state / name).write_text(letters + letters[-1] * 99)

    def run_both(self, old, new):
        self.plan(old, new)
        for name in ("old", "new"):
            self.place.run(target=name)

    @property
    def calls(self):
        return (self.state / "calls").read_text().split()


@pytest.fixture
def agents(place):
    return Agents(place)


def confirmed(place, *arguments):
    return place.compare(*arguments, "--confirm")


def test_a_real_drop_is_confirmed_in_alternating_order_and_kept(place, agents):
    agents.run_both("P", "F")
    assert "bench compare demo --confirm" in place.bench("compare", "demo").stderr
    case = confirmed(place).cases[0]
    assert (case.change, case.confirmed) == ("regressed", True)
    assert agents.calls[2:] == ["old", "new", "new", "old", "old", "new"]
    assert place.compare().cases[0] == confirmed(place).cases[0] == case
    assert len(agents.calls) == 8
    assert len(place.project.store.paths()) == 2


@pytest.mark.parametrize(
    ("old", "new", "change", "exit_code"),
    [("P", "FP", "flaky", 0), ("PF", "F", "unclear", 3), ("PE", "F", "regressed", 1)],
)
def test_the_other_endings(place, agents, old, new, change, exit_code):
    agents.run_both(old, new)
    comparison = confirmed(place)
    assert (comparison.cases[0].change, comparison.cases[0].confirmed, comparison.exit_code) == (
        change,
        False,
        exit_code,
    )


def test_a_second_confirmation_continues_the_first(place, agents):
    agents.run_both("PPEP", "F")
    assert confirmed(place).cases[0].baseline_reruns.measured == 1
    assert confirmed(place).cases[0].confirmed
    assert agents.calls.count("new") == 4


def test_earlier_runs_show_that_a_pass_was_luck(place, agents):
    agents.plan("F", "F")
    place.run(target="old", repeat=3)
    agents.run_both("FFFPF", "F")
    assert confirmed(place).cases[0].change == "flaky"


def test_an_edited_program_cannot_be_run_again(place):
    place.case()
    for script in ("touch done.txt", "true"):
        place.run(script)
    case = confirmed(place).cases[0]
    assert (case.change, case.confirmed) == ("regressed", False)
    assert "programHash" in case.obstacle


@pytest.mark.parametrize(
    ("today", "change", "trials"), [("old new", "flaky", 2), ("", "unclear", 2), ("old", "regressed", 8)]
)
def test_a_judged_flip_is_first_graded_again(place, agents, judge, today, change, trials):
    def passes(names):
        return lambda request: Reply(json.dumps({"pass": any(f"\n{name}\n" in request.task for name in names.split())}))

    place.case(assertions=[RUBRIC])
    judge.answer = passes("old")
    agents.run_both("P", "P")
    judge.answer = passes(today)
    assert (confirmed(place).cases[0].change, len(agents.calls)) == (change, trials)


def test_the_baseline_runs_from_its_stored_prompt_and_a_budget_ends_unclear(place, model):
    def answer(request):
        return (
            bash("touch done.txt") if "Be thorough" in str(request.body["system"]) and not request.step else Reply("ok")
        )

    model.answer = answer
    place.case()
    place.write("no-todo.yml", "- {id: tool-todo, disabled: true}")
    for persona, patches in (("Be thorough.", []), ("Be lazy.", ["no-todo.yml"])):
        place.write("persona.md", persona)
        place.run(flags={"systemPrompt": "persona.md", "patches": patches})
    plain = place.bench("compare", "demo").stdout
    for part in ("-Be thorough.", "+Be lazy.", "tools: removed todo_write", "- bash touch done.txt", "+ ok"):
        assert part in plain
    short = confirmed(place, "--budget", 1e-9)
    assert (short.cases[0].change, short.exit_code) == ("unclear", 3)
    case = confirmed(place).cases[0]
    assert (case.confirmed, str(case.baseline_reruns), str(case.candidate_reruns)) == (True, "3/3", "0/3")


def test_a_budget_stops_a_run_and_needs_a_price(place, model):
    for name in "ab":
        place.case(name)
    card = place.run(budget_usd=1e-9).card
    assert (card.complete, card.summary.trials, len(model.requests)) == (False, 1, 1)
    with pytest.raises(Refused, match="no price is known"):
        place.run("true", budget_usd=1)


def test_two_targets_are_interleaved_and_compared(place, agents):
    place.case("two")
    agents.plan("P", "F")
    document = place.json("run", "demo", "--target", "old", "--target", "new", exit_code=1)
    assert agents.calls == ["old", "new", "new", "old"]
    assert [card["setup"]["target"] for card in document["runs"]] == ["old", "new"]
    assert document["comparisons"][0]["verdict"] == "regressed"


def test_the_gate_works_in_a_fresh_clone(place, agents):
    agents.plan("P", "FPPPPPPPPF")
    assert place.bench("run", "demo", "--target", "new", "--gate").returncode == 2
    assert not (agents.state / "calls").exists()
    place.run(target="old")
    assert place.bench("baseline", "demo").returncode == 0
    assert str(place.root) not in (place.root / "benchmarks/demo.baseline.json").read_text()
    shutil.rmtree(place.root / ".agent-bench")
    noise = place.json("run", "demo", "--target", "new", "--gate")
    assert (noise["summary"]["failed"], noise["comparison"]["cases"][0]["change"]) == (1, "flaky")
    agents.plan("P", "F")
    assert place.json("run", "demo", "--target", "new", "--gate", exit_code=1)["comparison"]["cases"][0]["confirmed"]


def test_a_baseline_from_a_file_runs_nothing_that_the_project_lacks(place, agents):
    agents.run_both("P", "F")
    old = place.project.store.paths()[1]
    card = json.loads(old.read_text())
    card["setup"]["command"] = "./agent.sh old --stranger"
    place.write("theirs.json", card)
    refused = place.json("compare", "demo", "theirs.json", "--confirm", exit_code=1)["cases"][0]
    assert ("--stranger" in refused["obstacle"], len(agents.calls)) == (True, 2)
    assert place.json("compare", "demo", "theirs.json", "--confirm", "--trust-baseline", exit_code=1)["cases"][0][
        "confirmed"
    ]


def test_the_simulated_suite_meets_its_goals():
    rates = runpy.run_path(str(REPOSITORY / "scripts/simulate.py"))["rates"]
    unchanged, broken = (rates(30, drop, 0, comparisons=2000, seed=3) for drop in (None, 0.1))
    assert unchanged["regressed"] <= 0.05
    assert unchanged["inconclusive"] <= 0.10
    assert broken["confirmed"] >= 0.85
    assert max(unchanged["trials"], broken["trials"]) <= 90


@pytest.mark.skipif(
    "DSH_BENCH_DOWNLOADS" not in os.environ, reason="downloads a DSH release; set DSH_BENCH_DOWNLOADS=1"
)
def test_an_older_release_is_installed_and_compared(place):
    place.case(files={"solution/done.txt": "yes"})
    old = place.run(target="scripted", flags={"dsh": "0.1.5rc1"})
    assert [call.tool for call in old.artifacts("one", 1).trace.calls() if call.status == "succeeded"] == [
        "bash",
        "write",
    ]
    place.run(target="scripted")
    comparison = place.compare()
    changes = {change.field: change for change in comparison.setup_changes}
    assert (changes["dshVersion"].before, changes["dshVersion"].after) == ("0.1.5-rc.1", "0.2.1-rc.2")
    assert ("working_directory" in changes["tools"].after, comparison.verdict) == (True, "stable")


def test_a_bad_second_target_is_refused_before_the_first_spends(place, model):
    place.case()
    place.write("bench.yaml", {"targets": {"good": {}, "bad": {"effort": "enormous"}}})
    assert place.bench("run", "demo", "--target", "good", "--target", "bad").returncode == 2
    assert not model.requests


@pytest.mark.parametrize("runtime", ["bundled", "0.1.5rc1", "1program"])
def test_a_file_cannot_name_a_program_as_its_dsh_version(place, agents, runtime):
    agents.run_both("P", "F")
    program = place.agent(f"touch {place.base}/ran", "1program")
    card = json.loads(place.project.store.paths()[1].read_text())
    theirs = {"target": "scripted", "scripted": True, "agent": "dsh", "command": None, "writable": []}
    card["setup"] |= theirs | {"runtime": runtime, "dshVersion": program}
    place.write("theirs.json", card)
    (case,) = confirmed(place, "theirs.json").cases
    assert ("not a DSH release" in case.obstacle, (place.base / "ran").exists()) == (True, False)


def test_a_dsh_that_was_upgraded_or_is_on_another_machine_is_replayed_from_its_release(place):
    place.case(files={"solution/done.txt": "yes"})
    run = place.run(target="scripted")
    card = json.loads(run.files.scorecard.read_text())
    card["setup"]["runtime"] = "bin/dsh"
    place.write(run.files.scorecard, card)

    def replayed_on(baseline):
        candidate = place.run(target="scripted-idle")
        (case,) = confirmed(place, baseline).cases
        assert (case.obstacle, case.baseline_reruns.passed > 0) == ("", True)
        return read_run(candidate.files.confirmations / card["runId"] / "baseline.json").card.setup.runtime

    assert replayed_on(place.write("theirs.json", card)) == "bundled"  # A program that is not here needs no trust.
    place.write("bin/dsh", '#!/bin/sh\n[ "$1" = --version ] && echo 9.0.0', 0o755)
    assert replayed_on(card["runId"]) == "bundled"


def test_drift_is_graded_again_only_by_another_judge(place, agents, judge, monkeypatch):
    place.case(assertions=[RUBRIC])
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold\n" in request.task}))
    agents.run_both("P", "P")
    judge.answer = lambda request: Reply('{"pass": false}')
    assert "reruns cannot settle" in confirmed(place).cases[0].obstacle
    judge.answer = lambda request: Reply('{"pass": true}')
    assert confirmed(place).cases[0].change == "unclear"
    monkeypatch.setenv("JUDGE_MODEL_NAME", "better")
    assert confirmed(place).cases[0].change == "flaky"


def test_one_lenient_ruling_does_not_clear_the_other_rejected_answers(place, agents, judge):
    place.case(assertions=[RUBRIC])
    place.agent(f"cd {agents.state}; echo >> $1; echo $1 $(wc -l < $1)")
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold " in request.task}))
    place.run(target="old")
    place.run(target="new", repeat=2)
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold " in request.task or "\nnew 1\n" in request.task}))
    assert confirmed(place).cases[0].change == "regressed"


def test_the_gate_needs_a_sound_pin_only_for_the_chosen_cases(place, agents):
    place.case("other", suite="unpinned")
    agents.plan("P", "P")
    old = place.run(target="old")
    place.json("baseline", "demo")
    old.files.scorecard.write_text("{")
    assert place.bench("run", "--gate", "--target", "new", "--case", "one").returncode == 0


def test_a_resumed_run_is_not_its_own_baseline(place, agents):
    agents.plan("P", "EF")
    place.run(target="new")
    with pytest.raises(Refused, match="cannot be the baseline"):
        place.json("run", "--gate", "--resume", "--baseline", "latest")


def test_the_gate_refuses_an_unpriced_baseline_and_shares_one_budget_with_a_resume(place, model):
    place.case()
    place.run("touch done.txt")
    place.json("baseline", "demo")
    with pytest.raises(Refused, match="no price is known"):
        place.json("run", "--gate", "--budget", 1)
    assert not model.requests
    model.replies = [Reply("no quota", status=402)]
    stopped = place.run().card
    passed = place.project.store.find(str(place.root / "benchmarks/demo.baseline.json")).card
    place.write("benchmarks/demo.baseline.json", passed.model_copy(update={"setup": stopped.setup}).model_dump_json())
    model.replies, model.requests[:] = [], []
    place.json("run", "--gate", "--resume", "--budget", 1e-9, exit_code=3)
    assert len(model.requests) == 1
