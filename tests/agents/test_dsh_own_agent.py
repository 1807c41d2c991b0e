"""`--home` and `--profile`: the agent that a user works with."""

import sys

import pytest
from plugins import COUNTS, everyday_home, skill
from support import FINISH, NOTHING, Refused, contents, downloads, follow, sent, tool
from unbooted import composed, diffs_between, snapshot_of

from dsh_bench.agents.base import Task
from dsh_bench.agents.dsh.conversation import DECIDE_YOURSELF, Responder

SERVER = """import json, sys
for request in map(json.loads, sys.stdin):
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "n", "version": "1"}}
    if "id" in request:
        result = about if request["method"] == "initialize" else {"tools": []}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def run(place, *words):
    return place.runs("run", "demo", *words)[0].card


def mcp_row(name, command, *arguments):
    config = {"serverName": name, "transport": "stdio", "command": command, "args": list(arguments)}
    return {"id": name, "name": "@deepseek-ai/dsh-mcp-client", "config": config}


def test_the_web_profile_brings_its_plugins_its_preset_and_the_users_files(place, model):
    """The agent uses the plugin, asks three questions, and leaves the work to a subagent with the preset's tools."""
    home = everyday_home(place)
    before = contents(place.home / ".dsh") | contents(place.home / ".agents")
    question = {"id": "q", "question": "Which?", "options": [{"label": "First"}, {"label": "Second"}]}
    root = [
        *[tool("ask_user_question", questions=[question])] * 3,
        tool("word_count", text="a b"),
        tool("subagent", description="Help", prompt="Child task"),
    ]
    follow(model, {"Child": [FINISH], "Do": root})
    assertions = [*COUNTS["assertions"], {"kind": "execution-health"}, {"kind": "file-exists", "path": "done.txt"}]
    place.case(assertions=assertions, replies=["second", "Neither, ask-free-7"])
    persona = place.write("persona.md", "You are a pirate.")

    (stored,) = place.runs("run", "demo", "--home", home, "--system-prompt", persona)

    setup, loaded = stored.card.setup, stored.card.setup.loaded
    assert (stored.card.summary.passed, setup.snapshot.value("profile")) == (1, "web")
    assert (loaded.plugins, loaded.skills) == (["word-count"], ["deploy", "review"])
    assert loaded.instructions == ["$DSH_HOME/AGENTS.md"]
    assert {"bash", "write", "subagent", "ask_user_question", "present", "schedule_create"} <= set(setup.tools)
    for words in ("Web GUI", "You are a pirate.", "Always be brief.", "Do it well"):
        assert words in setup.system_prompt
    assert contents(place.home / ".dsh") | contents(place.home / ".agents") == before
    assert "plugins: word-count" in stored.files.markdown.read_text()

    answers = [call.text for call in stored.artifacts("one", 1).trace.calls()]
    assert '"selected":["Second"]' in answers[0] and "ask-free-7" in answers[1] and DECIDE_YOURSELF in answers[2]
    assert "ask-free-7" not in str(model.requests[1].body) and "ask-free-7" in sent(model)


@pytest.mark.parametrize(("approves", "selected"), [(True, ["Go ahead"]), (False, [])])
def test_a_plan_is_approved_only_where_the_case_says_so(approves, selected):
    responder = Responder(Task("one", ("Do it.",), 60, approves=approves))
    review = {"id": "plan", "intent": {"approve": "Go ahead"}, "options": [{"label": "Go ahead"}]}
    (answer,) = responder.respond("bench.questions", {"questions": [review]})["answers"]
    assert (answer["selected"], responder.respond("other.request", {})) == (selected, None)


def test_the_headless_profile_has_no_preset_and_a_broken_skill_in_a_fixture_is_the_cases_own_affair(place, runtime):
    home = everyday_home(place, "headless", "headless")
    place.case(files={"fixture/.agents/skills/x/SKILL.md": "---\nname: a: b\n---\n"}, **COUNTS)
    card = run(place, "--target", "scripted", "--home", home, "--profile", "headless")
    assert (card.summary.passed, card.setup.loaded.plugins) == (1, ["word-count"])
    assert {"bash", "write", "subagent"} <= set(card.setup.tools)
    assert ("ask_user_question" in card.setup.tools, "Web GUI" in card.setup.system_prompt) == (False, False)


