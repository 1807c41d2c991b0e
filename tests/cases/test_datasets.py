"""The files of dsh-evals-promptfoo, unchanged."""

import pytest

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


def test_an_answer_in_a_variables_file_is_not_in_the_working_folder(place):
    place.write("config/candidate.yaml", "cwd: ../work")
    for name in ("want.txt", "task.txt"):
        place.write(f"work/{name}", "text")
    variables = {"prompt": "file://../work/task.txt", "want": "file://../work/want.txt"}
    place.write("datasets/qa.yaml", {"vars": variables, "assert": [{"type": "equals", "value": "{{want}}"}]})
    assert [member.path for member in load(place).cases[0].fixture.files] == ["task.txt"]
