"""A trial is a function from data to data."""

import pickle

import pytest
from pydantic import TypeAdapter
from support import DONE, command

from dsh_bench import load_suite
from dsh_bench.cases import native
from dsh_bench.files.contents import Contents
from dsh_bench.trial.run import run_trial
from dsh_bench.trial.spec import Conditions, RunAgent, TrialResult, TrialSpec
from dsh_bench.trial.worker import Worker


def through_json(value):
    adapter = TypeAdapter(type(value))
    return adapter.validate_json(adapter.dump_json(value, by_alias=True))


@pytest.mark.parametrize("carried", [through_json, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_spec_and_its_result_can_travel_and_nothing_is_saved(place, carried):
    place.case(assertions=[DONE, command("cat a.txt", stdoutMatches="^one")], files={"fixture/a.txt": "one"})
    snapshot = place.run("touch done.txt").card.setup.snapshot
    (place.root / "agent.sh").unlink()
    suite, stored = load_suite("demo"), place.stored_text()
    spec = TrialSpec(suite.cases[0], Conditions(suite.folder, "command", snapshot), RunAgent(), number=7)
    with Worker(place.project, Contents(place.project.store.contents_folder)) as worker:
        result = run_trial(carried(spec), worker)
    assert (result.trial.outcome, result.trial.number, result.artifacts.files[0].path) == ("pass", 7, "done.txt")
    assert isinstance(carried(result), TrialResult) and carried(result) == result
    assert place.stored_text() == stored


def test_a_gate_reads_its_suite_once(place, agents, monkeypatch):
    agents.plan("P", "F")
    place.run(target="old")
    place.json("baseline", "demo")
    reads, read_cases = [], native.read_cases
    monkeypatch.setattr(native, "read_cases", lambda *given: reads.append(read_cases(*given)))
    assert place.json("run", "demo", "--target", "new", "--gate", exit_code=1)["comparison"]["cases"][0]["confirmed"]
    assert len(reads) == 1