def test_the_default_preset_gets_the_persona_in_a_web_profile_of_any_name(place):
    home = everyday_home(place, "mine", patch="- {id: agent-preset-registry, config: {default: minimal}}")
    place.write("persona.md", "You are a pirate.")
    rows = composed(place, "scripted", home=str(home), profile="mine", systemPrompt="persona.md").rows
    assert [name for name in rows.by_id if name.startswith("preset-")] == ["preset-minimal"]
    assert "You are a pirate." in str(rows.config("preset-minimal"))


def test_a_patch_that_a_preset_would_override_is_refused(place, endpoint):
    place.case()
    with pytest.raises(Refused, match=r"no-web\.yml.*preset-standard"):
        run(place, "--profile", "web", "--patch", place.write("no-web.yml", "- {id: tool-web, config: {fetch: false}}"))


def test_an_edit_of_a_shared_skill_is_named_with_its_diff(place):
    home = str(everyday_home(place, "sdk", "sdk-app"))
    before = snapshot_of(place, "scripted", home=home)
    skill(place, place.home / ".agents", "review", "Skip it")
    diffs = diffs_between(place, before, snapshot_of(place, "scripted", home=home))
    assert "+description: Skip it" in diffs["~/.agents/skills/review/SKILL.md"]


def test_a_skill_that_dsh_ignores_stops_the_run_before_any_model_call(place, model):
    home = everyday_home(place, "sdk", "sdk-app")
    skill(place, home, "broken", "Use it: always")
    place.write(home / "skills/README.md", "My skills.")
    place.case()
    with pytest.raises(Refused, match=r"\.dsh/skills/broken/SKILL\.md ignored: invalid YAML") as refusal:
        run(place, "--home", home)
    assert (len(refusal.value.problems), model.requests) == (1, [])


def test_mcp_servers_that_cannot_start_stop_the_run_before_any_model_call(place, model):
    place.case()
    rows = [mcp_row("missing", "no-such-server"), mcp_row("failing", sys.executable, "-c", "raise SystemExit(1)")]
    with pytest.raises(Refused) as refusal:
        run(place, "--patch", place.write("mcp.yml", [{"insert": rows}]))
    assert "mcp-client(missing)" in str(refusal.value) and "mcp-client(failing)" in str(refusal.value)
    assert model.requests == []


def test_doctor_lists_what_loaded_and_what_is_left_out(place, runtime):
    server = mcp_row("notes", sys.executable, str(place.write("notes/server.py", SERVER)))
    home = everyday_home(place, "sdk", "sdk-app", patch=str([{"insert": [server]}]))
    findings = place.json("doctor", "--home", home, exit_code=2)["findings"]
    loaded = "\n".join(finding["detail"] for finding in findings if finding["topic"] == "loaded")
    assert (
        "plugins: word-count\nskills: deploy, review\ninstructions: $DSH_HOME/AGENTS.md\nMCP servers: notes" in loaded
    ), findings


def test_an_old_dsh_on_the_path_is_named_and_the_bundled_one_can_be_chosen(place, endpoint, monkeypatch):
    script = (
        """[ "$1" = --version ] && echo 0.1.0-rc.8 && exit; echo 'Error: profile "sdk" does not exist' >&2; exit 1"""
    )
    program = place.write(place.base / "bin/dsh", f"#!/bin/sh\n{script}\n", 0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    place.case(assertions=[NOTHING])
    with pytest.raises(Refused, match=rf"0\.1\.0-rc\.8 \({program}\).*--dsh bundled"):
        run(place)
    assert composed(place, dsh="bundled").runtime == "bundled"


@downloads
def test_the_latest_release_is_recorded_by_its_version(place, toolchain):
    assert snapshot_of(place, "scripted", dsh="latest").value("dsh")[0].isdigit()


def test_a_broken_preset_is_refused_as_a_fault_of_its_plugin(place, model):
    place.case()
    preset = {"id": "minimal", "plugins": [{"id": "nope", "name": "no-such-plugin-here"}]}
    rows = [
        {"id": "agent-preset-registry", "config": {"default": "minimal"}},
        {"id": "preset-minimal", "config": preset},
    ]
    with pytest.raises(Refused, match=r"(?s)the preset minimal is broken.*fix the plugin or its row"):
        run(place, "--home", everyday_home(place), "--patch", place.write("broken.yml", rows))
