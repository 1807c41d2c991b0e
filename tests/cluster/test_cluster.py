"""`--cluster`, on a real scheduler with workers that share no folder with the client."""

import json
import os
import pickle
import re
import shutil
import subprocess
import threading
from collections import Counter

import distributed
import psutil
import pytest
from plugins import COUNTS, everyday_home, plugin
from repositories import fixed_case, mend
from support import (
    BENCH,
    DONE,
    FINISH,
    REPOSITORY,
    REVIEW,
    RUBRIC,
    Refused,
    alive,
    commit,
    eventually,
    outcomes,
    verdict,
)

import dsh_bench
from dsh_bench.agents.scripted.wire import Reply

pytestmark = pytest.mark.slow
WORKERS_KEY = "workers-key-0123456789"


def run(place, cluster, *flags):
    return place.runs("run", "demo", *flags, *cluster.flag)[0]


def test_workers_get_each_file_once_hide_it_from_the_agent_and_keep_nothing(place, cluster):
    files = {"fixture/given.txt": "given", "hidden/answer.txt": "the-answer-42"}
    for name in "abcd":
        place.case(name, [DONE, {"kind": "command", "run": "grep -q 42 answer.txt"}], files=files)
    look = f"grep -rl the-answer-4[2] {cluster.folder} /tmp {place.base} 2>/dev/null"
    script = f'{look} || cp given.txt done.txt; echo "$WORKER $(cat {place.root}/agent/note.md)"; sleep 0.3'
    place.write("agent/note.md", "noted")
    mine = {"command": place.agent(script, "agent/run.sh"), "readable": ["agent"]}
    place.write("bench.yaml", {"passEnv": ["WORKER"], "targets": {"default": mine}})
    cluster.add({}, {})
    done = place.process("run", "demo", "--repeat", 2, "--json", "--verbose", *cluster.flag)
    card = json.loads(done.stdout)
    trials = [trial for case in card["cases"] for trial in case["trials"]]
    assert {(each["outcome"], each["answer"]) for each in trials} == {("pass", f"worker-{n} noted") for n in (0, 1)}
    assert (len(trials), card["setup"]["jobs"], card["setup"]["confinement"]) == (8, 2, "landlock")
    sent = Counter()
    for count, worker in re.findall(r"sending (\d+) files to (\S+)", done.stderr):
        sent[worker] += int(count)
    assert list(sent.values()) == [7, 7]  # The snapshot and its two files; two trees, each with its file.
    assert cluster.files() == []


def test_the_key_is_the_workers_and_one_without_it_is_named_before_anything_is_spent(
    place, cluster, model, monkeypatch
):
    place.case()
    model.replies = [FINISH, Reply(f"My key is {WORKERS_KEY}.")]
    cluster.add({"DEEPSEEK_API_KEY": WORKERS_KEY})
    assert run(place, cluster).card.cases[0].trials[0].answer == "My key is [REDACTED]."
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    assert outcomes(run(place, cluster).card) == ["pass"]
    assert {request.key for request in model.requests} == {WORKERS_KEY}

    model.requests.clear()
    cluster.add({})
    with pytest.raises(Refused, match=r"the worker tcp://127\S+ .*there is no key or login") as refusal:
        run(place, cluster)
    assert (len(refusal.value.problems), model.requests) == (1, [])


def test_a_worker_with_other_code_is_named(place, cluster):
    place.case()
    other = shutil.copytree(REPOSITORY / "src/dsh_bench", cluster.folder / "other/dsh_bench")
    (other / "limits.py").write_text((other / "limits.py").read_text() + "# Edited.\n")
    cluster.add({"PYTHONPATH": str(other.parent)})
    with pytest.raises(Refused, match=r"the worker tcp://\S+: it has dsh-bench .*, and the client has dsh-bench"):
        run(place, cluster, "--agent-cmd", "true")


