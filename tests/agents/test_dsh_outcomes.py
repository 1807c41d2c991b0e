"""When a DSH trial has finished, and whose doing it is when it ends badly, on the real runtime.

test_dsh_events.py has the other endings, on recordings.
"""

import os
import signal
import threading

from support import (
    DONE,
    FINISH,
    NOTHING,
    alive,
    bash,
    eventually,
    follow,
    in_order,
    sent,
    set_retry_pauses,
    tool,
    until,
)

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.errors import Exit


def test_a_trial_ends_when_its_subagent_has_and_its_daemons_end_with_it(place, model):
    waits_for_helper, late_help = in_order(Reply("Waiting."), FINISH)
    serve = "setsid sh -c 'echo $$ > a.pid; exec sleep 600' & echo $$ > b.pid; exec sleep 600"
    root = [
        bash(serve, run_in_background=True),
        bash(until("test -s a.pid -a -s b.pid")),
        tool("subagent", description="Help", prompt="helper"),
        waits_for_helper,
        Reply("It is back."),
    ]
    follow(model, {"helper": [late_help], "Do": root})
    place.case()

    run = place.run(timeout_s=60)

    trial = run.card.cases[0].trials[0]
    assert (trial.outcome, trial.answer) == ("pass", "It is back.")
    servers = [file.content for file in run.artifacts("one", 1).files if file.path.endswith(".pid")]
    assert [alive(pid) for pid in servers] == [False, False]


def test_a_background_workflow_and_then_a_goal_hold_a_trial_open(place, model):
    waits_for_helper, late_help = in_order(Reply("Waiting."), Reply("Helped."))
    meta = {"name": "work", "description": "Work"}
    root = [
        tool("workflow", script="return await agent('helper')", meta=meta, run_in_background=True),
        waits_for_helper,
        Reply("It is back."),
        tool("create_goal", objective="Finish", max_goal_rounds=1),
        Reply("Later."),
        FINISH,
    ]
    follow(model, {"helper": [late_help], "Do": root})
    place.case(task=["Do it.", "Go on."])
    run = place.run(timeout_s=60)
    said = [entry.text for entry in run.artifacts("one", 1).trace.entries if entry.kind in ("user", "assistant")]
    assert (run.card.summary.passed, said.index("It is back.") < said.index("Go on.")) == (1, True)


def test_tasks_arrive_unaltered_and_in_turn(place, model):
    tasks = ["--help", "- a\n- b\n", "{{ x }} {# y", '${HOME} "q" & 中文 \u2028\r\n', "/goal x", " long" * 40_000]
    model.replies = [*[Reply("Go on.")] * (len(tasks) - 1), FINISH, Reply("Half a pair: \ud83d")]
    place.case(task=tasks)

    trial = place.trial()

    assert (trial.outcome, trial.answer[:12]) == ("pass", "Half a pair:")
    said = [block.get("text") for message in model.requests[-1].body["messages"] for block in message["content"]]
    assert [text for text in said if text in tasks] == tasks


def test_running_out_of_tokens_fails_and_is_not_retried(place, model):
    model.replies = [FINISH, Reply("And then", out_of_tokens=True)]
    place.case(task=["Use up the tokens.", "Never sent."])

    trial = place.trial()

    assert (trial.outcome, trial.reason, trial.retries) == ("fail", "the agent ran out of output tokens", [])
    assert "Never sent." not in sent(model)


def test_a_bad_key_stops_the_run(place, model):
    model.replies = [Reply(f"No: {model.key}", status=401)]
    place.case("a", [NOTHING])
    place.case("b", [NOTHING])

    card = place.run().card

    assert ([case.outcome for case in card.cases], card.exit_code) == (["error", "not-run"], Exit.NO_VERDICT)
    trial = card.cases[0].trials[0]
    assert ("AUTH" in trial.reason, trial.retries) == (True, [])
    assert model.key not in place.stored_text()


def test_a_crash_is_retried_in_a_fresh_sandbox(place, model, monkeypatch):
    set_retry_pauses(monkeypatch, 0.01)
    endings = iter([bash("kill -9 $PPID"), FINISH])  # The shell's parent is the runtime of this very trial.
    follow(model, {"Do": [bash("echo once >> log.txt"), lambda _request: next(endings)]})
    place.case(assertions=[DONE, {"kind": "command", "run": "test $(wc -l < log.txt) = 1"}])

    card = place.run().card

    trial = card.cases[0].trials[0]
    (retry,) = trial.retries
    assert (trial.outcome, card.exit_code, "crashed" in retry.reason) == ("pass", Exit.OK, True)


def test_ctrl_c_ends_a_turn_and_the_command_that_it_runs(place, model):
    place.case()
    pid = place.base / "state/pid"

    def interrupt_once_it_runs():
        eventually(lambda: pid.exists() and pid.read_text())
        os.kill(os.getpid(), signal.SIGINT)

    place.write("bench.yaml", {"targets": {"default": {"writable": [str(pid.parent)]}}})
    model.replies = [bash(f"echo $$ > {pid}; exec sleep 100")]
    threading.Thread(target=interrupt_once_it_runs, daemon=True).start()
    card = place.json("run", "demo", exit_code=130)
    assert (card["cases"][0]["trials"], card["codes"]["stopReason"]["code"]) == ([], "interrupted")
    assert not alive(pid.read_text())
