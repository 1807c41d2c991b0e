"""`--cluster`, on one real scheduler and two workers that all these tests share."""

import json
import logging
import os
import pickle
import re
import signal
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from clusters import WORKERS_KEY, judge_variables, run
from plugins import COUNTS, everyday_home
from repositories import fixed_case, mend
from support import BENCH, DONE, Refused, alive, commit, eventually, outcomes, tool, until
from tui_pilot import drive, screen_text
from tui_pilot import until as until_shown

import dsh_bench
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.runner.events import AgentActivity
from dsh_bench.runner.request import RunRequest
from dsh_bench.workflows.run import run as run_workflow

WAITS_FOR_GO = f"echo $$ > pid; mv pid begun; {until('test -e go')}; touch done.txt"


@pytest.fixture(scope="module")
def shared_cluster(new_cluster):
    with new_cluster() as cluster:
        cluster.add("ann", "bob")
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """The shared cluster. Workers that a test adds are removed, and variables that it sets are unset."""
    yield shared_cluster
    shared_cluster.remove(*shared_cluster.workers.keys() - {"ann", "bob"})
    shared_cluster.set_variables({})


def let_go(begun):
    for file in begun:
        (file.parent / "go").touch()


def test_workers_get_each_file_once_hide_it_from_the_agent_and_keep_nothing(place, cluster, caplog):
    files = {"fixture/given.txt": "given", "hidden/answer.txt": "the-answer-42"}
    for name in "ab":
        place.case(name, [DONE, {"kind": "command", "run": "grep -q 42 answer.txt"}], files=files)
    look = f"grep -rl the-answer-4[2] {cluster.folder} /tmp {place.base} 2>/dev/null"
    script = f'{look} || cp given.txt done.txt; echo "$WORKER $(cat {place.root}/agent/note.md)"; sleep 0.2'
    place.write("agent/note.md", "noted")
    mine = {"command": place.agent(script, "agent/run.sh"), "readable": ["agent"]}
    place.write("bench.yaml", {"passEnv": ["WORKER"], "targets": {"default": mine}})
    with caplog.at_level(logging.INFO, "dsh_bench.cluster"):
        card = run(place, cluster, "--repeat", 3)
    trials = [trial for case in card.cases for trial in case.trials]
    assert {(trial.outcome, trial.answer) for trial in trials} == {("pass", "ann noted"), ("pass", "bob noted")}
    assert (len(trials), card.setup.jobs, card.setup.confinement) == (6, 2, "landlock")
    sent = Counter()
    for count, worker in re.findall(r"sending (\d+) files to (\S+)", caplog.text):
        sent[worker] += int(count)
    assert list(sent.values()) == [7, 7]  # The snapshot and its two files; two trees, each with its file.
    assert cluster.files() == []


def test_the_runtime_gets_the_clients_home_and_the_workers_key_and_the_scheduler_keeps_nothing(
    place, cluster, model, monkeypatch
):
    home = everyday_home(place, "sdk", "sdk-app")
    place.write(home / ".env", "SEARCH_API_KEY=clients-search-key\n")
    place.write("bench.yaml", {"targets": {"default": {"home": str(home), "profile": "sdk"}}})
    for name in "ab":
        place.case(name, **COUNTS)
    model.replies = [tool("word_count", text="a b"), Reply(f"A private answer: {WORKERS_KEY}.")]
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    cluster.set_variables({"DEEPSEEK_BASE_URL": model.url, "DEEPSEEK_API_KEY": WORKERS_KEY, "SEARCH_API_KEY": "other"})
    earlier_logs, earlier_queues, events = cluster.logs(), cluster.queues(), []

    request = RunRequest(suites=["demo"], jobs=1, budget_usd=1e-9)
    card = run_workflow(replace(place.project, cluster=cluster.address), request, events.append).runs[0].card

    assert outcomes(card) == ["pass", "not-run"]  # The budget was spent.
    assert card.cases[0].trials[0].answer == "A private answer: [REDACTED]."
    assert {request.key for request in model.requests} == {WORKERS_KEY}
    assert "Always be brief." in json.dumps(model.requests[0].body)
    assert any(event.cost_usd for event in events if isinstance(event, AgentActivity))
    with cluster.client() as client:
        assert b"private answer" not in pickle.dumps(client.get_events())
    assert cluster.queues() == earlier_queues
    logs = cluster.logs()
    assert [text for text in ("private answer", WORKERS_KEY) if text in logs] == []
    assert logs.count("Traceback") == earlier_logs.count("Traceback")


