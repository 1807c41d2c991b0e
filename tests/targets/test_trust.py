"""A scorecard from a file is data, and runs nothing by itself."""

import json

import pytest


def test_a_baseline_from_a_file_runs_nothing_that_the_project_lacks(place, agents):
    agents.run_both("P", "F")
    old = place.project.store.paths()[1]
    card = json.loads(old.read_text())
    card["setup"]["command"] = "./agent.sh old --stranger"
    place.write("theirs.json", card)
    refused = place.json("compare", "demo", "theirs.json", "--confirm", exit_code=1)["cases"][0]
    assert ("--stranger" in refused["obstacle"], len(agents.calls)) == (True, 2)
    assert place.json("compare", "demo", "theirs.json", "--confirm", "--trust-baseline", exit_code=1)["cases"][0][
        "confirmed"
    ]


@pytest.mark.parametrize("runtime", ["bundled", "0.1.5rc1", "1program"])
def test_a_file_cannot_name_a_program_as_its_dsh_version(place, agents, runtime):
    agents.run_both("P", "F")
    program = place.agent(f"touch {place.base}/ran", "1program")
    card = json.loads(place.project.store.paths()[1].read_text())
    theirs = {"target": "scripted", "scripted": True, "agent": "dsh", "command": None, "writable": []}
    card["setup"] |= theirs | {"runtime": runtime, "dshVersion": program}
    place.write("theirs.json", card)
    (case,) = place.compare("--confirm", "theirs.json").cases
    assert ("not a DSH release" in case.obstacle, (place.base / "ran").exists()) == (True, False)
