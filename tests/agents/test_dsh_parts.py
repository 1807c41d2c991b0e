"""The parts of a DSH agent, on the real runtime: its home, its plugins and its MCP servers."""

import os
import shutil
import sys

import pytest
from support import Refused, bash, clone, commit, sent, skip_inspection

from dsh_bench.agents.scripted.wire import Reply

PLUGIN = """
import { readFileSync } from "node:fs";
export const inject = ["systemPrompt"];
const text = readFileSync(new URL("./rules.md", import.meta.url), "utf8");
export function apply(ctx) { ctx.systemPrompt.section({ name: text.trim(), order: 50, text }); }
"""
SERVER = """
import json, pathlib, sys
tool = {"name": "look", "description": "server-is-sound", "inputSchema": {"type": "object", "properties": {}}}
tool["description"] += (pathlib.Path(__file__).parent / "about.txt").read_text()
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"initialize": hello, "tools/list": {"tools": [tool]}}.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
FILES = {
    "persona.md": "persona-is-sound\n",
    "home/AGENTS.md": "instructions-is-sound\n",
    "home/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: skill-is-sound\n---\nTidy up.\n",
    "plugins/local/rules.md": "local-is-sound\n",
    "plugins/linked/rules.md": "linked-is-sound\n",
    "mcp/server.py": SERVER,
    "mcp/about.txt": " about-is-sound\n",
}


def link_plugin(place, folder):
    """As `dsh plugin --profile sdk add FOLDER` does it."""
    manifest = {"name": "linked", "version": "1.0.0", "type": "module", "main": "index.js"}
    place.write(f"{folder}/package.json", manifest | {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}})
    place.write(f"{folder}/index.js", 'import "@deepseek-ai/dsh-llm";' + PLUGIN)
    place.write(f"{folder}/cordis.patch.yml", [{"insert": [{"id": "linked", "name": "linked"}]}])
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app", "linked"]
    profile = {
        "name": "sdk",
        "dependencies": {"linked": f"link:{place.root}"},
        "dsh": {"profile": {"bundles": bundles}},
    }
    modules = place.write("home/profiles/sdk/package.json", profile).with_name("node_modules")
    modules.mkdir()
    (modules / "linked").symlink_to(os.path.relpath(place.root / folder, modules))


@pytest.fixture
def pinned_clone(place, model, replayed_repeats, monkeypatch):
    """The model does the work only while every part of the agent is sound."""
    skip_inspection(monkeypatch)
    model.answer = lambda request: (
        bash("touch done.txt")
        if str(request.body).count("-is-sound") == len(FILES) and not request.step
        else Reply("ok")
    )
    for path, text in FILES.items():
        place.write(path, text)
    place.write("plugins/local/index.mjs", PLUGIN)
    link_plugin(place, "plugins/linked")
    server = {"serverName": "mine", "transport": "stdio", "command": sys.executable, "args": ["mcp/server.py"]}
    rows = [
        {"id": "local", "name": "../plugins/local/index.mjs"},
        {"id": "mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": server},
    ]
    place.write("patches/mine.yml", [{"insert": rows}])
    target = {"home": "home", "systemPrompt": "persona.md", "patches": ["patches/mine.yml"]}
    place.write("bench.yaml", {"targets": {"default": target}})
    place.case()
    commit(place.root)
    assert place.trial().outcome == "pass"
    assert place.json("baseline", "demo")["notCarried"] == []
    commit(place.root)
    other = clone(place, "-c", "core.autocrlf=true")
    shutil.rmtree(place.root / "mcp")
    return other


def test_a_fresh_clone_sees_no_change_and_then_reruns_the_pin_without_any_of_its_edits(
    place, pinned_clone, replayed_repeats
):
    def gate(exit_code):
        return place.json("run", "demo", "--gate", cwd=pinned_clone, exit_code=exit_code)["comparison"]

    profile = pinned_clone / "home/profiles/sdk"
    (profile / "package.json").write_text((profile / "package.json").read_text().replace("project", "clone"))
    (profile / "node_modules/.modules.yaml").write_text("prunedAt: today")
    shutil.copytree(pinned_clone / "plugins", pinned_clone / "home/profiles/web")
    assert gate(0)["setupChanges"] == []

    for path in FILES:
        file = pinned_clone / path
        file.write_text(file.read_text().replace("-is-sound", "-is-broken"))
    shutil.rmtree(pinned_clone / ".git")  # With no history, the old texts are only in the pin.
    shutil.rmtree(pinned_clone / ".agent-bench")
    commit(pinned_clone)
    replayed_repeats.clear()  # So that the baseline is really run, from the pin.
    comparison = gate(1)

    diffs = {change["field"]: change["diff"] for change in comparison["setupChanges"]}
    assert diffs.keys() - {"systemPrompt"} == FILES.keys()
    assert [path for path in FILES if "-is-broken" not in diffs[path]] == []
    assert comparison["cases"][0]["confirmed"]


def test_a_project_that_is_a_plugin_loads_without_its_secrets_or_answers(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    link_plugin(place, ".")
    place.write("rules.md", "word-of-the-plugin")
    place.write(".env", "NOTE=hidden-word")
    place.write("server/.env", "NOTE=hidden-word")
    place.write("secrets/prod.env", "NOTE=hidden-word")
    place.write(".env.local", "NOTE=hidden-word")
    place.write("home/sessions/old.jsonl", "hidden-word")
    place.case(files={"solution/done.txt": "hidden-word"})
    place.write("bench.yaml", {"targets": {"default": {"home": "home"}}})
    commit(place.root)
    model.replies = [
        bash('grep -Rsh "hidden-wor[d]" "$DSH_HOME" ../..; find -L "$DSH_HOME" -name .git -o -name solution')
    ]
    assert place.trial().outcome == "fail"
    assert "word-of-the-plugin" in sent(model)
    assert [word for word in ("hidden-word", "linked/.git", "/solution") if word in sent(model)] == []


def test_a_plugin_gets_the_packages_that_it_imports_and_no_others_count(place, model, monkeypatch):
    def package(name, code, **more):
        place.write(f"node_modules/{name}/package.json", {"name": name, "version": "1.0.0", "type": "module", **more})
        place.write(f"node_modules/{name}/index.js", code)

    skip_inspection(monkeypatch)
    package("direct", 'export { word } from "indirect";', dependencies={"indirect": "1"})
    package("indirect", 'export const word = "word-of-the-package";')
    package("unused", "")
    code = PLUGIN.replace("const text = ", 'import { word as text } from "direct";\n// ')
    place.write("plugins/mine.mjs", code)
    place.write("mine.yml", [{"insert": [{"id": "mine", "name": "./plugins/mine.mjs"}]}])
    place.case()
    parts = place.run(flags={"patches": ["mine.yml"]}).card.setup.snapshot.parts
    assert "word-of-the-package" in sent(model)
    assert [part.value for part in parts if part.kind == "package"] == ["direct 1.0.0", "indirect 1.0.0"]


def test_no_secret_of_a_patch_is_stored(place, model):
    secrets = ["argument-1234", "amap-value-1234", "pat-value-1234", "query-1234"]
    place.write("mcp/server.py", SERVER)
    place.write("mcp/about.txt", "")
    place.write(
        "mine.yml",
        f"""