def test_a_kept_sandbox_and_what_prepare_installs_stay_on_the_workers(place, cluster):
    place.case(prepare="echo on-a-cluster > installed.txt")
    words = ["run", "demo", "--agent-cmd", "cp installed.txt done.txt", "--keep", *cluster.flag]
    assert ["Preparing the dependencies" in place.bench(*words).stderr for _command in range(2)] == [True, False]
    host, path = place.project.store.find("latest").card.cases[0].trials[0].sandbox_dir.split(":")
    assert (host, Path(path).is_relative_to(cluster.folder)) == (socket.gethostname(), True)
    assert [file.read_text() for file in Path(path).rglob("done.txt")] == ["on-a-cluster\n"]


def test_a_case_from_history_is_checked_gated_and_explained_without_a_clone(place, cluster):
    fixed_case(place, {".gitignore": "agent\n"})
    place.write("agent/rules.md", "Mend it.\n\nBe kind.\n")
    agent = place.agent(f"grep -q Mend $(dirname $0)/rules.md && {mend()}; git log --oneline | wc -l", "agent/run.sh")
    place.write("bench.yaml", {"targets": {"default": {"command": agent, "readable": ["agent"]}}})
    assert [case["status"] for case in place.json("check", "demo", *cluster.flag)["cases"]] == ["proven"]
    assert [trial.answer for trial in run(place, cluster, "--repeat", 5).cases[0].trials] == ["1"] * 5
    commit(place.root)
    place.json("baseline", "demo")
    place.write("agent/rules.md", "Leave it.\n\nBe brief.\n")
    comparison = place.json("run", "demo", "--gate", *cluster.flag, exit_code=1)["comparison"]
    assert comparison["cases"][0]["baselineReruns"]["passed"] > 0
    assert [cause["diff"][-9:] for cause in place.json("why", "demo", *cluster.flag)["causes"]] == ["Leave it."]


def test_the_python_api_runs_and_confirms_with_the_workers_variables(place, cluster, monkeypatch):
    place.case()
    monkeypatch.setenv("MY_TOKEN", "clients-token-0123456789")
    cluster.set_variables({"MY_TOKEN": WORKERS_KEY})
    targets = {
        "old": {"command": place.agent("case $T in workers-*) touch done.txt;; esac"), "env": {"T": "${MY_TOKEN}"}},
        "new": {"command": place.agent('test "$WORKER" || touch done.txt', "new.sh")},
    }
    place.write("bench.yaml", {"passEnv": ["WORKER"], "targets": targets})
    old, new = (dsh_bench.run_suite("demo", target=name, cluster=cluster.address) for name in targets)
    comparison = dsh_bench.compare_runs("demo", old.run_id, new.run_id, confirm=True, cluster=cluster.address)
    assert (outcomes(old), old.setup.jobs, comparison.verdict) == (["pass"], 2, "regressed")


def test_a_workers_judge_tells_drift_from_a_worse_answer(place, cluster, judge):
    place.case(assertions=[{"kind": "factuality", "value": "Paris"}])
    cluster.set_variables(judge_variables(judge))
    for category in "CD":
        judge.answer = lambda _request, category=category: Reply(json.dumps({"category": category}))
        run(place, cluster, "--agent-cmd", "echo Paris")
    (case,) = place.json("compare", "demo", "--confirm", *cluster.flag, exit_code=3)["cases"]
    assert case["detail"].startswith("judge drift")
    assert {request.key for request in judge.requests} == {WORKERS_KEY}


def test_the_tui_follows_a_workers_trial_while_it_runs(place, cluster, tui):
    place.case()
    place.write("bench.yaml", {"targets": {"default": {"command": place.agent(WAITS_FOR_GO)}}})

    async def steps(pilot, app):
        await until_shown(pilot, lambda: "RUNNING" in screen_text(app))
        let_go(eventually(cluster.begun))
        await until_shown(pilot, lambda: not app.busy)
        assert "PASS" in screen_text(app)

    on_cluster = SimpleNamespace(project=replace(place.project, cluster=cluster.address))
    drive(on_cluster, steps, RunRequest(suites=["demo"]))


def test_only_the_unfit_worker_is_named_and_in_the_clients_language(place, cluster):
    place.case()
    target = {"command": place.agent("touch done.txt"), "env": {"T": "${MY_TOKEN}"}}
    place.write("bench.yaml", {"targets": {"default": target}})
    cluster.set_variables({}, ann={"MY_TOKEN": WORKERS_KEY})
    done = place.bench("run", "demo", "--lang", "zh", *cluster.flag)
    assert done.returncode == 2
    assert len(re.findall(r"工作节点 tcp://127\S+ .*MY_TOKEN: 此变量未设置", done.stderr)) == 1


def test_workers_with_no_key_or_another_endpoint_are_named_though_the_home_is_shut_to_them(place, cluster, model):
    place.case()
    home = place.write("home/AGENTS.md", "Be brief.\n").parent
    cluster.set_variables({}, ann={"DEEPSEEK_BASE_URL": model.url}, bob={"DEEPSEEK_API_KEY": WORKERS_KEY})
    with pytest.raises(Refused) as refusal:
        run(place, cluster, "--home", home)
    causes = [problem.cause for problem in refusal.value.problems]
    assert (causes, model.requests) == (["there is no key or login for deepseek-official at this URL now"] * 2, [])


