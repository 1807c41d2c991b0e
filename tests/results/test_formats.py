"""Scorecards of every format version stay readable."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeded

from dsh_bench.errors import BenchError
from dsh_bench.results.formats import parse_scorecard
from dsh_bench.results.record import VERSION
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Scorecard, Trial
from dsh_bench.results.store import read_run
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Usage

KEPT = Path(__file__).parent / "scorecards"


def within(old, new):
    """Whether all of `old` is still there. Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_version_opens(place, version):
    path = KEPT / f"version-{version}.json"
    assert [case.outcome for case in read_run(path).card.cases] == ["error", "fail", "pass"]
    assert "done.txt" in place.bench("show", path).stdout


def test_the_current_version_loses_nothing():
    path = KEPT / f"version-{VERSION}.json"
    assert within(json.loads(path.read_bytes()), read_run(path).card.model_dump(mode="json"))


@pytest.mark.parametrize("change", [{}, {"cases": "in another shape"}])
def test_a_newer_version_gets_a_clear_message(place, change):
    newer = json.loads((KEPT / "version-1.json").read_bytes()) | {"version": VERSION + 1} | change
    with pytest.raises(BenchError, match=f"has format {VERSION + 1}.*upgrade dsh-bench"):
        read_run(place.write("newer.json", newer))


for record in (AssertionResult, CaseResult, Trial, Usage):
    record.model_rebuild()  # Hypothesis reads the signature, which is only made on first use.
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


@pytest.mark.parametrize(
    "text", ["# Notes", "", '{"name": "mine",', "[]", b"\xff\0", 'It has "schema": "dsh-bench/scorecard" in it.']
)
def test_a_file_of_the_users_is_never_called_fit_to_delete(place, text):
    done = place.bench("show", place.write("notes.json", text))
    assert (done.returncode, "not a scorecard" in done.stderr, "delete it" in done.stderr) == (2, True, False)


def test_a_scorecard_that_was_cut_short_is_called_damaged(place):
    cut = (KEPT / f"version-{VERSION}.json").read_bytes()[:200]
    assert "the scorecard is damaged" in place.bench("show", place.write("cut.json", cut)).stderr
