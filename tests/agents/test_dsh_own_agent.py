"""`--home` and `--profile`: the agent that a user works with, on the real runtime."""

import sys

import pytest
from plugins import COUNTS, everyday_home, skill
from support import FINISH, NOTHING, Refused, contents, downloads, sent, tool

from dsh_bench.agents.dsh.conversation import DECIDE_YOURSELF

pytestmark = pytest.mark.slow
SERVER = """import json, sys
for request in map(json.loads, sys.stdin):
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "n", "version": "1"}}
    if "id" in request:
        result = about if request["method"] == "initialize" else {"tools": []}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def run(place, *words):
    return place.runs("run", "demo", *words)[0].card


@pytest.mark.parametrize(
    ("profile", "app", "has_preset"),
    [("web", "web-app", True), ("mine", "web-app", True), ("headless", "headless", False)],
)
def test_a_profile_brings_its_plugins_its_preset_and_the_users_files(place, profile, app, has_preset):
    home = everyday_home(place, profile, app)
    before = contents(place.home / ".dsh") | contents(place.home / ".agents")
    place.case(**COUNTS)
    card = run(place, "--target", "scripted", "--home", home, "--profile", profile)
    loaded = card.setup.loaded
    assert (card.summary.passed, loaded.plugins, loaded.skills) == (1, ["word-count"], ["deploy", "review"])
    assert loaded.instructions == ["$DSH_HOME/AGENTS.md"]
    assert {"bash", "write", "subagent"} <= set(card.setup.tools)
    assert ({"ask_user_question", "present", "schedule_create"} <= set(card.setup.tools)) == has_preset
    assert ("Web GUI" in card.setup.system_prompt) == has_preset
    assert "Always be brief." in card.setup.system_prompt and "Do it well" in card.setup.system_prompt
    assert contents(place.home / ".dsh") | contents(place.home / ".agents") == before
    assert "plugins: word-count" in place.project.store.find("latest").files.markdown.read_text()


def test_the_default_preset_decides_and_a_persona_reaches_it(place, model):
    home = everyday_home(place, patch="- {id: agent-preset-registry, config: {default: minimal}}")
    place.case(assertions=[NOTHING])
    card = run(place, "--home", home, "--system-prompt", place.write("persona.md", "You are a pirate."))
    assert (card.setup.snapshot.value("profile"), "subagent" in card.setup.tools) == ("web", False)
    assert len(model.requests) == 1
    assert "You are a pirate." in str(model.requests[0].body["system"])


def test_a_subagent_of_the_web_profile_has_the_presets_tools(place, model):
    def answer(request):
        first = FINISH if "Child" in request.task else tool("subagent", description="Help", prompt="Child task")
        return first if request.step == 0 else type(FINISH)("Done.")

    model.answer = answer
    place.case()
    assert run(place, "--profile", "web").summary.passed == 1


def test_a_patch_that_a_preset_would_override_is_refused(place, model):
    place.case()
    with pytest.raises(Refused, match=r"no-web\.yml.*preset-standard"):
        run(place, "--profile", "web", "--patch", place.write("no-web.yml", "- {id: tool-web, config: {fetch: false}}"))


def test_an_edit_of_a_shared_skill_is_named_with_its_diff(place):
    home = everyday_home(place, "sdk", "sdk-app")
    place.case(assertions=[NOTHING])
    run(place, "--target", "scripted", "--home", home)
    skill(place, place.home / ".agents", "review", "Skip it")
    run(place, "--target", "scripted", "--home", home)
    changes = {change.field: change.diff for change in place.compare().setup_changes}
    assert "+description: Skip it" in changes["~/.agents/skills/review/SKILL.md"]


def test_a_skill_that_dsh_ignores_stops_the_run_before_any_model_call(place, model):
    home = everyday_home(place, "sdk", "sdk-app")
    skill(place, home, "broken", "Use it: always")
    place.write(home / "skills/README.md", "My skills.")
    place.case()
    with pytest.raises(Refused, match=r"\.dsh/skills/broken/SKILL\.md ignored: invalid YAML") as refusal:
        run(place, "--home", home)
    assert (len(refusal.value.problems), model.requests) == (1, [])


def test_a_broken_skill_in_a_fixture_is_the_cases_own_affair(place):
    place.case(assertions=[NOTHING], files={"fixture/.agents/skills/x/SKILL.md": "---\nname: a: b\n---\n"})
    assert run(place, "--target", "scripted", "--profile", "headless").summary.passed == 1


def mcp_row(command, *arguments):
    config = {"serverName": "notes", "transport": "stdio", "command": command, "args": list(arguments)}
    return {"id": "notes", "name": "@deepseek-ai/dsh-mcp-client", "config": config}


@pytest.mark.parametrize("words", [["no-such-server"], [sys.executable, "-c", "raise SystemExit(1)"]])
def test_an_mcp_server_that_cannot_start_stops_the_run_before_any_model_call(place, model, words):
    place.case()
    with pytest.raises(Refused, match=r"mcp-client\(notes\)"):
        run(place, "--patch", place.write("mcp.yml", [{"insert": [mcp_row(*words)]}]))
    assert model.requests == []


def test_doctor_lists_what_loaded_and_what_is_left_out(place):
    home = everyday_home(
        place, patch=str([{"insert": [mcp_row(sys.executable, str(place.write("notes/server.py", SERVER)))]}])
    )
    findings = place.json("doctor", "--home", home, exit_code=2)["findings"]
    loaded = "\n".join(finding["detail"] for finding in findings if finding["topic"] == "loaded")
    assert (
        "plugins: word-count\nskills: deploy, review\ninstructions: $DSH_HOME/AGENTS.md\nMCP servers: notes" in loaded
    ), findings


def test_questions_get_the_replies_in_order_and_then_none(place, model):
    question = {"id": "q", "question": "Which?", "options": [{"label": "First"}, {"label": "Second"}]}
    model.replies = [tool("ask_user_question", questions=[question])] * 3
    place.case(assertions=[{"kind": "execution-health"}], replies=["second", "Neither, ask-free-7"])
    stored = place.runs("run", "demo", "--profile", "web")[0]
    results = [call.text for call in stored.artifacts("one", 1).trace.calls()]
    assert stored.card.summary.passed == 1
    assert '"selected":["Second"]' in results[0] and "ask-free-7" in results[1] and DECIDE_YOURSELF in results[2]
    assert "ask-free-7" not in str(model.requests[1].body) and "ask-free-7" in sent(model)


def test_an_old_dsh_on_the_path_is_named_and_the_bundled_one_can_be_chosen(place, model, monkeypatch):
    script = (
        """[ "$1" = --version ] && echo 0.1.0-rc.8 && exit; echo 'Error: profile "sdk" does not exist' >&2; exit 1"""
    )
    program = place.write(place.base / "bin/dsh", f"#!/bin/sh\n{script}\n", 0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    place.case(assertions=[NOTHING])
    with pytest.raises(Refused, match=rf"0\.1\.0-rc\.8 \({program}\).*--dsh bundled"):
        run(place)
    assert run(place, "--dsh", "bundled").setup.runtime == "bundled"


@downloads
def test_the_latest_release_is_recorded_by_its_version(place):
    place.case(assertions=[NOTHING])
    assert run(place, "--target", "scripted", "--dsh", "latest").setup.dsh_version[0].isdigit()
