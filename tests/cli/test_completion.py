"""Completion in the shell."""

import os


def test_completion(place):
    def offered(line):
        env = {"_BENCH_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return place.bench(env=os.environ | env).stdout.split()

    place.case("first")
    run_id = place.run("true").card.run_id
    assert offered("bench re") == ["report", "regrade"]
    assert offered("bench run d") == ["demo", "discipline"]
    assert offered("bench run demo --case f") == offered(f"bench show {run_id} f") == ["first"]
    assert offered("bench run demo --target scripted-") == ["scripted-sloppy", "scripted-idle"]
    assert offered("bench compare demo 2") == [run_id]
