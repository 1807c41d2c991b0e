"""The JSON Schemas, and the files that `bench init` ties to them."""

import json

import jsonschema
import pytest
import yaml


def test_init_wires_up_schemas_that_its_files_meet_and_never_overwrites(place):
    place.json("init")
    place.json("new", "mine/first")
    files = [
        place.root / "bench.yaml",
        *place.root.glob("benchmarks/*/suite.yaml"),
        *place.root.glob("benchmarks/*/*/case.yaml"),
    ]
    assert len(files) > 10
    for file in files:
        schema = json.loads((file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]).read_text())
        jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(file.read_text()))
    files[-1].write_text("mine")
    assert place.json("init")["created"] == []
    assert files[-1].read_text() == "mine"


def test_the_schemas_catch_a_typo_and_fit_a_real_scorecard(place):
    def json_schema(name):
        return json.loads(place.bench("schema", name).stdout)

    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"id": "a", "task": "b", "asertions": []}, json_schema("case"))
    place.case()
    jsonschema.validate(json.loads(place.run("true").files.scorecard.read_text()), json_schema("scorecard"))
