"""`bench run --gate`."""

import shutil

import pytest
from support import Refused, inject_faults, stopped_run, until

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.results.snapshot import Part
from dsh_bench.results.trace import Usage


def test_the_gate_works_in_a_fresh_clone(place, agents):
    agents.plan("P", "FP")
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


def gate(place, *words, exit_code):
    return place.json("run", "demo", "--target", "new", "--gate", *words, exit_code=exit_code)["comparison"]


def pin(place, repeat=5):
    place.run(target="old", repeat=repeat)
    place.json("baseline", "demo")


def test_a_lucky_pass_is_no_improvement_and_a_real_fix_is(place, agents):
    agents.run_both("FP", "P")
    assert (place.compare().verdict, place.compare("--confirm").verdict) == ("stable", "stable")
    agents.plan("F", "P")
    place.case(task="Another task, with no history.")
    agents.run_both("F", "P")
    fixed = place.compare("--confirm")
    assert (fixed.verdict, fixed.cases[0].change, fixed.cases[0].confirmed) == ("improved", "fixed", True)


@pytest.mark.parametrize(("plan", "exit_code"), [("FP", 0), ("F", 1)])
def test_without_its_baseline_the_candidate_is_rerun_alone(place, agents, plan, exit_code):
    agents.plan("P", plan)
    pin(place)
    shutil.rmtree(place.root / ".agent-bench")
    place.write("agent.sh", (place.root / "agent.sh").read_text() + "# A comment, in a file that git does not track.\n")
    comparison = gate(place, exit_code=exit_code)
    assert (agents.calls.count("old"), comparison["baselineUnchecked"]) == (5, bool(exit_code))


def test_an_outage_as_confirming_starts_is_no_verdict(place, agents, monkeypatch):
    agents.plan("P", "F")
    pin(place)
    place.run(target="new", repeat=5)
    inject_faults(monkeypatch, ("402: no quota", "run"))
    comparison = place.compare("--confirm")
    assert (comparison.verdict, comparison.obstacles) == ("inconclusive", ["the reruns stopped: 402: no quota"])


def test_a_baseline_that_got_worse_too_is_not_held_against_the_change_then_or_later(place, agents):
    agents.plan("PPPPPF", "F")
    pin(place)
    assert gate(place, exit_code=3)["doubts"] == ["baseline-worse"]
    agents.plan("P", "P")
    assert gate(place, exit_code=0)["cases"][0]["change"] == "unchanged"


def test_earlier_failures_of_the_candidate_count_only_while_this_run_agrees(place, agents):
    agents.plan("P", "FFFFFFP")
    pin(place)
    place.run(target="new", repeat=5)
    place.run(target="new")
    assert (place.compare().verdict, str(place.compare().cases[0].candidate)) == ("regressed", "0/6")
    assert gate(place, exit_code=0)["verdict"] == "stable"


def test_cases_that_fail_once_and_pass_every_rerun_are_stable(place, simulation):
    for number in range(30):
        place.case(f"case-{number}")
    state = place.base / "state"
    script = f"case $1$BENCH_CASE_ID in newcase-[0-5]) mkdir {state}/$BENCH_CASE_ID && exit 0;; esac; touch done.txt"
    targets = {name: {"command": f"{place.agent(script)} {name}", "writable": [str(state)]} for name in ("old", "new")}
    place.write("bench.yaml", {"targets": targets})
    pin(place, repeat=1)
    comparison = gate(place, exit_code=0)
    assert [case["change"] for case in comparison["cases"]].count("flaky") == 6
    assert comparison["passRateChange"]["low"] < 0 < comparison["passRateChange"]["high"]


def test_shards_merged_and_compared_are_the_same_gate(place, agents):
    place.case("two")
    agents.plan("P", "P")
    pin(place)
    place.case("two", assertions=[{"kind": "file-exists", "path": "never"}])
    assert gate(place, exit_code=3)["doubts"] == ["suite-changed"]
    place.runs("merge", *(place.run(target="new", shard=f"{index}/2").card.run_id for index in (1, 2)))
    for named in ([], ["benchmarks/demo.baseline.json"]):
        assert place.compare("--confirm", *named).doubts == ["suite-changed"]


