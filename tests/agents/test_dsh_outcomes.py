"""When a DSH trial has finished, and whose doing it is when it ends badly. The runtime is the real one."""

import json
import threading

import pytest
from support import DONE, FINISH, NOTHING, alive, bash, follow, set_retry_pauses, tool, until

from dsh_bench.agents.scripted.wire import Reply, stream
from dsh_bench.errors import Exit


def delegate(prompt):
    return tool("subagent", description="Help", prompt=prompt)


def first_trials(run):
    return {case.id: case.trials[0] for case in run.card.cases if case.trials}


def retry_policy(place, **policy):
    row = {"id": "llm-deepseek", "config": {"retryPolicy": {"mode": "normal", **policy}}}
    return {"patches": [str(place.write("retries.yml", [row]))]}


def in_order(first, second):
    """Two replies for `follow`. The second is held back until the first has been sent."""
    sent = threading.Event()

    def send(request):
        yield from stream(request, first)
        sent.set()

    def hold(_request):
        assert sent.wait(60)
        return second

    return send, hold


@pytest.mark.slow
def test_a_trial_ends_when_all_of_its_work_has(place, model):
    meta = {"name": "work", "description": "Work"}
    waits_for_helper, late_help = in_order(Reply("Waiting."), FINISH)
    waits_for_workflow, quick_help = in_order(Reply("Waiting."), bash("true"))
    serve = "setsid sh -c 'echo $$ > a.pid; exec sleep 600' & echo $$ > b.pid; exec sleep 600"
    scripts = {
        "late-helper": [late_help],
        "subagent": [delegate("late-helper"), waits_for_helper, Reply("It is back.")],
        "workflow": [
            tool("workflow", script="return await agent('quick-helper')", meta=meta, run_in_background=True),
            waits_for_workflow,
            FINISH,
        ],
        "quick-helper": [quick_help],
        "goal": [tool("create_goal", objective="Finish", max_goal_rounds=2), Reply("Later."), Reply("Soon."), FINISH],
        "server": [bash(serve, run_in_background=True), bash(until("test -s a.pid -a -s b.pid")), FINISH],
    }
    follow(model, scripts)
    for name in ("subagent", "workflow", "goal", "server"):
        place.case(name)

    run = place.run(timeout_s=60)

    trials = first_trials(run)
    assert {name: trial.reason for name, trial in trials.items() if trial.outcome != "pass"} == {}
    assert trials["subagent"].answer == "It is back."
    servers = [file.content for file in run.artifacts("server", 1).files if file.path.endswith(".pid")]
    assert [alive(pid) for pid in servers] == [False, False]


# Not marked slow, so that the quick set has a smoke test of the real runtime.
def test_tasks_arrive_unaltered_and_in_turn(place, model):
    tasks = ["--help", "- a\n- b\n", "{{ x }} {# y", '${HOME} "q" & 中文 \u2028\r\n', "/goal x", " long" * 40_000]
    model.replies = [*[Reply("Go on.")] * (len(tasks) - 1), FINISH, Reply("Half a pair: \ud83d")]
    place.case(task=tasks)

    trial = place.trial()

    assert (trial.outcome, trial.answer[:12]) == ("pass", "Half a pair:")
    said = [block.get("text") for message in model.requests[-1].body["messages"] for block in message["content"]]
    assert [text for text in said if text in tasks] == tasks


@pytest.mark.slow
def test_running_out_of_tokens_or_context_fails_and_is_not_retried(place, model):
    overflow = Reply("This model's maximum context length is 1000 tokens", status=400)
    follow(model, {"tokens": [FINISH, Reply("And then", out_of_tokens=True)], "context": [FINISH, *[overflow] * 9]})
    place.case("tokens", task=["Use up the tokens.", "Never sent."])
    place.case("context", [NOTHING])

    trials = first_trials(place.run())

    assert {name: (trial.outcome, trial.reason, trial.retries) for name, trial in trials.items()} == {
        "tokens": ("fail", "the agent ran out of output tokens", []),
        "context": ("fail", "the agent ran out of context", []),
    }
    assert "Never sent." not in json.dumps([request.body for request in model.requests])


@pytest.mark.slow
def test_an_overflow_that_dsh_recovers_from_passes_and_its_summary_is_paid_for(place, model):
    overflow = Reply("This model's maximum context length is 1000 tokens", status=400)
    replies = iter([*[bash("seq 2000")] * 3, overflow, Reply("A summary."), FINISH])
    model.answer = lambda _request: next(replies, Reply("Done."))
    place.case()

    trial = place.trial()

    answered = model.requests[:3] + model.requests[4:]
    assert trial.outcome == "pass"
    assert trial.usage.input_tokens == sum(len(json.dumps(request.body)) // 4 for request in answered)


@pytest.mark.slow
@pytest.mark.parametrize(("status", "code", "in_child"), [(401, "AUTH", False), (402, "QUOTA", True)])
def test_a_bad_key_or_an_empty_quota_stops_the_run(place, model, status, code, in_child):
    refusal = Reply(f"No: {model.key}", status=status)
    follow(model, {"helper": [refusal], "Do": [delegate("helper")] if in_child else [refusal]})
    place.case("a", [NOTHING])
    place.case("b", [NOTHING])

    run = place.run()

    assert [case.outcome for case in run.card.cases] == ["error", "not-run"]
    trial = run.card.cases[0].trials[0]
    assert (code in trial.reason, "subagent" in trial.reason, trial.retries) == (True, in_child, [])
    assert run.card.exit_code == Exit.NO_VERDICT
    assert model.key not in place.stored_text()


@pytest.mark.slow
def test_passing_faults_are_retried_in_a_fresh_sandbox(place, model, monkeypatch):
    set_retry_pauses(monkeypatch, 0.01, 0.01, 0.01)
    # The shell's parent is the runtime of this very trial.
    faults = iter([Reply("Slow down", status=429), Reply("Oops", status=503), bash("kill -9 $PPID"), FINISH])
    follow(model, {"Do": [bash("echo once >> log.txt"), lambda _request: next(faults)]})
    place.case(assertions=[DONE, {"kind": "command", "run": "test $(wc -l < log.txt) = 1"}])

    run = place.run(flags=retry_policy(place, maxRetries=0))

    trial = run.card.cases[0].trials[0]
    assert (trial.outcome, run.card.exit_code) == ("pass", Exit.OK)
    for retry, cause in zip(trial.retries, ["RATE_LIMIT", "SERVER", "crashed"], strict=True):
        assert cause in retry.reason
