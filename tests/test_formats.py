"""Scorecards of every format version stay readable."""

import json
from pathlib import Path

import pytest

from dsh_bench.errors import BenchError
from dsh_bench.results.scorecard import VERSION
from dsh_bench.results.store import read_run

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


def test_history_names_a_damaged_scorecard_and_lists_the_rest(place):
    place.case()
    damaged, sound = place.run("true"), place.run("true")
    damaged.files.scorecard.write_bytes(damaged.files.scorecard.read_bytes()[:200])
    done = place.bench("history", "--json")
    assert sound.card.run_id in done.stdout
    assert f"{damaged.card.run_id}/demo.json" in done.stdout + done.stderr