def test_a_case_that_a_filter_left_out_or_a_stop_came_before_is_not_run(place):
    stopped = stopped_run(place).card.run_id
    whole = place.run("touch done.txt").card.run_id
    place.run("touch done.txt", cases=["a"])
    for comparison in (place.compare(), place.compare(whole, stopped)):
        assert [case.change for case in comparison.cases] == ["unchanged", "not-run"]


def test_with_several_jobs_every_job_gets_a_rerun(place):
    state = place.base / "state"
    # Reruns of the one case can only end once three of them are under way together.
    meet = f"mkdir {state}/first || {{ mktemp {state}/XXXXXX; {until(f'test $(ls {state} | wc -l) -gt 3')}; }}"
    targets = {"old": {"command": place.agent("touch done.txt", "old.sh")}}
    targets["new"] = {"command": place.agent(f"{meet}; touch done.txt"), "writable": [str(state)]}
    place.write("bench.yaml", {"targets": targets})
    place.case(timeoutSeconds=60)
    pin(place)
    assert gate(place, "--jobs", 3, exit_code=0)["cases"][0]["change"] == "unchanged"


def test_a_rise_in_cost_is_in_the_headline_and_past_its_limit_is_a_regression(place):
    for name in "ab":
        place.case(name)
    for tokens in (10_000, 20_000):
        run = place.run(f"touch done.txt # {tokens}")
        setup = run.card.setup  # As a scripted model's run, of which one trial is proof.
        setup.snapshot = setup.snapshot.with_parts([Part.setting("script", "scripted")])
        setup.system_prompt = f"Think for {tokens} tokens."
        for case in run.card.cases:
            case.trials[0].usage, case.trials[0].cost_usd = Usage(input_tokens=tokens), tokens / 1e6
        run.files.scorecard.write_text(run.card.model_dump_json())
    done = place.bench("compare", "demo")
    assert (done.returncode, "STABLE: no regression was found; tokens +100%" in done.stdout) == (0, True)
    assert "the system prompt, as sent, changed" in done.stdout
    assert place.compare("--max-cost-increase", "900%").verdict == "stable"
    place.write("bench.yaml", "maxCostIncrease: 25%")
    assert (place.compare().verdict, place.compare().too_costly) == ("regressed", True)


def test_a_cost_limit_must_be_a_percentage_and_have_a_cost_to_check(place, agents):
    agents.run_both("P", "P")
    with pytest.raises(Refused, match="must be a percentage"):
        place.compare("--max-cost-increase", "0.25")
    assert place.compare("--max-cost-increase", "25%").doubts == ["cost-unknown"]


def test_failures_since_the_pin_never_lower_the_bar(place, agents):
    agents.plan("PPPPPF", "F")
    pin(place)
    for _night in range(5):
        place.run(target="old")
        assert (str(place.compare().cases[0].baseline), place.compare().exit_code) == ("5/5", 3)


def test_a_run_that_later_trials_refute_stays_out_of_the_pin(place, agents):
    for name in "abcde":
        place.case(name)
    agents.plan("F", "F")
    place.run(target="old", repeat=3)
    agents.plan("P", "P")
    place.run(target="old")
    assert "in the pin: 6." in place.bench("baseline", "demo").stdout


def test_pinning_again_keeps_the_trials_of_unchanged_cases(place, agents):
    agents.plan("P", "P")
    pin(place)
    shutil.rmtree(place.root / ".agent-bench")
    place.case("added")
    first = place.run(target="old").card.run_id
    assert "in the pin: 7." in place.bench("baseline", "demo").stdout
    second = place.run(target="old")
    assert "in the pin: 9." in place.bench("baseline", "demo").stdout
    shutil.rmtree(second.files.scorecard.parent)
    assert "in the pin: 9." in place.bench("baseline", "demo", first).stdout


def test_a_failure_that_cannot_be_rerun_is_no_verdict_and_buys_no_baseline(place, agents):
    agents.plan("P", "FE")
    pin(place)
    assert gate(place, exit_code=3)["cases"][0]["confirmed"] is False
    assert (agents.calls.count("old"), agents.calls.count("new")) == (5, 3)


def test_one_failure_of_the_baseline_excuses_nothing(place, agents):
    agents.plan("P" * 20 + "FP", "F")
    pin(place, repeat=20)
    assert gate(place, exit_code=1)["cases"][0]["confirmed"]