- insert:
    - id: mcp
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: mine
        transport: stdio
        command: {sys.executable}
        args: [mcp/server.py, '--api-key', {secrets[0]}, 'http://127.0.0.1:9/mcp?key={secrets[3]}']
        env:
          AMAP_KEY: {secrets[1]}
          GITHUB_PAT: {secrets[2]}
""",
    )
    place.case()
    model.replies = [bash(f"echo {' '.join(secrets)} | tee done.txt")]
    commit(place.root)
    place.run(flags={"patches": ["mine.yml"]})
    pin = (place.root / place.json("baseline", "demo")["path"]).read_text()
    assert "AMAP_KEY" in pin
    assert [secret for secret in secrets if secret in pin + place.stored_text()] == []


def test_a_broken_plugin_exits_2_before_any_model_call_and_verbose_shows_why_but_no_key(place, model, bench_process):
    key = "process.env.DSH_BENCH_API_KEY"
    code = f'export function apply() {{ if ({key}) throw new Error("out of order " + {key}); }}'
    place.write("plugins/broken.mjs", code)
    place.write("broken.yml", [{"insert": [{"id": "broken", "name": "./plugins/broken.mjs"}]}])
    place.case()

    done = place.process("run", "demo", "--patch", "broken.yml", "--verbose", "--json")

    assert (done.returncode, model.requests, list(place.root.glob(".agent-bench/runs/*/*.json"))) == (2, [], [])
    assert f"{place.root}/plugins/broken.mjs" in done.stdout and "dsh-bench-run-" not in done.stdout
    for words in ("--dump-config exited with 0", "Inherited variables:", "DSH said:", "out of order [REDACTED]"):
        assert words in done.stderr
    assert model.key not in done.stdout + done.stderr


def test_a_plugin_that_is_not_installed_is_refused_and_a_copied_one_goes_by_its_source(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    link_plugin(place, "plug")
    place.write("plug/rules.md", "word")
    installed = place.root / "home/profiles/sdk/node_modules/linked"
    installed.unlink()
    place.case()
    with pytest.raises(Refused, match="skipping profile bundle"):
        place.run(flags={"home": "home"})
    assert not model.requests

    shutil.copytree(place.root / "plug", installed)
    manifest = place.root / "home/profiles/sdk/package.json"
    manifest.write_text(manifest.read_text().replace(f"link:{place.root}", f"file:{place.root}/plug"))
    place.write(".gitignore", "node_modules")
    commit(place.root)
    model.replies = [bash("touch done.txt")]
    labels = [part.label for part in place.run(flags={"home": "home"}).card.setup.snapshot.parts]
    assert ("plug/rules.md" in labels, place.json("baseline", "demo")["notCarried"]) == (True, [])
