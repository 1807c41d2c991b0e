"""`bench why`."""

import json
import threading

import pytest
from plugins import COUNTS, plugin
from support import FINISH, Refused, clone, command, commit, go_file

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.mcp.tools import BenchWhy, CallContext
from dsh_bench.runner.events import ignore
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.why import estimate

RULES = [f"Rule {number}." for number in range(8)]


def prompt(changed):
    return (
        "\n\n".join(rule.replace("Rule", "Law") if number in changed else rule for number, rule in enumerate(RULES))
        + "\n"
    )


@pytest.fixture
def calls(place):
    return place.base / "state/calls"


def regress(place, calls, breaks, changed=range(8), target=(), then=(), is_pinned=False, case=()):
    """An agent that fails where the shell condition `breaks` holds, run and then changed."""
    helper = 'rules=$(dirname "$0")/prompt.md; has() { grep -q "$1" "$rules"; }'
    script = f"echo >> {calls}; {helper}; {breaks} || touch done.txt"
    place.agent(script, "agent/run.sh")
    place.write("agent/prompt.md", prompt(()))
    mine = {"command": "agent/run.sh", "readable": ["agent"], "writable": [str(calls.parent)], **dict(target)}
    place.write("bench.yaml", {"targets": {"default": mine}})
    place.case(**dict(case))
    place.run(repeat=5)
    if is_pinned:
        commit(place.root)
        place.json("baseline", "demo")
    place.write("agent/prompt.md", prompt(changed))
    place.write("bench.yaml", {"targets": {"default": mine | dict(then)}})
    place.run()
    calls.write_text("")


def spent(calls):
    return len(calls.read_text().splitlines())


def test_it_names_the_one_hunk_says_its_cost_first_and_keeps_its_evidence(place, calls):
    regress(place, calls, "has 'Law 5'")
    done = place.bench("why", "demo")
    assert (done.returncode, "│ -Rule 5.\n    │ +Law 5.\n" in done.stdout, "Law 4" in done.stdout) == (0, True, False)
    assert done.stderr.startswith("Changes to choose from: 8. Expect about")
    assert "  6. agent/prompt.md, line 11\n" in done.stderr
    assert "Expect about" not in place.bench("why", "demo").stderr  # Nothing is left to run.
    trials, again = spent(calls), place.json("why", "demo")
    assert [cause["part"] for cause in again["causes"]] == ["agent/prompt.md"]
    assert (again["trials"], spent(calls), 0 < trials <= 20) == (0, trials, True)
    assert place.compare().cases[0].candidate.measured == 1  # A mix is no evidence on either side.


def test_it_works_from_the_pin_in_a_fresh_clone(place, calls):
    regress(place, calls, '[ "$MODE" = fast ]', then={"env": {"MODE": "fast"}}, is_pinned=True)
    commit(place.root)
    fresh = clone(place)
    place.json("run", "demo", cwd=fresh, exit_code=1)
    assert [(cause["part"], cause["diff"]) for cause in place.json("why", "demo", cwd=fresh)["causes"]] == [
        ("env.MODE", "env.MODE: none → fast")
    ]


@pytest.mark.parametrize(("joint", "result"), [("&&", "both"), ("||", "either")])
def test_it_says_when_two_changes_act_together_or_each_alone(place, calls, joint, result, simulation):
    regress(place, calls, f"{{ has 'Law 1' {joint} has 'Law 3'; }}", range(4))
    (finding,) = place.json("why", "demo")["findings"]
    assert (finding["result"], [cause["diff"][-6:] for cause in finding["causes"]]) == (result, ["Law 1.", "Law 3."])


def test_one_change_costs_nothing(place, calls):
    regress(place, calls, "has 'Law 2'", [2])
    found = place.json("why", "demo")
    assert (found["findings"][0]["result"], found["causes"][0]["diff"][-6:], spent(calls)) == ("only", "Law 2.", 0)
    with pytest.raises(Refused, match='did you mean "one"'):
        place.json("why", "demo", "onee")


def test_the_only_change_is_not_blamed_for_a_case_that_still_passes(place, calls):
    regress(place, calls, "false", [2])
    done = place.bench("why", "demo", "one")
    assert (done.returncode, "got worse" in done.stdout, "Law 2" in done.stdout) == (3, False, False)


def test_it_says_when_a_mix_cannot_start_and_names_what_is_left(place, calls, simulation):
    regress(place, calls, "[ $(grep -c 'Law [01]' $rules) = 1 ] && exit 9; has 'Law 1'", range(3))
    found = place.json("why", "demo", exit_code=3)
    assert ("9" in found["unstartable"][0], found["causes"]) == (True, [])
    assert sorted(cause["diff"][-6:] for cause in found["findings"][0]["causes"])[:2] == ["Law 0.", "Law 1."]


def test_no_change_is_blamed_when_the_baseline_fails_too(place, calls):
    regress(place, calls, f"test -e {calls}.broken -o $(wc -l < {calls}) = 6")
    calls.with_suffix(".broken").touch()
    found = place.json("why", "demo", exit_code=3)
    assert (found["findings"][0]["result"], found["causes"]) == ("baseline-worse", [])


