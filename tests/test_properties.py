"""What must hold for every input. The examples are the same on every run."""

import json
import os
import tempfile
from pathlib import Path

import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec
from pydantic_core import PydanticCustomError

from dsh_bench.cases.native import CaseFile
from dsh_bench.checks.base import confined_path
from dsh_bench.checks.files import AllowedPaths, _ignore_line
from dsh_bench.documents.reading import read_document
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError
from dsh_bench.files.overlay import LeavesWorkspace, Overlay
from dsh_bench.files.tree import Tree
from dsh_bench.redaction import Redactor
from dsh_bench.results.formats import parse_scorecard
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Scorecard, Trial
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Usage

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def joined(*pieces, size=8):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=size).map("".join)


any_text = st.text(st.characters() | st.sampled_from("\ud800\0\"\\\n'"), max_size=30)
paths = joined("a", "b", "..", ".", "/", "/", "\\", "C:", "\0", " ", "~")
routes = st.lists(st.sampled_from(["a", "b", "l", "m", "..", "work"]), min_size=1, max_size=3).map("/".join)


@seeded
@given(paths)
def test_an_accepted_path_stays_inside(path):
    try:
        clean = confined_path(path)
    except PydanticCustomError:
        return
    assert Path(os.path.normpath(os.path.join("/base/root", clean))).is_relative_to("/base/root")
    assert confined_path(clean) == clean


@seeded
@given(st.dictionaries(st.sampled_from(["l", "m", "a/l", "a/m"]), routes), st.booleans(), st.lists(routes, min_size=5))
def test_no_arrangement_of_links_leads_a_check_outside(links, overlaid, asked):
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        (base / "work").mkdir()
        overlay = Overlay(str(base / "work"), str(base / "aside"))
        for name in ("b", "a/b", "work/b", "work/a/b", "hidden/a", "hidden/l/b"):
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).write_text("inside" if name.startswith("work") else "outside")
        for name, target in links.items():
            (base / "work" / name).symlink_to(target)
        if overlaid:
            overlay.lay(Tree.read(base / "hidden"))
        for path in (path for path in map(os.path.normpath, asked) if not path.startswith("..")):
            try:
                found = overlay.locate(path)
            except LeavesWorkspace:
                continue
            assert not (found and os.path.isfile(found)) or Path(found).read_text() == "inside"


@seeded
@given(joined("a", "*", "**", "/", "[", "]", "!", "-", "^", "\\", " ", "#", "?", "\n", "z"))
def test_an_accepted_glob_can_be_matched(glob):
    try:
        assertion = validate(AllowedPaths, {"kind": "allowed-paths", "paths": glob}, "file")
    except BenchError:
        return
    GitIgnoreSpec.from_lines(map(_ignore_line, assertion.paths)).match_file("a")


@seeded
@given(st.text('ghijkl0123/+"\\é\n', min_size=8, max_size=30), any_text, any_text, st.integers(1, 80))
def test_a_known_secret_never_survives(secret, before, after, limit):
    redact, text = Redactor([secret]), before + secret + after
    assert secret not in redact(text)
    assert secret not in redact.clip(text, limit)
    redact(text).encode()
    ((key, [value]),) = json.loads(redact.json(json.dumps({text: [text]}))).items()
    assert secret not in key
    assert secret not in value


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


texts, amounts = st.text(max_size=10), st.floats(0, 1e9)
trials = st.builds(
    Trial,
    reason=texts,
    answer=texts,
    assertions=st.lists(st.builds(AssertionResult, detail=texts, error=st.booleans()), max_size=2),
    metrics=st.dictionaries(texts, amounts, max_size=2),
    usage=st.none() | st.builds(Usage, input_tokens=st.integers(0, 2**60)),
    cost_usd=st.none() | amounts,
)


@seeded
@given(st.lists(st.builds(CaseResult, id=texts, trials=st.lists(trials, max_size=2)), max_size=3), texts)
def test_a_scorecard_survives_the_round_trip(cases, prompt):
    setup = {"target": "t", "systemPrompt": prompt}
    card = Scorecard(run_id="r", suite_id="s", started_at="", setup=setup, cases=cases, summary=summarize(cases))
    assert parse_scorecard(card.model_dump_json(indent=2), Path("card.json")) == card
