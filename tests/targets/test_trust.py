"""A scorecard from a file is data, and runs nothing by itself."""

import json

import pytest
from support import set_part


def test_a_baseline_from_a_file_runs_nothing_that_the_project_lacks(place, agents):
    agents.run_both("P", "F")
    old = place.project.store.paths()[1]
    card = json.loads(old.read_text())
    set_part(card, "command", "./agent.sh old --stranger")
    place.write("theirs.json", card)
    (obstacle,) = place.compare("--confirm", "theirs.json").obstacles
    assert ("--stranger" in obstacle, agents.calls.count("old")) == (True, 1)
    assert place.json("compare", "demo", "theirs.json", "--confirm", "--trust-baseline", exit_code=1)["cases"][0][
        "confirmed"
    ]


@pytest.mark.parametrize("runtime", ["bundled", "0.1.5rc1", "1program"])
def test_a_file_cannot_name_a_program_as_its_dsh_version(place, agents, runtime):
    agents.run_both("P", "F")
    program = place.agent(f"touch {place.base}/ran", "1program")
    card = json.loads(place.project.store.paths()[1].read_text())
    card["setup"] |= {"target": "scripted", "runtime": runtime, "snapshot": {"parts": []}}
    for name, value in {"script": "scripted", "provider": "deepseek-official", "dsh": program}.items():
        set_part(card, name, value)
    place.write("theirs.json", card)
    (obstacle,) = place.compare("--confirm", "theirs.json").obstacles
    assert ("not a DSH release" in obstacle, (place.base / "ran").exists()) == (True, False)


def test_a_file_cannot_pair_one_targets_key_with_anothers_settings(place, agents, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "key-of-the-other")
    settings = json.loads((place.root / "bench.yaml").read_text())
    settings["targets"]["other"] = {"command": "true", "apiKeyEnv": "OTHER_KEY"}
    place.write("bench.yaml", settings)
    agents.run_both("P", "F")
    card = json.loads(place.project.store.paths()[1].read_text())
    set_part(card, "apiKeyEnv", "OTHER_KEY")
    (obstacle,) = place.compare("--confirm", place.write("theirs.json", card)).obstacles
    assert ("OTHER_KEY" in obstacle, agents.calls.count("old")) == (True, 1)


def test_a_file_cannot_open_a_path_for_its_agent(place, agents):
    agents.run_both("P", "F")
    card = json.loads(place.project.store.paths()[1].read_text())
    card["setup"]["snapshot"]["linked"] = [["./notes", "~/.ssh/id"]]
    (obstacle,) = place.compare("--confirm", place.write("theirs.json", card)).obstacles
    assert ("~/.ssh/id" in obstacle, agents.calls.count("old")) == (True, 1)
