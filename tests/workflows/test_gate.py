"""`bench run --gate`."""

import shutil

import pytest
from support import Refused

from dsh_bench.agents.scripted.wire import Reply


def test_the_gate_works_in_a_fresh_clone(place, agents):
    agents.plan("P", "FPPPPPPPPF")
    assert place.bench("run", "demo", "--target", "new", "--gate").returncode == 2
    assert not (agents.state / "calls").exists()
    place.run(target="old")
    assert place.bench("baseline", "demo").returncode == 0
    assert str(place.root) not in (place.root / "benchmarks/demo.baseline.json").read_text()
    shutil.rmtree(place.root / ".agent-bench")
    noise = place.json("run", "demo", "--target", "new", "--gate")
    assert (noise["summary"]["failed"], noise["comparison"]["cases"][0]["change"]) == (1, "flaky")
    agents.plan("P", "F")
    assert place.json("run", "demo", "--target", "new", "--gate", exit_code=1)["comparison"]["cases"][0]["confirmed"]


def test_the_gate_needs_a_sound_pin_only_for_the_chosen_cases(place, agents):
    place.case("other", suite="unpinned")
    agents.plan("P", "P")
    old = place.run(target="old")
    place.json("baseline", "demo")
    old.files.scorecard.write_text("{")
    assert place.bench("run", "--gate", "--target", "new", "--case", "one").returncode == 0


def test_a_resumed_run_is_not_its_own_baseline(place, agents):
    agents.plan("P", "EF")
    place.run(target="new")
    with pytest.raises(Refused, match="cannot be the baseline"):
        place.json("run", "--gate", "--resume", "--baseline", "latest")


@pytest.mark.slow
def test_the_gate_refuses_an_unpriced_baseline_and_shares_one_budget_with_a_resume(place, model):
    place.case()
    place.run("touch done.txt")
    place.json("baseline", "demo")
    with pytest.raises(Refused, match="no price is known"):
        place.json("run", "--gate", "--budget", 1)
    assert not model.requests
    model.replies = [Reply("no quota", status=402)]
    stopped = place.run().card
    passed = place.project.store.find(str(place.root / "benchmarks/demo.baseline.json")).card
    place.write("benchmarks/demo.baseline.json", passed.model_copy(update={"setup": stopped.setup}).model_dump_json())
    model.replies, model.requests[:] = [], []
    place.json("run", "--gate", "--resume", "--budget", 1e-9, exit_code=3)
    assert len(model.requests) == 1
