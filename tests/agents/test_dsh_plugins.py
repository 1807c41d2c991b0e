"""`--plugin`, and testing a plugin for free with the scripted model."""

import re

import pytest
import yaml
from plugins import ASKS_APPROVAL, COUNTS, plugin
from support import REPOSITORY, Refused, bash, passed, skip_inspection
from unbooted import diffs_between, snapshot_of

PRINTS = 'process.stdout.write("progress...")'


def test_the_agent_finds_no_answer_and_no_secret_in_the_plugins_copy(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    plugin(place, place.root)
    place.write(".env", "OTHER=in-dotenv")
    place.case(files={"solution/done.txt": "the-answer"})
    model.replies = [bash('grep -rs -e the-answer -e in-dotenv -e word_count "$DSH_HOME/profiles" -o -h | sort -u')]
    stored = place.runs("run", "demo", "--plugin", ".")[0]
    assert stored.artifacts("one", 1).trace.calls()[0].text.strip() == "word_count"


def test_only_an_edit_of_a_published_file_is_a_change(place):
    plugin(place, place.root, files=["cordis.patch.yml"])
    before = snapshot_of(place, model="scripted", plugins=["."])
    place.write("notes.md", "Not published.")
    place.write("index.js", (place.root / "index.js").read_text().replace("words`", "items`"))
    assert list(diffs_between(place, before, snapshot_of(place, model="scripted", plugins=["."]))) == ["index.js"]


def test_a_plugin_gets_its_dependencies_needs_no_bundle_may_print_and_is_approved_where_a_case_says_so(place, runtime):
    manifest = {"name": "@me/tools", "dsh": {}, "dependencies": {"unit": "1"}}
    folder = plugin(place, place.base / "plugin", f"{PRINTS}; {ASKS_APPROVAL}", **manifest)
    source = (folder / "index.js").read_text().replace("words`", "${unit}`")
    place.write(folder / "index.js", f'import unit from "unit";{source}')
    place.case("granted", approve=True, **COUNTS)
    refusal = {"kind": "tool-behavior", "results": [{"name": "word_count", "contains": "rejected", "isError": True}]}
    place.case("declined", [refusal, {"kind": "execution-health"}], solution=COUNTS["solution"])
    with pytest.raises(Refused, match=r"unit is not installed.*npm install"):
        place.runs("run", "demo", "--target", "scripted", "--plugin", folder)

    place.write(folder / "node_modules/unit/package.json", {"name": "unit", "dependencies": {"inner": "1"}})
    place.write(folder / "node_modules/unit/index.js", 'module.exports = require("inner")')
    place.write(folder / "node_modules/inner/package.json", {"name": "inner"})
    place.write(folder / "node_modules/inner/index.js", 'module.exports = "words"')
    card = place.runs("run", "demo", "--target", "scripted", "--plugin", folder)[0].card
    assert [(case.outcome, case.trials[0].reason) for case in card.cases] == [("pass", "")] * 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"peerDependencies": {"@deepseek-ai/dsh-tools": "^0.0.1"}}, "is incompatible with dsh"),
        ({"dependencies": ["a"]}, "dependencies: must be a mapping"),
        ({"name": "../up"}, "no package.json with a name"),
    ],
)
def test_a_plugin_that_cannot_be_installed_is_refused(place, endpoint, change, words):
    plugin(place, place.root, **change)
    place.case()
    with pytest.raises(Refused, match=words):
        place.runs("run", "demo", "--plugin", ".")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"main": "lib/unbuilt.js"}, "word-count.*failed to import"),
        ({"extra": 'ctx.inject(["tools"], () => { throw new Error("child broke") })'}, "child broke"),
    ],
)
def test_a_plugin_that_does_not_load_is_refused(place, model, change, words):
    (plugin(place, place.root, **change) / "index.js").rename(
        place.root / ("other.js" if "main" in change else "index.js")
    )
    place.case()
    with pytest.raises(Refused, match=words):
        place.runs("run", "demo", "--plugin", ".")
    assert model.requests == []


def test_forbidden_arguments_fail_even_a_call_that_failed(place, runtime):
    rules = [
        {"kind": "tool-behavior", "forbiddenArguments": [{"name": "skill", "contains": {"name": name}}]}
        for name in ("deploy", "review")
    ]
    place.case(assertions=rules, solution={"calls": [{"tool": "skill", "arguments": {"name": "deploy"}}]})
    assert passed(place.trial(target="scripted")) == [False, True]
    assert {case["status"] for case in place.json("check", "demo")["cases"]} == {"unproven"}


def test_the_manuals_example_compares_with_and_without_the_plugin(place, replayed_repeats):
    page = (REPOSITORY / "docs/plugins.md").read_text()
    for path, text in re.findall(r"^`([\w./-]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        place.write(path, text)
    workflow = yaml.safe_load((place.root / ".github/workflows/bench.yml").read_text())
    steps = [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
    lines = [
        line
        for line in [*re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[0].splitlines(), *steps]
        if line.startswith("bench")
    ]
    assert len(lines) >= 4
    for line in lines:
        done = place.bench(*line.partition("#")[0].replace("latest", "bundled").split()[1:])
        assert done.returncode == (1 if "# exit 1" in line else 0), line + done.stderr

    report = place.json("run", "plugin", "--target", "mine", "--target", "scripted", exit_code=1)
    (comparison,) = report["comparisons"]
    assert ([run["summary"]["passed"] for run in report["runs"]], comparison["verdict"]) == ([1, 0], "regressed")
    assert "word_count was not offered" in comparison["cases"][0]["failure"]
    assert [each["field"] for each in comparison["setupChanges"]] == ["plugins", "tools"]
