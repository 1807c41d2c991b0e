"""Saving a run survives a torn write, a full disk and odd text."""

import errno
import os
import sys

import pytest
from support import outcomes, stopped_run

from dsh_bench.results.recorder import Recorder
from dsh_bench.results.store import read_run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals")


def test_a_journal_line_cut_short_costs_only_its_own_trial(place):
    run = stopped_run(place)
    first = run.card.cases[0].trials.pop()
    for _crash in range(2):
        recorder = Recorder(run)
        recorder.save("b" if _crash else "a", first)
        recorder._journal.close()
        recorder._lock.release()
        with run.files.journal.open("ab") as journal:
            journal.write(b'\n{"case": "b", "tri')
        run = read_run(run.files.scorecard)
    assert outcomes(run.card) == ["pass", "pass"]


def test_a_run_that_was_resumed_meanwhile_is_not_overwritten(place):
    stale = stopped_run(place)
    finished = place.run(resume=True).card
    Recorder(stale).finish()
    assert read_run(stale.files.scorecard).card.cases == finished.cases


def test_a_full_disk_stops_the_run_and_keeps_what_was_saved(place, monkeypatch):
    for name in "abc":
        place.case(name)
    replace = os.replace

    def filling(source, to):
        if to.name.startswith("b.") or (to.name == "demo.json" and to.exists()):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, to)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", filling)
        done = place.bench("run", "demo", "--agent-cmd", "touch done.txt")
    assert (done.returncode, "No space" in done.stderr, "Traceback" in done.stderr) == (3, True, False)
    assert outcomes(place.project.store.find("latest").card) == ["pass", "not-run", "not-run"]
    assert not list(place.root.rglob("*.tmp"))
    assert place.run(resume=True).card.exit_code == 0


def test_a_sandbox_without_room_measures_nothing(place, monkeypatch):
    place.case()
    monkeypatch.setattr("shutil.disk_usage", lambda path: type("Usage", (), {"total": 1, "free": 0}))
    done = place.bench("run", "demo", "--agent-cmd", "true")
    assert (done.returncode, "No space" in done.stderr, "Traceback" in done.stderr) == (3, True, False)
    assert outcomes(place.project.store.find("latest").card) == ["not-run"]


def test_invalid_utf8_in_an_answer_is_saved(place):
    place.case()
    place.run(r"printf 'a\377\355\240\200\000b'")
    assert place.project.store.find("latest").card.cases[0].trials[0].answer.endswith("\0b")