def test_a_case_that_holds_a_key_is_refused_or_is_an_error_once_others_have_begun(place, cluster, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "clients-token-0123456789")
    place.case("a")
    place.case("b", files={"fixture/key.txt": "clients-token-0123456789"})
    flags = ["--agent-cmd", "touch done.txt", "--jobs", 1]
    with pytest.raises(Refused, match=r"key\.txt: it holds a secret"):
        run(place, cluster, *flags, "--case", "b")
    assert outcomes(run(place, cluster, *flags)) == ["pass", "error"]


def test_a_worker_that_cannot_store_a_file_is_named_and_does_not_log_it(place, cluster):
    place.case()
    place.write("agent/large.txt", "the-answer-42\n" * 100_000)
    place.write("bench.yaml", {"targets": {"default": {"command": "true", "readable": ["agent"]}}})
    cluster.add("full")
    psutil.Process(cluster.workers["full"].pid).rlimit(psutil.RLIMIT_FSIZE, (10**6, 10**6))
    with pytest.raises(Refused, match=r"the worker tcp.*too large"):
        run(place, cluster)
    assert "the-answer-42" not in cluster.logs()


def test_ctrl_c_stops_the_workers_and_a_resume_goes_on(place, cluster):
    place.case("a")
    place.case("b")
    agent = place.agent(f"if [ $BENCH_CASE_ID = a ]; then touch done.txt; else {WAITS_FOR_GO}; fi")
    stopped = place.bench("run", "demo", "--agent-cmd", agent, *cluster.flag, interrupt_at="PASS")
    assert (stopped.returncode, f"--resume --cluster {cluster.address}" in stopped.stderr) == (130, True)
    assert (outcomes(place.project.store.find("latest").card), cluster.files()) == (["pass", "not-run"], [])
    with ThreadPoolExecutor() as background:
        background.submit(lambda: let_go(eventually(cluster.begun)))
        card = run(place, cluster, "--resume")
    assert (card.complete, [len(case.trials) for case in card.cases]) == (True, [1, 1])


def test_ctrl_c_ends_an_agent_that_is_at_work_on_a_worker(place, cluster):
    def interrupt_once_it_runs():
        pid = eventually(lambda: cluster.begun() and cluster.begun()[0].read_text())
        os.kill(os.getpid(), signal.SIGINT)
        return pid

    place.case()
    with ThreadPoolExecutor() as background:
        pid = background.submit(interrupt_once_it_runs)
        card = place.json("run", "demo", "--agent-cmd", place.agent(WAITS_FOR_GO), *cluster.flag, exit_code=130)
    assert (card["cases"][0]["trials"], alive(pid.result()), cluster.files()) == ([], False, [])


def test_the_client_talks_only_to_the_scheduler_and_workers_clean_up_when_it_is_killed(place, cluster):
    place.case()
    with subprocess.Popen([*BENCH, "run", "demo", "--agent-cmd", place.agent(WAITS_FOR_GO), *cluster.flag]) as client:
        pid = eventually(cluster.begun)[0].read_text()
        connections = psutil.Process(client.pid).net_connections()
        client.kill()
    assert {f"tcp://{each.raddr.ip}:{each.raddr.port}" for each in connections} == {cluster.address}
    assert eventually(lambda: not alive(pid) and not cluster.files())


def test_a_lost_workers_trial_is_run_again_and_counted_once_and_leaves_nothing(place, cluster):
    for name in "abcd":
        place.case(name)
    cluster.add("killed", "terminated")

    def lose_two_workers():
        eventually(lambda: len(cluster.begun()) == 4)
        pids = [file.read_text() for file in cluster.begun()]
        cluster.workers["killed"].kill()
        cluster.workers["terminated"].terminate()
        eventually(lambda: len(cluster.files()) == 2 and sum(map(alive, pids)) == 2)
        while not finished.is_set():
            with suppress(FileNotFoundError):  # The trial has just ended.
                let_go(cluster.begun())
            finished.wait(0.05)

    finished = threading.Event()
    with ThreadPoolExecutor() as background:
        losing = background.submit(lose_two_workers)
        try:
            card = run(place, cluster, "--agent-cmd", place.agent(WAITS_FOR_GO), "--timeout", 90)
        finally:
            finished.set()
    losing.result()
    assert [[trial.outcome for trial in case.trials] for case in card.cases] == [["pass"]] * 4
    assert [retry.reason.code for case in card.cases for retry in case.trials[0].retries] == ["worker-lost"] * 2
    assert cluster.files() == []
