"""Any document is read or refused."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from strategies import any_text, joined, seeded

from dsh_bench.cases.native import CaseFile
from dsh_bench.documents.reading import read_document
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError

KEYS = [*CaseFile.keys(), "kind", "path", "value", "run", "criteria", "expectExitCode"]
WORDS = ["one", "command", "file-matches", "file-exists", "allowed-paths", "(?<"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | any_text, inner, max_size=4),
    max_leaves=10,
)


def read_case(place, name, content):
    path = place.write(name, content)
    try:
        return validate(CaseFile, read_document(path), path)
    except BenchError as error:
        assert all(problem.place.startswith(str(path)) and problem.cause for problem in error.problems)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=3), st.sampled_from(WORDS), values)
def test_any_values_are_read_or_refused(place, keys, kind, value):
    assertions = [{"kind": kind, "path": "a", "value": value}]
    read_case(place, "case.json", {"id": "one", "task": "x", "assertions": assertions, **keys})


@seeded
@given(joined(*"-:[]{},&*!|>'\"#?\t\n\n  a\0", "<<: ", "id: ", "task: ", "---\n", "*a", "&a ", size=20), st.binary())
def test_any_text_is_read_or_refused(place, text, data):
    for name in ("case.yaml", "case.json"):
        read_case(place, name, text)
        read_case(place, name, data)


@seeded
@given(st.text(min_size=1).filter(str.strip) | st.sampled_from(["007", "no", "null", "~", "1.10"]))
def test_json_and_yaml_give_the_same_case(place, text):
    case = {"id": "one", "task": text, "assertions": [{"kind": "file-contains", "path": "a", "value": text}]}
    read = read_case(place, "case.yaml", yaml.safe_dump(case))
    assert read == read_case(place, "case.json", case)
    assert (read.task, read.assertions[0].value) == ((text,), text)


def test_a_list_that_would_check_nothing_is_refused():
    case = {"id": "one", "task": "Do it.", "assertions": [{"kind": "answer-contains", "value": []}]}
    with pytest.raises(BenchError, match="would check nothing"):
        validate(CaseFile, case, "case.yaml")
