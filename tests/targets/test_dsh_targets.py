"""What a DSH target says is what the real runtime does, or the run is refused before any model call."""

import pytest
from deepseek_harness_runtime import bundled_runtime_path
from support import FINISH, Refused, bash, contents, sent, skip_inspection

PLUGIN = """
import { word } from "./word.mjs";
export const inject = ["systemPrompt"];
export function apply(ctx) { ctx.systemPrompt.section({ name: word, order: 50, text: word }); }
"""


def plugin(place, folder, word):
    place.write(f"{folder}/word.mjs", f'export const word = "{word}";')
    place.write(f"{folder}/index.mjs", PLUGIN)


def profile(place, name, *bundles):
    package = {"name": name, "private": True, "dsh": {"profile": {"bundles": [f"@deepseek-ai/{b}" for b in bundles]}}}
    place.write(f"my-home/profiles/{name}/package.json", package)


def test_flags_reach_the_model_and_the_scorecard(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    model.replies = [FINISH]
    place.case()
    place.write("terse.md", 'Be terse, {{model}}: "简洁" 🙂\n')
    plugin(place, "my patches/插件", "word-of-the-plugin")
    rows = [{"insert": [{"id": "mine", "name": "./插件/index.mjs"}]}, {"id": "tool-web", "disabled": True}]
    place.write("my patches/mine.yml", [*rows, {"id": "system-prompt", "config": {"includeHarnessIdentity": False}}])
    flags = ["--model", "deepseek-v4-pro", "--effort", "low", "--system-prompt", "terse.md"]

    setup = place.json("run", "demo", *flags, "--patch", "my patches/mine.yml", "--dsh", bundled_runtime_path())[
        "setup"
    ]

    request = model.requests[0]
    assert (request.key, request.body["model"]) == (model.key, "deepseek-v4-pro")
    assert (request.body["output_config"], setup["effort"]) == ({"effort": "low"}, "low")
    assert setup["systemPrompt"].startswith('Be terse, deepseek-v4-pro: "简洁" 🙂')  # The user's own keys are kept.
    assert "word-of-the-plugin" in setup["systemPrompt"] and setup["snapshot"]["roots"] == ["./my patches/插件"]
    assert setup["tools"] == sorted(request.tools) and "web_search" not in request.tools
    assert setup["runtime"] == str(bundled_runtime_path())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"patches": ["typo.yml"]}, r'typo\.yml: .*"tool-wbe" not found'),
        ({"patches": ["missing.yml"]}, r"missing\.yml:1: .*nowhere\.mjs does not exist"),
        ({"systemPrompt": "template.md"}, r"template\.md: .*\{\{name\}\}"),
        ({"systemPrompt": "plain.md", "patches": ["no-prompt.yml"]}, "system-prompt"),
        ({"provider": "mine", "baseUrl": "http://127.0.0.1:9/v1"}, "baseUrl"),
        ({"dsh": "./not-dsh"}, "DSH could not be run"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_target_that_cannot_work_is_refused(place, endpoint, flags, cause):
    place.case()
    place.write("typo.yml", [{"id": "tool-wbe", "disabled": True}])
    place.write("missing.yml", [{"insert": [{"id": "mine", "name": "./nowhere.mjs"}]}])
    place.write("no-prompt.yml", [{"id": "system-prompt", "disabled": True}])
    place.write("template.md", "Hello {{name}}")
    place.write("plain.md", "Hello")
    place.write("not-dsh", "#!/bin/sh\nexit 1\n", 0o755)
    with pytest.raises(Refused, match=cause):
        place.run(flags={"model": "some-model", **flags})


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"effort": "huge"}, "huge"),
        ({"effort": "huge", "baseUrl": "http://127.0.0.1:9/v1"}, r"(?s)llm-pi-ai.*xhigh"),
        ({"provider": "nobody"}, "nobody"),
    ],
    ids=["effort", "effort of an endpoint", "provider"],
)
def test_a_setting_that_the_runtime_refuses_as_it_boots_costs_no_model_call(place, model, flags, cause):
    place.case()
    with pytest.raises(Refused, match=cause):
        place.run(flags={"model": "some-model", **flags})
    assert not model.requests


def test_a_home_template_is_copied_afresh_for_each_trial(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    profile(place, "mine", "dsh-base", "dsh-sdk-app")
    plugin(place, "elsewhere", "word-of-the-plugin")
    place.write("elsewhere/index.mjs", 'import "@deepseek-ai/dsh-llm";' + PLUGIN)
    (place.root / "my-home/profiles/mine/linked").symlink_to(place.root / "elsewhere")
    rows = [
        {"insert": [{"id": "mine", "name": "./linked/index.mjs"}]},
        {"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": "saved-model"}},
        {"id": "llm-deepseek", "config": {"baseURL": "http://127.0.0.1:9", "apiKeyEnv": "GATEWAY_KEY"}},
    ]
    place.write("my-home/profiles/mine/cordis.patch.yml", rows)
    place.write("my-home/.credentials.yaml", {"version": 1, "refs": {"GATEWAY_KEY": "key-of-the-gateway"}})
    place.write("my-home/AGENTS.md", "word-of-the-instructions")
    place.write("my-home/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: word-of-the-skill\n---\nTidy up.\n")
    place.write("bench.yaml", {"targets": {"mine": {"home": "my-home", "profile": "mine"}}})
    model.replies = [bash('mkdir "$DSH_HOME/mark" ~/mark && touch done.txt; cat "$DSH_HOME/.credentials.yaml"')]
    place.case()
    before = contents(place.root / "my-home")

    card = place.run(target="mine", repeat=2).card

    assert (card.cases[0].outcome, card.setup.model) == ("pass", "saved-model")
    assert [word for word in ("plugin", "instructions", "skill") if f"word-of-the-{word}" not in sent(model)] == []
    assert {request.key for request in model.requests} == {model.key}
    assert "key-of-the-gateway" in sent(model) and "key-of-the-gateway" not in place.stored_text()
    assert contents(place.root / "my-home") == before