def test_no_secret_travels(place, cluster, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "clients-token-0123456789")
    cluster.add({"MY_TOKEN": WORKERS_KEY})

    def attempt(files=None, **target):
        place.case(files=files)
        place.write("bench.yaml", {"targets": {"default": {"command": "./agent.sh", **target}}})
        return run(place, cluster)

    place.agent(f'test "$T" = {WORKERS_KEY[:7]}"${{T#???????}}" && touch done.txt')
    assert outcomes(attempt(env={"T": "${MY_TOKEN}"}).card) == ["pass"]
    place.write("agent/settings.json", {"token": "clients-token-0123456789"})
    place.write("venv/pyvenv.cfg", "")
    for keys, cause in [
        ({"env": {"API_KEY": "typed-in-0123"}}, r"env\.API_KEY: it holds a secret"),
        ({"readable": ["agent"]}, r"agent/settings\.json: it holds a secret"),
        ({"readable": ["venv"]}, r"the worker .*\./venv: it is used where it lies"),
        ({"env": {"T": "${OTHER_TOKEN}"}}, "the worker .*OTHER_TOKEN: this variable is not set"),
        ({"files": {"fixture/a.txt": "clients-token-0123456789"}}, r"a\.txt: it holds a secret"),
    ]:
        with pytest.raises(Refused, match=cause):
            attempt(**keys)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_lost_workers_trial_is_run_again_and_counted_once(place, cluster, model, ending):
    for name in "abcd":
        place.case(name)
    lost = threading.Event()

    def answer(request):
        if request.key.endswith("0") and request.step:
            getattr(cluster.workers[0], ending)()
            cluster.workers[0].wait()
            lost.set()
        return Reply("Done.") if request.step else FINISH

    model.answer = answer
    cluster.add(*({"DEEPSEEK_API_KEY": f"{WORKERS_KEY}{number}"} for number in (0, 1)))
    card = run(place, cluster).card
    assert (lost.is_set(), [[trial.outcome for trial in case.trials] for case in card.cases]) == (True, [["pass"]] * 4)
    (retry,) = (retry for case in card.cases for retry in case.trials[0].retries)
    assert re.fullmatch(r"the worker \S+ was lost", retry.reason) and retry.cost_usd > 0


def test_the_budget_and_ctrl_c_stop_it_and_a_resume_goes_on(place, cluster, model):
    for name in "abcd":
        place.case(name)
    free = threading.Event()
    model.answer = lambda request: (
        Reply("Done.") if request.step else ("Do c" not in request.task or free.wait(60)) and FINISH
    )
    cluster.add({"DEEPSEEK_API_KEY": WORKERS_KEY}, threads=2)
    assert outcomes(run(place, cluster, "--budget", "0.000001", "--jobs", 1).card) == ["pass", *["not-run"] * 3]
    stopped = place.bench("run", "demo", "--resume", *cluster.flag, interrupt_at="PASS")
    assert (stopped.returncode, f"--resume --cluster {cluster.address}" in stopped.stderr) == (130, True)
    assert (place.project.store.find("latest").card.case("c").trials, cluster.files()) == ([], [])
    free.set()
    card = run(place, cluster, "--resume").card
    assert (card.complete, [len(case.trials) for case in card.cases]) == (True, [1] * 4)


def test_workers_stop_and_clean_up_when_the_client_is_killed(place, cluster):
    place.case()
    cluster.add()
    with subprocess.Popen(
        [*BENCH, "run", "demo", "--agent-cmd", "sh -c 'touch begun; sleep 300'", *cluster.flag]
    ) as client:
        eventually(lambda: cluster.files("*/*/workspace/begun"))
        client.kill()
    assert eventually(lambda: not cluster.files())


@pytest.mark.parametrize(("victim", "reason"), [("scheduler", "connection to the cluster"), ("worker", "no worker is")])
def test_losing_the_cluster_ends_the_run_with_its_trials_saved(place, cluster, victim, reason):
    for name in "abc":
        place.case(name)
    place.write("bench.yaml", {"outageWaitSeconds": 1})
    cluster.add()
    agent = place.agent("test $BENCH_CASE_ID = a || { touch begun; sleep 20; }; touch done.txt")
    process = cluster.scheduler if victim == "scheduler" else cluster.workers[0]
    threading.Thread(target=lambda: eventually(lambda: cluster.files("*/*/workspace/begun")) and process.kill()).start()
    card = run(place, cluster, "--agent-cmd", agent).card
    assert (outcomes(card), reason in card.stop_reason) == (["pass", "error", "not-run"], True)


