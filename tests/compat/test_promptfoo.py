"""The config/candidate.yaml of dsh-evals-promptfoo."""

from support import bash, skip_inspection, tool

from dsh_bench.agents.scripted.wire import Reply


def test_candidate_yaml_gives_the_route_the_working_folder_and_more_redaction(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    place.write(
        "config/candidate.yaml",
        """model: {nameEnv: MY_MODEL, baseUrlEnv: MY_URL, apiKeyEnv: MY_ACCESS}
provider: deepseek-official
cwd: ..
patches: [empty.yml]
evalData: {additionalSecretKeys: [description], additionalSecretPaths: ["root.toolCalls.*.parsedArguments.pattern"]}
""",
    )
    place.write("config/empty.yml", "[]\n")
    place.write(".env", f"MY_MODEL=local\nMY_URL={model.url}\nMY_ACCESS=candidate-access\n")
    for path in ("notes.txt", "build/out.txt", "src/kept.log", "src/other.log", ".git/HEAD"):
        place.write(path, "text")
    place.write(".gitignore", "build/\n*.log\n")
    place.write("src/.gitignore", "!kept.log\n")
    place.write("datasets/问答.yaml", {"vars": {"prompt": "Look."}, "assert": [{"type": "cost", "threshold": 1}]})
    place.write("bench.yaml", {"prices": {"local": {"cacheHit": 0, "cacheMiss": 1, "output": 1}}})
    place.case()
    model.replies = [bash("find . -type f | LC_ALL=C sort"), tool("glob", pattern="private-pattern"), Reply("ok")]
    run = place.run(suite="问答")
    assert run.card.cases[0].outcome == "pass"
    assert {(request.key, request.body["model"]) for request in model.requests} == {("candidate-access", "local")}
    listing, glob = run.artifacts("问答-1", 1).trace.calls()
    files = "./.gitignore ./notes.txt ./src/.gitignore ./src/kept.log"
    assert listing.text.split() == files.split()
    assert ("Run it" in listing.arguments, "private-pattern" in glob.arguments) == (False, False)
