"""The files of dsh-evals-promptfoo, unchanged."""

import pytest
from support import bash, tool

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.cases.selection import catalog
from dsh_bench.errors import BenchError

SCRIPT = "file://../../dist/src/assertions.js"


def load(place, domain="qa"):
    return catalog(place.project).load(domain)


def test_files_and_defaults_merge_in_order(place):
    place.write("datasets/qa.yaml", "description: Root first\nvars: {prompt: zero}\n")
    place.write(
        "datasets/qa/_defaults.yaml",
        f"""assert:
  - {{type: latency, threshold: 5000}}
  - {{type: javascript, value: "{SCRIPT}:executionHealth", config: {{allowToolErrors: [read]}}}}
""",
    )
    place.write(
        "datasets/qa/more.yml",
        f"""- metadata: {{caseId: own-health, category: smoke, owner: team}}
  vars: {{prompt: one}}
  assert:
    - {{type: equals, value: no}}
    - {{type: javascript, value: "{SCRIPT}:executionHealth"}}
    - {{type: javascript, value: "{SCRIPT}:toolBehavior", config: {{forbidden: bash}}}}
    - {{type: javascript, value: "{SCRIPT}:rootMetrics"}}
- vars: {{prompt: two}}
  options: {{disableDefaultAsserts: true}}
""",
    )
    root, own, bare = load(place).cases
    assert [root.id, own.id, bare.id] == ["root-first", "own-health", "more-2"]
    assert root.assertions[0].allow_tool_errors == ("read",)
    assert [each.kind for each in own.assertions] == ["execution-health", "limits", "answer-equals", "tool-behavior"]
    health, _latency, equals, behavior = own.assertions
    assert (health.allow_tool_errors, equals.value, behavior.scope, behavior.forbidden) == ((), "no", "root", ("bash",))
    assert [each.kind for each in bare.assertions] == ["execution-health"]
    assert own.tags == ("smoke",)


def test_the_deterministic_types(place):
    place.write("datasets/qa/want.txt", "Paris\n")
    expectations = [
        ({"type": "equals", "value": {"city": "Paris"}}, True),
        ({"type": "contains", "value": "{{ city }}"}, True),
        ({"type": "contains", "value": "file://want.txt"}, True),
        ({"type": "icontains", "value": "PARIS"}, True),
        ({"type": "contains-any", "value": ["Rome", "Paris"]}, True),
        ({"type": "contains-all", "value": "Rome, Paris"}, False),
        ({"type": "starts-with", "value": "{"}, True),
        ({"type": "regex", "value": "^Paris"}, False),
        ({"type": "is-json", "metric": "shape"}, True),
    ]
    expectations += [
        (each | {"type": f"not-{each['type']}", "metric": None}, not holds) for each, holds in expectations
    ]
    case = {"vars": {"prompt": "Where?", "city": "Paris"}, "assert": [each for each, _ in expectations]}
    place.write("datasets/qa/a.yaml", case)
    trial = place.trial("""echo '{"city": "Paris"}'""", suite="qa")
    assert [result.passed for result in trial.assertions[1:]] == [holds for _, holds in expectations]
    assert trial.metrics == {"shape": 1}


@pytest.mark.parametrize(
    ("path", "extra", "message"),
    [
        ("qa/a.yaml", {"assert": [{"type": "similar", "value": "x", "provider": "p"}]}, '"similar" is not supported'),
        ("qa/a.yaml", {"assert": [{"type": "javascript", "value": "output > 1"}]}, '"javascript" is supported only'),
        ("qa/a.yaml", {"assert": [{"type": "equals", "value": "x", "transform": "y"}]}, "transform: unknown key"),
        ("qa/a.yaml", {"assert": [{"type": "equals", "value": "file://../../.env"}]}, "a hidden file"),
        ("qa/a.yaml", {"assert": [{"type": "javascript", "value": f"{SCRIPT}:executionHealth"}] * 2}, "two execution"),
        ("qa/a.yaml", {"asserts": []}, 'did you mean "assert"'),
        ("qa/a.yaml", {"threshold": 0.5}, "not supported"),
        ("qa/a.yaml", {"metadata": {"domain": "other"}}, 'in the domain "qa"'),
        ("qa/deep/a.yaml", {}, "nested this deep"),
    ],
)
def test_what_cannot_be_honoured_is_a_load_error(place, path, extra, message):
    place.write(f"datasets/{path}", {"vars": {"prompt": "Hi"}, **extra})
    with pytest.raises(BenchError, match=message):
        load(place)


def test_a_repeated_case_id_is_an_error(place):
    place.write("datasets/qa.yaml", [{"metadata": {"caseId": "a"}, "vars": {"prompt": text}} for text in "xy"])
    with pytest.raises(BenchError, match='also has the id "a"'):
        load(place)


def test_candidate_yaml_gives_the_route_the_working_folder_and_more_redaction(place, server, model):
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


def test_with_no_suite_named_all_run_and_a_broken_one_blocks_none(place):
    place.case()
    place.case(suite="broken", assertions=[])
    place.write("datasets/qa.yaml", {"vars": {"prompt": "Hi"}, "assert": [{"type": "equals", "value": "Hi"}]})
    document = place.json("run", "--agent-cmd", place.agent("touch done.txt; cat"), exit_code=2)
    assert [(card["suiteId"], card["summary"]["passed"]) for card in document["runs"]] == [("demo", 1), ("qa", 1)]


def test_a_model_name_alone_chooses_the_model_on_the_deepseek_route(place, model):
    place.write(".env", "CANDIDATE_MODEL_NAME=deepseek-v4-pro\nCANDIDATE_BASE_URL=\nCANDIDATE_API_KEY=\n")
    place.case()
    setup = place.run().card.setup
    assert (setup.model, setup.route) == ("deepseek-v4-pro", "deepseek-key")
    assert {(request.body["model"], request.key) for request in model.requests} == {("deepseek-v4-pro", model.key)}


def test_an_answer_in_a_variables_file_is_not_in_the_working_folder(place):
    place.write("config/candidate.yaml", "cwd: ../work")
    for name in ("want.txt", "task.txt"):
        place.write(f"work/{name}", "text")
    variables = {"prompt": "file://../work/task.txt", "want": "file://../work/want.txt"}
    place.write("datasets/qa.yaml", {"vars": variables, "assert": [{"type": "equals", "value": "{{want}}"}]})
    assert [member.path for member in load(place).cases[0].fixture.files] == ["task.txt"]