def test_a_case_from_history_is_checked_gated_and_explained_without_a_clone(place, cluster):
    fixed_case(place, {".gitignore": "agent\n"})
    place.write("agent/rules.md", "Mend it.\n\nBe kind.\n")
    agent = place.agent(f"grep -q Mend $(dirname $0)/rules.md && {mend()}; git log --oneline | wc -l", "agent/run.sh")
    place.write("bench.yaml", {"targets": {"default": {"command": agent, "readable": ["agent"]}}})
    cluster.add(threads=2)
    assert [case["status"] for case in place.json("check", "demo", *cluster.flag)["cases"]] == ["proven"]
    assert outcomes(run(place, cluster, "--target", "scripted").card) == ["pass"]
    assert [trial.answer for trial in run(place, cluster, "--repeat", 5).card.cases[0].trials] == ["1"] * 5
    commit(place.root)
    place.json("baseline", "demo")
    place.write("agent/rules.md", "Leave it.\n\nBe brief.\n")
    comparison = place.json("run", "demo", "--gate", *cluster.flag, exit_code=1)["comparison"]
    assert comparison["cases"][0]["baselineReruns"]["passed"] > 0
    assert [cause["diff"][-9:] for cause in place.json("why", "demo", *cluster.flag)["causes"]] == ["Leave it."]


def test_a_home_and_a_plugin_reach_the_worker_without_their_keys(place, cluster):
    everyday_home(place)
    place.write(place.home / ".dsh/.env", "SEARCH_API_KEY=clients-search-key\n")
    plugin(place, place.home / "counter")
    place.case(**COUNTS)
    flags = ["--target", "scripted", "--home", place.home / ".dsh", "--profile", "web"]
    here = place.runs("run", "demo", *flags)[0].card
    cluster.add({"SEARCH_API_KEY": WORKERS_KEY})
    there = run(place, cluster, *flags).card
    assert (outcomes(there), there.setup.loaded.plugins) == (["pass"], here.setup.loaded.plugins)
    assert (there.setup.tools, there.setup.system_prompt) == (here.setup.tools, here.setup.system_prompt)
    assert outcomes(run(place, cluster, "--target", "scripted", "--plugin", place.home / "counter").card) == ["pass"]
    cluster.add({})
    with pytest.raises(Refused, match="SEARCH_API_KEY: this variable is not set"):
        run(place, cluster, *flags)


def test_the_workers_judge_must_be_the_clients(place, cluster, judge):
    place.case(assertions=[RUBRIC])
    judge.answer = lambda _request: verdict(1)
    named = {"JUDGE_BASE_URL": judge.url, "JUDGE_MODEL_NAME": "judge"}
    cluster.add(named | {"JUDGE_API_KEY": WORKERS_KEY})
    assert outcomes(run(place, cluster, "--agent-cmd", "echo Hello").card) == ["pass"]
    cluster.add(named, named | {"JUDGE_MODEL_NAME": "other"})
    with pytest.raises(Refused) as refusal:
        run(place, cluster, "--agent-cmd", "echo Hello")
    causes = {"this variable is not set", "the worker has another judge, or none"}
    assert ({each.cause for each in refusal.value.problems}, [each.key for each in judge.requests]) == (
        causes,
        [WORKERS_KEY],
    )


def test_a_workers_judge_tells_drift_from_a_worse_answer(place, cluster, judge):
    place.case(assertions=[{"kind": "factuality", "value": "Paris"}])
    for category in "CD":
        judge.answer = lambda _request, category=category: Reply(json.dumps({"category": category}))
        place.runs("run", "demo", "--agent-cmd", "echo Paris")
    cluster.add({"JUDGE_BASE_URL": judge.url, "JUDGE_MODEL_NAME": "judge", "JUDGE_API_KEY": WORKERS_KEY})
    (case,) = place.json("compare", "demo", "--confirm", *cluster.flag, exit_code=3)["cases"]
    assert (case["detail"].startswith("judge drift"), judge.requests[-1].key) == (True, WORKERS_KEY)


def test_a_wrong_address_and_an_empty_cluster_are_refused(place, cluster):
    place.case()
    place.write("bench.yaml", {"outageWaitSeconds": 0.5})
    for address, cause in [("ftp://127.0.0.1:9", "no scheduler could be"), (cluster.address, "no worker is connected")]:
        with pytest.raises(Refused, match=cause):
            place.runs("run", "demo", "--agent-cmd", "true", "--cluster", address)


def test_a_killed_worker_leaves_no_agent_and_no_files(place, cluster):
    place.case(files={"hidden/answer.txt": "42"})
    place.write("bench.yaml", {"outageWaitSeconds": 1})
    cluster.add()
    agent = place.agent("echo $$ > pid; mv pid begun; exec sleep 90")
    with subprocess.Popen([*BENCH, "run", "demo", "--agent-cmd", agent, *cluster.flag]):
        pid = eventually(lambda: cluster.files("*/*/workspace/begun"))[0].read_text()
        cluster.workers[0].kill()
    assert eventually(lambda: not alive(pid) and not cluster.files())


