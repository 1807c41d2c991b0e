"""`bench compare --confirm`."""

import json

import pytest
from support import RUBRIC, bash

from dsh_bench.agents.scripted.wire import Reply


def test_a_real_drop_is_confirmed_on_both_sides_and_kept(place, agents):
    agents.run_both("P", "F")
    assert "bench compare demo --confirm" in place.bench("compare", "demo").stderr
    case = place.compare("--confirm").cases[0]
    assert (case.change, case.confirmed) == ("regressed", True)
    assert (str(case.baseline_reruns), str(case.candidate_reruns)) == ("2/2", "0/2")
    assert place.compare().cases[0] == place.compare("--confirm").cases[0] == case
    assert len(agents.calls) == 6
    assert len(place.project.store.paths()) == 2


@pytest.mark.parametrize(
    ("old", "new", "change", "exit_code"),
    [("P", "FP", "flaky", 0), ("PF", "F", "unclear", 3)],
)
def test_the_other_endings(place, agents, old, new, change, exit_code):
    agents.run_both(old, new)
    comparison = place.compare("--confirm")
    assert (comparison.cases[0].change, comparison.cases[0].confirmed, comparison.exit_code) == (
        change,
        False,
        exit_code,
    )


def test_a_second_confirmation_continues_the_first(place, agents):
    agents.run_both("PPEEP", "F")
    assert place.compare("--confirm").cases[0].baseline_reruns.measured == 1
    assert place.compare("--confirm").cases[0].confirmed
    assert place.compare().cases[0].candidate_reruns.measured == agents.calls.count("new") - 1


def test_earlier_runs_show_that_a_pass_was_luck(place, agents):
    agents.plan("F", "F")
    place.run(target="old", repeat=3)
    agents.run_both("FFFPF", "F")
    assert (place.compare().cases[0].change, str(place.compare().cases[0].baseline)) == ("flaky", "1/4")


def test_an_edited_program_is_run_again_as_it_was(place):
    place.case()
    for script in ("touch done.txt", "true"):
        place.run(script)
    case = place.compare("--confirm").cases[0]
    assert (case.change, case.confirmed) == ("regressed", True)
    assert case.baseline_reruns.always and case.candidate_reruns.never


@pytest.mark.parametrize(
    ("today", "change", "trials"), [("old new", "flaky", 2), ("", "unclear", 2), ("old", "regressed", 6)]
)
def test_a_judged_flip_is_first_graded_again(place, agents, judge, today, change, trials):
    def passes(names):
        return lambda request: Reply(json.dumps({"pass": any(f"\n{name}\n" in request.task for name in names.split())}))

    place.case(assertions=[RUBRIC])
    judge.answer = passes("old")
    agents.run_both("P", "P")
    judge.answer = passes(today)
    assert (place.compare("--confirm").cases[0].change, len(agents.calls)) == (change, trials)


def test_the_baseline_runs_from_its_stored_prompt_and_a_budget_ends_inconclusive(place, model):
    def answer(request):
        return (
            bash("touch done.txt") if "Be thorough" in str(request.body["system"]) and not request.step else Reply("ok")
        )

    model.answer = answer
    place.case()
    for persona in ("Be thorough.", "Be lazy."):
        place.write("persona.md", persona)
        run = place.run(flags={"systemPrompt": "persona.md"})
        # With this many trials on record, few reruns are needed.
        (stored,) = run.card.cases
        stored.trials = [stored.trials[0].model_copy(update={"number": number}) for number in range(1, 7)]
        run.files.scorecard.write_text(run.card.model_dump_json())
    plain = place.bench("compare", "demo").stdout
    for part in ("-Be thorough.", "+Be lazy.", "file-exists done.txt"):
        assert part in plain
    short = place.compare("--confirm", "--budget", 1e-9)
    assert (short.cases[0].change, short.exit_code) == ("regressed", 3)
    case = place.compare("--confirm").cases[0]
    assert (case.confirmed, str(case.baseline_reruns), str(case.candidate_reruns)) == (True, "1/1", "0/1")


def test_drift_is_graded_again_only_by_another_judge(place, agents, judge, monkeypatch):
    place.case(assertions=[RUBRIC])
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold\n" in request.task}))
    agents.run_both("P", "P")
    judge.answer = lambda request: Reply('{"pass": false}')
    assert "reruns cannot settle" in place.compare("--confirm").cases[0].obstacle
    judge.answer = lambda request: Reply('{"pass": true}')
    assert place.compare("--confirm").cases[0].change == "unclear"
    monkeypatch.setenv("JUDGE_MODEL_NAME", "better")
    assert place.compare("--confirm").cases[0].change == "flaky"


def test_one_lenient_ruling_does_not_clear_the_other_rejected_answers(place, agents, judge):
    place.case(assertions=[RUBRIC])
    place.agent(f"cd {agents.state}; echo >> $1; echo $1 $(wc -l < $1)")
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold " in request.task}))
    place.run(target="old")
    place.run(target="new", repeat=2)
    judge.answer = lambda request: Reply(json.dumps({"pass": "\nold " in request.task or "\nnew 1\n" in request.task}))
    assert place.compare("--confirm").cases[0].change == "regressed"