def test_a_key_never_meets_the_other_sides_url(place, calls, monkeypatch):
    monkeypatch.setenv("OLD_KEY", "old-key-123456")
    monkeypatch.setenv("NEW_KEY", "new-key-123456")
    old, new = ({"env": {"API_URL": name, "API_KEY": f"${{{name.upper()}_KEY}}"}} for name in ("old", "new"))
    regress(place, calls, f'echo "$API_URL $API_KEY" >> {calls}.pairs; [ $API_URL = new ]', range(3), old, new)
    assert [cause["part"] for cause in place.json("why", "demo")["causes"]] == ["env.API_URL"]
    assert set(calls.with_suffix(".pairs").read_text().splitlines()) == {"old old-key-123456", "new new-key-123456"}


def test_a_key_never_meets_a_url_in_the_other_sides_script(place, calls, monkeypatch):
    place.case()
    for side, repeat in (("old", 5), ("new", 1)):
        monkeypatch.setenv(f"{side.upper()}_KEY", f"{side}-key-123456")
        script = f'url=http://{side}.invalid; echo "$url $API_KEY" >> {calls}; [ {side} = new ] || touch done.txt'
        place.agent(script, "agent/run.sh")
        env = {"API_KEY": f"${{{side.upper()}_KEY}}", f"{side.upper()}_TOKEN": "${OLD_KEY}", "MODE": side}
        mine = {"command": "agent/run.sh", "writable": [str(calls.parent)], "env": env}
        place.write("bench.yaml", {"targets": {"default": mine}})
        place.run(repeat=repeat)
    assert place.json("why", "demo")["trials"]
    assert set(calls.read_text().splitlines()) == {
        f"http://{side}.invalid {side}-key-123456" for side in ("old", "new")
    }


def test_it_tells_a_plugin_from_a_prompt_on_the_real_runtime(place, runtime):
    plugin(place, place.base / "plugin")
    place.case(**COUNTS)
    place.runs("run", "demo", "--target", "scripted", "--plugin", place.base / "plugin")
    place.runs("run", "demo", "--target", "scripted", "--system-prompt", place.write("persona.md", "Be terse."))
    done = place.bench("why", "demo", "--json")
    found = json.loads(done.stdout)
    assert [(cause["part"], cause["isPlugin"]) for cause in found["causes"]] == [("word-count", True)]
    assert [(habit["trait"], habit["subject"]) for habit in found["behaviour"]][:1] == [("tool-error", "word_count")]
    assert "Next: bench run demo --target scripted --system-prompt " in done.stderr
    assert "    the plugin word-count\n" in place.bench("why", "demo").stdout
    assert " --plugin " in place.bench("show", found["baseline"]["runId"], "one").stderr


def test_it_mixes_a_model_with_an_effort_that_was_left_to_dsh_and_goes_on_after_its_budget(
    place, model, replayed_repeats
):
    def answer(request):
        works = request.body["model"] != "deepseek-v4-pro" and not request.step
        return FINISH if works else Reply("Done.")

    model.answer = answer
    place.case(solution={"run": ["touch done.txt"]})
    place.run()
    place.run(flags={"model": "deepseek-v4-pro", "effort": "low"})
    done = place.bench("why", "demo", "--budget", "0.000001", "--json")
    stopped = json.loads(done.stdout)
    assert (done.returncode, stopped["trials"], "budget" in stopped["obstacles"][0]) == (3, 1, True)
    assert "effort: high → low" in done.stderr
    assert [cause["part"] for cause in place.json("why", "demo")["causes"]] == ["model"]


def test_the_estimate_is_not_priced_by_the_cheap_failures_alone(place, calls):
    regress(place, calls, "has 'Law 5'")
    for run in place.project.store.runs():
        for trial in run.card.cases[0].trials:
            trial.cost_usd = 0.9 if trial.outcome == "pass" else 0.1
        run.files.scorecard.write_text(run.card.model_dump_json())
    guess = estimate(place.project, compare(place.project, "demo"))
    assert guess.cost_usd / guess.trials == pytest.approx(0.5)


def test_nothing_is_spent_on_a_case_whose_own_solution_fails_today(place, calls):
    gone = go_file(place)
    gone.touch()
    case = {"assertions": [command(f"test -e done.txt -a -e {gone}")], "solution": {"run": ["touch done.txt"]}}
    regress(place, calls, "has 'Law 5'", case=case)
    gone.unlink()
    found = place.json("why", "demo", exit_code=3)
    assert (spent(calls), found["obstacles"][0].startswith("the case's own solution fails")) == (0, True)


def test_ctrl_c_ends_a_search_and_keeps_its_trials(place, calls):
    regress(place, calls, "has 'Law 5'")
    stopped = place.json("why", "demo", interrupt_at="[with changes", exit_code=130)
    assert (stopped["interrupted"], stopped["causes"], stopped["trials"] > 0) == (True, [], True)
    assert list(place.root.glob(".agent-bench/runs/*/demo.confirm/*/mixes/*/*.json"))


def test_an_agent_can_ask_through_mcp(place, calls):
    regress(place, calls, "has 'Law 5'", changed=[4, 5])
    answer = BenchWhy(suite="demo").call(CallContext(place.project, ignore, threading.Event()))
    assert (answer["exitCode"], "+Law 5." in answer["report"], "Law 4" in answer["report"]) == (0, True, False)
