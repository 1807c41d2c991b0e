"""A case file means what it says, or is refused with its place and cause."""

import json
import os

import pytest
from support import DONE

from dsh_bench.cases.selection import catalog
from dsh_bench.errors import BenchError

HEAD = "id: one\ntask: Do it.\n"
CLEAN = HEAD + "assertions:\n  - kind: file-contains\n    path: a\n    value: {}\n"


def load(place, content=None, name="case.yaml"):
    if content is not None:
        place.write(f"benchmarks/demo/one/{name}", content)
    return catalog(place.project).load("demo").cases[0]


def refusal(place, content=None, name="case.yaml"):
    with pytest.raises(BenchError) as caught:
        load(place, content, name)
    assert all("benchmarks" in problem.place and problem.hint for problem in caught.value.problems)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "asertions: []", 'asertions: unknown key (did you mean "assertions"?)'),
        (HEAD, "would check nothing"),
        (HEAD + "assertions: []", "would check nothing"),
        (CLEAN.format('""'), "assertions[0].value: is empty"),
        (CLEAN.format(""), "assertions[0].value: must be text"),
        (CLEAN.format("a\n    value: b"), 'case.yaml:7: the key "value" is repeated'),
        (CLEAN.format("a").replace("contains", "contain"), 'did you mean "file-contains"?'),
        (CLEAN.format("(").replace("contains", "matches"), "not a valid regular expression"),
        (CLEAN.format("a").replace("path: a", "path: ../a"), "leaves its folder"),
        (CLEAN.format("a").replace("path: a", "path: C:\\a"), "leaves its folder"),
        (CLEAN.format("a").replace("id: one", "id: ../x"), "not a valid id"),
        (CLEAN.format("a") + "allowedPaths: [/etc]", "leaves its folder"),
        (CLEAN.format("a") + "allowedPaths: ['[z-a]']", "not a valid glob"),
        (CLEAN.format("a") + "timeoutSeconds: nan", "timeoutSeconds"),
        (CLEAN.format("a") + "---\nid: two", "more than one YAML document"),
        (CLEAN.format("!important x"), "YAML tag"),
        (CLEAN.format("a: b"), "case.yaml:6:13: not valid YAML"),
        (HEAD + "assertions: [{kind: file-equals-expect, path: a, expect: b}]", "expect/b does not exist"),
        (HEAD + "assertions: [{kind: file-unchanged, path: a}]", "fixture/a does not exist"),
        (CLEAN.format("é").encode("cp1252"), "case.yaml:6: the text is not UTF-8"),
        ("", "must be a mapping"),
        (CLEAN.format("a").replace("id: ", "id:\xa0"), "no-break space"),
        (f"```yaml\n{CLEAN}```", "remove the ```"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_case_is_refused(place, text, words):
    assert words in refusal(place, text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"id": "a", "id": "b"}', "is repeated"),
        ('{"id": "a",}', "case.json:1:"),
        ('{"task": "\\ud800"}', "surrogate"),
        ('{"\\ud800": 1}', "unknown key"),
        ('{"assertions": [{"kind": "\\ud800"}]}', "kind"),
    ],
)
def test_bad_json_is_refused(place, text, words):
    assert words in refusal(place, text, "case.json")


@pytest.mark.parametrize("value", ["007", "no", "1.10", "12:30", "2026-01-01", "0", "0x1F", "true", "null", "1e3"])
def test_yaml_keeps_the_characters_typed(place, value):
    assert load(place, CLEAN.format(value)).assertions[0].value == value


def test_merge_keys_give_way_to_earlier_and_to_own_keys(place):
    shared = "x-a: &a {kind: file-contains, path: a}\nx-b: &b {path: b, value: b}\n"
    assertion = load(place, HEAD + shared + "assertions: [{<<: [*a, *b], value: own}]").assertions[0]
    assert (assertion.path, assertion.value) == ("a", "own")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["case.json", "case.yaml"])
def test_a_file_saved_on_windows_is_the_same_case(place, name, encoding):
    text = json.dumps({"id": "one", "task": "修复", "assertions": [DONE]}, indent=1, ensure_ascii=False)
    place.write("benchmarks/demo/one/fixture/a", "a\nb\n")
    clean = load(place, text, name).fingerprint
    place.write("benchmarks/demo/one/fixture/a", "a\r\nb\r\n")
    assert load(place, text.replace("\n", "\r\n").encode(encoding), name).fingerprint == clean


@pytest.mark.parametrize("target", ["../expect", "/etc", "link", "../fixture/a"])
def test_a_link_that_leaves_the_fixture_or_loops_is_refused(place, target):
    (place.case(files={"fixture/a": "", "expect/a": ""}) / "fixture/link").symlink_to(target)
    assert "the link" in refusal(place)


@pytest.mark.parametrize("name", ["fixture/pipe", "case.json"])
def test_a_named_pipe_is_refused_unread(place, name):
    path = place.case(files={"fixture/a": ""}) / name
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    assert "not a regular file" in refusal(place)


def test_all_problems_come_at_once_and_other_suites_still_run(place):
    place.case("one", task=" ", titel="x")
    place.case("two", assertions=[])
    place.case(suite="sound")
    assert len(refusal(place).splitlines()) == 3
    done = place.bench("run", "--agent-cmd", "touch done.txt", "--json")
    assert (done.returncode, json.loads(done.stdout)["summary"]["passed"]) == (2, 1)
