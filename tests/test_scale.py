"""Trials side by side, shards, pruning and completion."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import Refused

import dsh_bench


def test_jobs_run_side_by_side_and_their_durations_are_not_compared(place, server):
    together = threading.Barrier(3, timeout=60)
    url = server.mount(lambda request: [str(together.wait())])
    for name in "abc":
        place.case(name, [{"kind": "file-contains", "path": "done.txt", "value": name}])
    serial = "echo $BENCH_CASE_ID > done.txt"
    place.run(serial)
    meet = f"python3 -c \"import urllib.request as u; u.urlopen('{url}', b'{{}}')\" && {serial}"
    card = place.run(meet, jobs=3).card
    assert (card.summary.passed, card.setup.jobs) == (3, 3)
    assert "durationMs" not in [measure.name for measure in place.compare().measures]


@pytest.fixture
def parts(place):
    """Three parts of five cases, each run in a clone of its own."""
    for name in "abcde":
        place.case(name)
    place.agent("touch done.txt")
    cards = []
    for index in (1, 2, 3):
        clone = shutil.copytree(place.root, place.base / f"machine {index}")
        done = place.bench("run", "demo", "--agent-cmd", "./agent.sh", "--shard", f"{index}/3", cwd=clone)
        assert done.returncode == 0, done.stderr
        cards += map(str, clone.glob(".agent-bench/runs/*/demo.json"))
    return cards


def test_shards_merge_into_a_whole_run_and_a_missing_one_leaves_it_incomplete(place, parts):
    whole = place.json("merge", *parts)
    assert ([case["id"] for case in whole["cases"]], whole["complete"], whole["filtered"]) == (
        list("abcde"),
        True,
        False,
    )
    assert "+++ b/done.txt" in place.bench("show", "latest", "e").stdout
    lacking = place.json("merge", parts[0], parts[2], exit_code=3)
    assert [case["id"] for case in lacking["cases"] if case["outcome"] == "not-run"] == ["b", "e"]
    assert lacking["stopReason"].endswith("2/3")


def test_parts_that_do_not_belong_together_are_refused(place, parts):
    other_agent = place.run("touch done.txt other", shard="2/3")
    place.case("a", task="Edited.")
    other_case = place.run("touch done.txt", shard="2/3")
    strangers = {
        "programHash": other_agent.files.scorecard,
        "other cases": other_case.files.scorecard,
        "twice": parts[0],
    }
    for cause, stranger in strangers.items():
        with pytest.raises(Refused, match=cause):
            place.json("merge", parts[0], stranger)


def test_prune_spares_the_newest_and_the_pinned(place):
    place.case()
    pinned, old, newest = (place.run("touch done.txt", keep=True) for _ in range(3))
    place.json("baseline", "demo", pinned.card.run_id)
    assert place.json("prune", "--keep", 1, "--dry-run")["runs"] == [{"runId": old.card.run_id, "suiteId": "demo"}]
    assert len(place.project.store.paths()) == 3
    assert place.json("prune", "--keep", 1)["freedBytes"] > 0
    assert place.project.store.paths() == [newest.files.scorecard, pinned.files.scorecard]
    assert not old.files.scorecard.parent.exists()
    assert [os.path.exists(run.card.cases[0].trials[0].sandbox_dir) for run in (pinned, old)] == [True, False]


def test_prune_leaves_what_is_not_a_run(place):
    place.write("bench.yaml", {"scorecardRoot": "."})
    other = place.write("runs/training/config.json", "{}")
    assert (place.json("prune", "--keep", 0)["runs"], other.exists()) == ([], True)


def test_the_api_takes_one_glob_and_a_path(place):
    place.case("first")
    place.case("second")
    place.write("bench.yaml", {"targets": {"mine": {"command": "touch done.txt"}}})
    card = dsh_bench.run_suite("demo", target="mine", cases="f*")
    assert [case.id for case in dsh_bench.load_run(place.project.store.paths()[0]).cases] == ["first"]
    assert card.summary.passed == 1


def test_completion(place):
    def offered(line):
        env = {"_BENCH_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        program = Path(sys.executable).parent / "bench"
        return subprocess.run([program], env=os.environ | env, capture_output=True, text=True).stdout.split()

    place.case("first")
    run_id = place.run("true").card.run_id
    assert offered("bench run d") == ["demo", "discipline"]
    assert offered("bench run demo --case f") == offered(f"bench show {run_id} f") == ["first"]
    assert offered("bench run demo --target scripted-") == ["scripted-sloppy", "scripted-idle"]
    assert offered("bench compare demo 2") == [run_id]
