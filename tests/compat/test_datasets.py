"""The files of dsh-evals-promptfoo, unchanged."""

import pytest

from dsh_bench.cases.selection import catalog
from dsh_bench.errors import BenchError

SCRIPT = "file://../../dist/src/assertions.js"
CHECKED = {"assert": [{"type": "is-json"}]}


def load(place, domain="qa"):
    return catalog(place.project).load(domain)


def test_files_and_defaults_merge_in_order(place):
    place.write("datasets/qa.yaml", "description: Root first\nvars: {prompt: zero}\nassert: [{type: is-json}]\n")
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
  assert: [{{type: javascript, value: "{SCRIPT}:executionHealth"}}]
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
        ("qa/a.yaml", {}, "any answer would pass"),
        ("qa/a.yaml", {"assert": [{"type": "javascript", "value": f"{SCRIPT}:rootMetrics"}]}, "any answer would"),
        ("qa/a.yaml", {"assert": [{"type": "contains-any", "value": '"a,b'}]}, "must end with a quote"),
        ("qa/a.yaml", {"assert": [{"type": "contains-any", "value": '"a" b'}]}, "must end with a quote"),
        ("qa/a.yaml", {"assert": [{"type": "equals", "value": "{{promt}}"}]}, 'did you mean "prompt"'),
        ("qa/a.yaml", {"vars": {"prompt": "{{ a | upper }}", "a": "x"}, **CHECKED}, "not a plain variable"),
        ("qa/a.yaml", {"vars": {"prompt": "{{a}}" * 5000, "a": "x" * 5000}, **CHECKED}, "too much text"),
        ("qa/deep/a.yaml", {}, "nested this deep"),
    ],
)
def test_what_cannot_be_honoured_is_a_load_error(place, path, extra, message):
    place.write(f"datasets/{path}", {"vars": {"prompt": "Hi"}, **extra})
    with pytest.raises(BenchError, match=message):
        load(place)


def test_a_repeated_case_id_is_an_error(place):
    place.write(
        "datasets/qa.yaml", [{"metadata": {"caseId": "a"}, "vars": {"prompt": text}, **CHECKED} for text in "xy"]
    )
    with pytest.raises(BenchError, match='also has the id "a"'):
        load(place)


def test_an_answer_in_a_variables_file_is_not_in_the_working_folder(place):
    place.write("config/candidate.yaml", "cwd: ../work")
    for name in ("want.txt", "task.txt"):
        place.write(f"work/{name}", "text")
    variables = {"prompt": "file://../work/task.txt", "want": "file://../work/want.txt"}
    place.write("datasets/qa.yaml", {"vars": variables, "assert": [{"type": "equals", "value": "{{want}}"}]})
    assert [member.path for member in load(place).cases[0].fixture.files] == ["task.txt"]


def test_a_case_may_rely_on_defaults_only_if_they_look_at_its_work(place):
    place.write("datasets/qa/a.yaml", {"vars": {"prompt": "Hi"}})
    place.write("datasets/qa/_defaults.yaml", CHECKED)
    assert load(place).cases[0].assertions[1].kind == "answer-is-json"
    place.write("datasets/qa/_defaults.yaml", {"assert": [{"type": "latency", "threshold": 5000}]})
    with pytest.raises(BenchError, match="any answer would pass"):
        load(place)


@pytest.mark.parametrize(
    ("written", "items"),
    [
        ('"1,000","b"', ("1,000", "b")),
        (' a ,, " b " , c"d,', ("a", " b ", 'c"d')),
        (r'"say ""hi""", "\"\\\n"', ('say "hi"', r'"\\n')),
    ],
)
def test_a_list_in_one_text_is_split_outside_its_quotes(place, written, items):
    place.write("datasets/qa.yaml", {"vars": {"prompt": "Hi"}, "assert": [{"type": "contains-all", "value": written}]})
    assert load(place).cases[0].assertions[1].value == items


@pytest.mark.parametrize(
    ("prompt", "task"),
    [
        ("Read {{file}} {{ times }} times", "Read src/a.py 3 times"),
        ("file://task.txt", "Fix src/a.py"),
        ("Do this: {{notes}}", "Do this: Fix src/a.py"),
        ("Explain {{ user.file }} and {% if x %}", "Explain {{ user.file }} and {% if x %}"),
        ("Explain {{prompt}}", "Explain {{prompt}}"),
        ("Explain {% raw %}{{file}}{% endraw %}", "Explain {{file}}"),
    ],
)
def test_a_prompt_is_filled_with_the_variables_that_its_case_defines(place, prompt, task):
    place.write("datasets/task.txt", "Fix {{file}}")
    variables = {"prompt": prompt, "file": "{{folder}}/a.py", "folder": "src", "times": 3, "notes": "file://task.txt"}
    place.write("datasets/qa.yaml", {"vars": variables, **CHECKED})
    assert load(place).cases[0].task == task


def test_a_native_task_is_no_template(place):
    place.case(task="Explain {{id}} and {% raw %}x{% endraw %}")
    assert load(place, "demo").cases[0].task == "Explain {{id}} and {% raw %}x{% endraw %}"