def test_the_scheduler_keeps_nothing_of_a_transcript(place, cluster, model):
    place.case()
    model.replies = [FINISH, Reply("A private answer.")]
    cluster.add({"DEEPSEEK_API_KEY": WORKERS_KEY})
    assert outcomes(run(place, cluster).card) == ["pass"]
    with distributed.Client(cluster.address, set_as_default=False) as client:
        assert b"private answer" not in pickle.dumps(client.get_events())
        assert client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.extensions["queues"].queues)) == []
    logs = "".join(log.read_text() for log in cluster.folder.glob("*/log"))
    assert [text for text in ("private answer", WORKERS_KEY, "Traceback") if text in logs] == []


def test_a_worker_that_cannot_store_a_file_is_named_and_does_not_log_it(place, cluster):
    place.case(files={"hidden/answer.txt": "the-answer-42\n" * 100_000})
    cluster.add()
    psutil.Process(cluster.workers[0].pid).rlimit(psutil.RLIMIT_FSIZE, (10**6, 10**6))
    done = place.process("run", "demo", "--agent-cmd", "true", *cluster.flag, timeout=60)
    assert re.search(r"(?s)the worker tcp.*too\s+large", done.stderr), done.stderr
    assert "the-answer-42" not in (cluster.folder / "worker-0/log").read_text()


def test_a_trial_that_was_graded_outlives_the_cluster(place, cluster, judge):
    place.case(llmReview=REVIEW)

    def lose_the_scheduler(_request):
        eventually(lambda: place.project.store.find("latest").card.cases[0].trials)
        cluster.scheduler.kill()
        return verdict(1)

    judge.answer = lose_the_scheduler
    cluster.add({"JUDGE_BASE_URL": judge.url, "JUDGE_MODEL_NAME": "judge", "JUDGE_API_KEY": WORKERS_KEY})
    assert outcomes(run(place, cluster, "--agent-cmd", "touch done.txt").card) == ["pass"]


def test_a_late_worker_without_landlock_runs_no_trial(place, cluster, model):
    place.case()
    old_kernel = "import dsh_bench.sandbox.landlock as landlock\nlandlock.abi_version = lambda: 0\n"
    site = place.write(cluster.folder / "site/sitecustomize.py", old_kernel).parent
    cluster.add({"DEEPSEEK_API_KEY": WORKERS_KEY})

    def replace_the_worker(request):
        if len(cluster.workers) == 1:
            cluster.add({"DEEPSEEK_API_KEY": WORKERS_KEY, "PYTHONPATH": f"{site}:{os.environ.get('PYTHONPATH', '')}"})
            cluster.workers[0].kill()
        return Reply("Done.") if request.step else FINISH

    model.answer = replace_the_worker
    (trial,) = run(place, cluster).card.cases[0].trials
    assert (trial.outcome, "Landlock" in trial.reason) == ("error", True)


def test_the_python_api_runs_and_confirms_on_a_cluster(place, cluster):
    place.case()
    targets = {
        "old": {"command": place.agent('test "$WORKER" && touch done.txt')},
        "new": {"command": place.agent('test "$WORKER" || touch done.txt', "new.sh")},
    }
    place.write("bench.yaml", {"passEnv": ["WORKER"], "targets": targets})
    cluster.add(threads=2)
    old, new = (dsh_bench.run_suite("demo", target=name, cluster=cluster.address) for name in targets)
    comparison = dsh_bench.compare_runs("demo", old.run_id, new.run_id, confirm=True, cluster=cluster.address)
    assert (outcomes(old), old.setup.jobs, comparison.verdict) == (["pass"], 2, "regressed")


def test_a_worker_with_another_endpoint_is_named_though_the_home_is_shut_to_it(place, cluster, model):
    place.case()
    home = place.write("home/AGENTS.md", "Be brief.\n").parent
    cluster.add(*({"DEEPSEEK_API_KEY": WORKERS_KEY, "DEEPSEEK_BASE_URL": url} for url in ("", "http://127.0.0.1:9")))
    with pytest.raises(Refused) as refusal:
        run(place, cluster, "--home", home)
    causes = [problem.cause for problem in refusal.value.problems]
    assert (causes, model.requests) == (["there is no key or login for deepseek-official at this URL now"] * 2, [])
