"""A cluster that loses its scheduler, or all of its fit workers. Each test has a scheduler of its own."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from clusters import judge_variables, run
from support import REPOSITORY, REVIEW, Refused, eventually, outcomes, verdict

ONLY_A_ENDS = "test $BENCH_CASE_ID = a || { touch begun; sleep 90; }; touch done.txt"


@pytest.fixture
def cluster(new_cluster):
    with new_cluster() as cluster:
        yield cluster


def test_an_address_without_a_scheduler_is_refused(place):
    place.case()
    with pytest.raises(Refused, match="no scheduler could be reached"):
        place.runs("run", "demo", "--agent-cmd", "true", "--cluster", "ftp://127.0.0.1:9")


def test_an_empty_cluster_is_refused_and_one_that_becomes_empty_ends_the_run(place, cluster):
    for name in "abc":
        place.case(name)
    place.write("bench.yaml", {"outageWaitSeconds": 0.3})
    flags = ["--agent-cmd", place.agent(ONLY_A_ENDS)]
    with pytest.raises(Refused, match="no worker is connected"):
        run(place, cluster, *flags)
    cluster.add("only")
    with ThreadPoolExecutor() as background:
        background.submit(lambda: eventually(cluster.begun) and cluster.workers["only"].kill())
        card = run(place, cluster, *flags)
    assert (outcomes(card), card.stop_reason.code) == (["pass", "error", "not-run"], "no-worker")


def test_losing_the_scheduler_ends_the_run_and_keeps_a_trial_that_was_graded(place, cluster, judge):
    place.case("a", llmReview=REVIEW)
    for name in "bcd":
        place.case(name)

    def lose_the_scheduler(_request):
        eventually(lambda: cluster.begun() and place.project.store.find("latest").card.cases[0].trials)
        cluster.scheduler.kill()
        return verdict(1)

    judge.answer = lose_the_scheduler
    cluster.add("only", threads=2, env=judge_variables(judge))
    card = run(place, cluster, "--agent-cmd", place.agent(ONLY_A_ENDS))
    graded, running, _next, last = outcomes(card)
    assert (graded, running, last, card.stop_reason.code) == ("pass", "error", "not-run", "cluster-lost")


def test_a_worker_with_other_code_stops_a_run_that_it_joins_and_the_next_is_refused(place, cluster):
    place.case("b")
    place.case("c")
    other = shutil.copytree(REPOSITORY / "src/dsh_bench", cluster.folder / "other/dsh_bench")
    (other / "limits.py").write_text((other / "limits.py").read_text() + "# Edited.\n")
    cluster.add("first")

    def replace_the_worker():
        eventually(cluster.begun)
        cluster.remove("first")
        cluster.add("late", env={"PYTHONPATH": str(other.parent)})

    with ThreadPoolExecutor() as background:
        background.submit(replace_the_worker)
        done = place.bench("run", "demo", "--agent-cmd", place.agent(ONLY_A_ENDS), "--lang", "zh", *cluster.flag)
    card = place.project.store.find("latest").card
    mismatch = r"the worker tcp://.*: it has dsh-bench .*, and the client has dsh-bench"
    assert outcomes(card) == ["error", "not-run"]
    assert re.search(r"(?s)工作节点 tcp://.*它装的是", done.stderr)
    assert re.match(mismatch, card.cases[0].trials[0].reason)
    with pytest.raises(Refused, match=mismatch):
        run(place, cluster, "--agent-cmd", "true")
