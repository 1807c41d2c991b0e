"""Small DSH plugins and homes for tests."""

import json

WORD_COUNT = """
import { defineTool } from "@deepseek-ai/dsh-tools";
export const inject = ["tools"];
export function apply(ctx) {
  ctx.tools.register(defineTool({
    name: "word_count",
    description: "Count the words of a text.",
    parameters: { text: { type: "string", required: true } },
    output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
    execute: async ({ text }) => `${text.split(" ").length} words`,
  }));
  EXTRA
}
"""
ASKS_APPROVAL = (
    """ctx.on("tools/pre-execute", (call, next) => call.name === "word_count" ? { kind: "ask" } : next());"""
)
COUNTS = {
    "solution": {"calls": [{"tool": "word_count", "arguments": {"text": "a b"}}]},
    "assertions": [
        {"kind": "tool-behavior", "offered": ["word_count"], "results": [{"name": "word_count", "contains": "2 words"}]}
    ],
}


def plugin(place, folder, extra="", **manifest):
    own = {"name": "word-count", "version": "1.0.0", "type": "module", "main": "index.js"}
    place.write(folder / "package.json", own | {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}} | manifest)
    place.write(folder / "cordis.patch.yml", "- insert: [{id: word-count, name: word-count}]\n")
    place.write(folder / "index.js", WORD_COUNT.replace("EXTRA", extra))
    return folder


def skill(place, folder, name, description="Do it well"):
    return place.write(
        folder / "skills" / name / "SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\nGo.\n"
    )


def everyday_home(place, profile="web", app="web-app", patch="[]"):
    """With a plugin in one profile, instructions and skills."""
    home, bundles = place.home / ".dsh", ["@deepseek-ai/dsh-base", f"@deepseek-ai/dsh-{app}", "word-count"]
    folder = home / "profiles" / profile
    manifest = {"dependencies": {"word-count": "1.0.0"}, "dsh": {"profile": {"bundles": bundles}}}
    place.write(folder / "package.json", json.dumps(manifest))
    place.write(folder / "cordis.patch.yml", patch)
    plugin(place, folder / "node_modules/word-count")
    place.write(home / "AGENTS.md", "Always be brief.\n")
    skill(place, home, "deploy")
    skill(place, place.home / ".agents", "review")
    return home
