"""The tasks of cases from history: they give what the tests need, and not the fix."""

import json

import pytest
import yaml
from repositories import TESTS, checks, record, start
from support import Refused, sent

from dsh_bench.agents.scripted.wire import Reply

pytestmark = pytest.mark.usefixtures("toolchain")

LINE = "clean_text = raw.strip().lower()"
SOURCE = f"""\
def describe_port(raw, strict=False):
    {LINE}
    return f"{{clean_text}} is not a valid port"
"""


@pytest.fixture
def commit(place):
    start(place)
    tests = checks("a", port="a.describe_port(' X') == 'x is not a valid port'")
    return record(place, "Compute clean_text first (#12)", {"a.py": SOURCE, "tests/test_a.py": tests})


def new(place, *flags):
    """The case file, and what the command said."""
    made = place.json("new", "demo/one", "--from-commit", "HEAD", *flags)
    assert made["check"]["cases"] == [{"id": "one", "status": "proven", "remarks": []}]
    return yaml.safe_load((place.root / made["path"]).read_text()), made["notes"]


def test_a_task_gives_the_symptom_an_example_and_the_needs_but_not_a_telling_subject(place, commit):
    task = new(place)[0]["task"]
    for words in (
        "AttributeError",
        "def test_port(self):",
        "`def describe_port(raw, strict=False)`",
        '"is not a valid port"',
    ):
        assert words in task
    assert "clean_text" not in task


def test_check_warns_of_a_missing_name_and_of_a_leaked_fix(place, commit):
    place.case(commit=commit, assertions=[TESTS], task=f"Write `{LINE}`.")
    missing, leaked = place.json("check", "demo")["cases"][0]["remarks"]
    assert missing["detail"].splitlines() == ["def describe_port(raw, strict=False)", "is not a valid port"]
    assert LINE in leaked["detail"]


def test_a_draft_is_marked_and_gets_the_names_that_it_lacks(place, commit, judge):
    judge.replies = [Reply(json.dumps({"report": "I want `describe_port` to explain a bad port."}))]
    case, notes = new(place, "--draft")
    assert (case["tags"], notes) == (["model-written"], [])
    assert case["task"].startswith("I want") and '"is not a valid port"' in case["task"]
    assert "raw.strip" not in sent(judge)


@pytest.mark.parametrize("reply", [json.dumps({"report": f"Just write {LINE}."}), "No JSON"])
def test_a_draft_that_leaks_or_cannot_be_read_gives_way_to_the_plain_task(place, commit, judge, reply):
    judge.answer = lambda _request: Reply(reply)
    case, (note,) = new(place, "--draft")
    assert ("tags" in case, "What goes wrong today" in case["task"], "not drafted" in note) == (False, True, True)


def test_drafting_without_a_judge_is_refused(place, commit):
    with pytest.raises(Refused, match="there is no judge"):
        place.json("new", "demo", "--from-history", "--draft")
