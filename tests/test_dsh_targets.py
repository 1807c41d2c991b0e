"""What a DSH target says is what the real runtime does, or the run is refused before any model call."""

import json
import tempfile
from pathlib import Path

import pytest
from deepseek_harness_runtime import bundled_runtime_path
from support import FINISH, NOTHING, LoopbackModel, Refused, bash, tool

from dsh_bench.agents.dsh.native_cache import native_cache
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.judge.asking import ROLE

PLUGIN = """
import { word } from "./word.mjs";
export const inject = ["systemPrompt"];
export function apply(ctx) { ctx.systemPrompt.section({ name: word, order: 50, text: word }); }
"""


def sent(model):
    return json.dumps([request.body for request in model.requests], ensure_ascii=False)


def plugin(place, folder, word):
    place.write(f"{folder}/word.mjs", f'export const word = "{word}";')
    place.write(f"{folder}/index.mjs", PLUGIN)


def profile(place, name, *bundles):
    package = {"name": name, "private": True, "dsh": {"profile": {"bundles": [f"@deepseek-ai/{b}" for b in bundles]}}}
    place.write(f"my-home/profiles/{name}/package.json", package)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_flags_reach_the_model_and_the_scorecard(place, model):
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
    assert "word-of-the-plugin" in setup["systemPrompt"] and list(setup["plugins"]) == ["my patches/插件/index.mjs"]
    assert setup["tools"] == sorted(request.tools) and "web_search" not in request.tools
    assert setup["runtime"] == str(bundled_runtime_path())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"patches": ["typo.yml"]}, r'typo\.yml: .*"tool-wbe" not found'),
        ({"patches": ["missing.yml"]}, r"missing\.yml:1: .*nowhere\.mjs does not exist"),
        ({"systemPrompt": "template.md"}, r"template\.md: .*\{\{name\}\}"),
        ({"systemPrompt": "plain.md", "patches": ["no-prompt.yml"]}, "system-prompt"),
        ({"effort": "huge"}, "huge"),
        ({"effort": "huge", "baseUrl": "http://127.0.0.1:9/v1"}, r"(?s)llm-pi-ai.*xhigh"),
        ({"provider": "nobody"}, "nobody"),
        ({"provider": "mine", "baseUrl": "http://127.0.0.1:9/v1"}, "baseUrl"),
        ({"home": "my-home", "profile": "bare"}, "no SDK server"),
        ({"dsh": "./not-dsh"}, "DSH could not be run"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_target_that_cannot_work_is_refused(place, model, flags, cause):
    place.case()
    place.write("typo.yml", [{"id": "tool-wbe", "disabled": True}])
    place.write("missing.yml", [{"insert": [{"id": "mine", "name": "./nowhere.mjs"}]}])
    place.write("no-prompt.yml", [{"id": "system-prompt", "disabled": True}])
    place.write("template.md", "Hello {{name}}")
    place.write("plain.md", "Hello")
    place.write("not-dsh", "#!/bin/sh\nexit 1\n", 0o755)
    profile(place, "bare", "dsh-base")
    with pytest.raises(Refused, match=cause):
        place.run(flags={"model": "some-model", **flags})
    assert not model.requests


def test_a_broken_plugin_exits_2_before_any_model_call(place, model):
    place.case()
    place.write("plugins/broken.mjs", 'export function apply() { throw new Error("out of order"); }')
    place.write("broken.yml", [{"insert": [{"id": "broken", "name": "./plugins/broken.mjs"}]}])
    done = place.bench("run", "demo", "--patch", "broken.yml")
    assert (done.returncode, model.requests) == (2, [])
    assert "out of order" in done.stderr
    assert not list(place.root.glob(".agent-bench/runs/*/*.json"))


def test_a_home_template_is_copied_afresh_for_each_trial(place, model):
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


def test_nothing_from_outside_reaches_the_agent_and_no_key_is_stored(place, model, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "key-of-the-judge")
    for path in ("../AGENTS.md", "../temp/AGENTS.md", "AGENTS.md", "../home/.dsh/AGENTS.md", "../home/.dsh/notes"):
        place.write(path, "outside-word")
    place.write("../home/.agents/skills/mine/SKILL.md", "---\nname: mine\ndescription: outside-word\n---\n")
    files = {f"{folder}/answer.txt": "outside-word" for folder in ("expect", "hidden", "solution")}
    files |= {"fixture/.env": "DEEPSEEK_BASE_URL=http://127.0.0.1:9\n", "fixture/AGENTS.md": "inside-word"}
    folder = place.case(files=files)
    calls = [
        tool("read", file_path=str(folder / "expect/answer.txt")),
        tool("grep", pattern="outside-wor[d]", path=str(place.root)),
        bash(f"cat {folder}/*/answer.txt {place.home}/.dsh/notes; touch {place.root}/escaped"),
        bash("tr '\\0' '\\n' < /proc/$PPID/environ | grep _KEY= | tee keys.txt"),
        bash('find "$TMPDIR/.dsh-native/pkg" ~/.cache -mindepth 1 -maxdepth 1 -printf "module:%y\\n"'),
        FINISH,
    ]
    model.replies = [Reply(calls=[call for reply in calls for call in reply.calls]), Reply(f"It is {model.key}")]
    before = contents(place.home)

    trial = place.trial(keep=True)

    assert trial.outcome == "pass"
    assert "inside-word" in sent(model) and "outside-word" not in sent(model)
    assert "key-of-the-judge" not in sent(model)
    assert f"DEEPSEEK_API_KEY={model.key}" in sent(model) and model.key not in place.stored_text()
    assert "dsh_session_log" not in sent(model)
    assert "module:l" in sent(model) and "module:d" not in sent(model)  # It unpacked no native module of its own.
    assert model.requests[0].body["model"] == "deepseek-flash"
    assert contents(place.home) == before and not (place.root / "escaped").exists()


@pytest.mark.parametrize(
    "spec", [{"effort": "high", "apiKeyEnv": "LOCAL_KEY"}, {"effort": "off", "profile": "sdk-minimal"}]
)
def test_an_openai_compatible_endpoint_gets_only_its_own_key(place, model, server, monkeypatch, spec):
    monkeypatch.setenv("LOCAL_KEY", "key-of-the-endpoint")
    local = LoopbackModel(server)
    command = "tr '\\0' '\\n' < /proc/$PPID/environ | grep _KEY=; touch done.txt"
    local.replies = [tool("bash", command=command) if "profile" in spec else bash(command)]
    place.write("bench.yaml", {"targets": {"local": {"baseUrl": f"{local.url}/v1", "model": "qwen", **spec}}})
    place.case()

    trial = place.trial(target="local")

    request = local.requests[0]
    assert (trial.outcome, trial.usage.total > 0, model.requests) == ("pass", True, [])
    assert request.path.endswith("/v1/chat/completions")
    assert (request.body["model"], request.body.get("reasoning_effort")) == (
        "qwen",
        spec["effort"].replace("off", "none"),
    )
    assert request.key == ("key-of-the-endpoint" if "apiKeyEnv" in spec else "none")
    assert model.key not in sent(local)


def test_the_candidate_variables_outrank_the_deepseek_key(place, model, server):
    local = LoopbackModel(server)
    local.replies = [FINISH]
    place.write(".env", f"CANDIDATE_BASE_URL={local.url}\nCANDIDATE_API_KEY=its-own-key\nCANDIDATE_MODEL_NAME=qwen\n")
    place.case()
    assert (place.trial().outcome, model.requests) == ("pass", [])
    assert {(request.key, request.body["model"]) for request in local.requests} == {("its-own-key", "qwen")}


def test_a_key_stored_in_the_dsh_home_is_used_but_not_for_another_url(place, model, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    place.write("../home/.dsh/.credentials.yaml", {"version": 1, "refs": {"DEEPSEEK_API_KEY": "the-stored-key"}})
    place.case()
    model.replies = [FINISH, Reply("It is the-stored-key")]
    with pytest.raises(Refused, match="not sent to another URL"):
        place.run()

    monkeypatch.delenv("DEEPSEEK_BASE_URL")  # The patch stands in for DSH's own default.
    place.write("loopback.yml", [{"id": "llm-deepseek", "config": {"baseURL": model.url}}])
    assert place.trial(flags={"patches": ["loopback.yml"]}).outcome == "pass"
    assert {request.key for request in model.requests} == {"the-stored-key"}
    assert "the-stored-key" not in place.stored_text()


def test_an_account_login_is_carried_in_and_wiped(place, model, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    origin, token = model.url.rpartition("/")[0], "token-of-the-account"
    grant = {"kind": "grant", "payload": {"version": 1, "token": token, "issuer": origin}}
    store = {"version": 1, "records": {"deepseek-account-platform/default": grant}}
    place.write("../home/.dsh/.credentials.yaml", store, 0o600)
    config = {"platformOrigin": origin, "inferenceOrigin": origin, "allowLoopbackHttp": True}
    place.write("loopback.yml", [{"id": "deepseek-account", "config": config}])
    model.replies = [bash('cat "$DSH_HOME/.credentials.yaml"; touch done.txt')]
    place.case()
    before = contents(place.home)

    card = place.run(flags={"patches": ["loopback.yml"]}, keep=True).card

    assert (card.cases[0].outcome, card.setup.provider) == ("pass", "deepseek-account")
    assert {request.key for request in model.requests} == {token}
    assert token in sent(model) and token not in place.stored_text()
    assert not [path for path, data in contents(place.temp).items() if token.encode() in data]
    assert contents(place.home) == before


@pytest.fixture
def not_temp():
    """DSH's own sandbox lets an agent write anywhere in /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


def test_without_landlock_dsh_confines_writes_and_looking_at_the_answers_fails(place, model, monkeypatch, not_temp):
    place.write("bench.yaml", {"sandboxRoot": str(not_temp)})
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    folder = place.case("a-peeks", [NOTHING], files={"expect/answer.txt": "42"})
    place.case("b-writes")
    place.case("c-shell", [NOTHING])
    outside = not_temp / "escaped"
    scripts = {
        "Do a-peeks.": [tool("read", file_path=str(folder / "expect/answer.txt"))],
        "Do b-writes.": [tool("write", file_path=path, content="x") for path in (str(outside), "../x", "done.txt")],
        "Do c-shell.": [bash("echo $((6 * 7))-ran")],
    }
    model.answer = lambda request: (scripts[request.task][request.step :] or [Reply("Done.")])[0]

    card = place.run().card

    peeks, writes, shell = (case.trials[0] for case in card.cases)
    last_write = [request for request in model.requests if request.task == "Do b-writes."][-1]
    assert card.setup.confinement == "none"
    assert (peeks.outcome, peeks.assertions[-1].kind) == ("fail", "stays-in-sandbox")
    assert (writes.outcome, outside.exists()) == ("pass", False)
    results = [block for message in last_write.body["messages"] for block in message["content"]]
    assert [bool(block.get("is_error")) for block in results if block["type"] == "tool_result"] == [True, True, False]
    if "42-ran" not in sent(model):  # It does run where bubblewrap is installed.
        assert (shell.outcome, "refused to start the shell" in shell.reason) == ("error", True)


def test_a_native_cache_that_lost_a_file_is_filled_again(place, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(place.base / "cache"))
    fills = []

    def fill(folder):
        (folder / "pkg/module").mkdir(parents=True)
        fills.append((folder / "pkg/module/system.node").write_text("code"))
        return True

    module = native_cache("1.0", fill) / "pkg/module/system.node"
    assert native_cache("1.0", fill) and len(fills) == 1
    module.unlink()
    assert native_cache("1.0", fill) and module.is_file()


def test_a_judge_that_is_a_dsh_session_is_offered_no_tool(place, model):
    def answer(request):
        is_judge = ROLE in json.dumps(request.body.get("system"))
        return Reply('{"score": 1, "reason": "Judged."}' if is_judge else "Done.")

    model.answer = answer
    place.case(llmReview={"criteria": "It is tidy."})
    review = place.trial().review
    agent, judge = model.requests
    assert (review.reason, review.score, judge.tools, bool(agent.tools)) == ("Judged.", 1, {}, True)
