"""What the command line prints for recorded events."""

import io
import sys

from support import scorecard

from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.reasons import Reason
from dsh_bench.reports.phrases import waiting_phrase
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.results.trace import Entry, Usage
from dsh_bench.runner import events


class Terminal(io.StringIO):
    def isatty(self):
        return True


def passed(run):
    return events.TrialFinished(run, "a", 1, Trial(outcome="pass", duration_ms=1500))


def test_a_trial_names_its_run_only_while_there_are_several(capsys):
    alone, baseline, candidate, mix = (Run(scorecard(a=""), files=None) for _index in range(4))
    with ProgressDisplay() as display:
        for event in (
            events.RunStarted(alone, 1),
            passed(alone),
            events.RunFinished(alone),
            events.RunStarted(baseline, 0, role="baseline"),
            events.RunStarted(candidate, 0, role="candidate"),
            passed(candidate),
            events.RunStarted(mix, 0, role="mix", mix=(2,)),
            passed(mix),
        ):
            display(event)
    rows = [line for line in capsys.readouterr().err.splitlines() if "PASS" in line]
    assert rows == [f"   PASS    1.5s  {name}" for name in ("a", "a [candidate]", "a [with changes 2]")]


def test_a_terminal_shows_the_count_and_what_each_trial_is_doing(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    run = Run(scorecard(a="", b=""), files=None)
    entry = Entry(kind="tool", session="root", number=1, tool="bash", arguments='{"command": "make"}')
    with ProgressDisplay() as display:
        for event in (
            events.RunStarted(run, 2),
            passed(run),
            events.TrialStarted(run, "b", 1),
            events.AgentActivity(run, "b", 1, entry, Usage(), None),
        ):
            display(event)
    assert "b bash make" in sys.stderr.getvalue()
    assert " 1/2" in sys.stderr.getvalue()


def test_a_terminal_shows_how_long_a_trial_waits_for_its_endpoint(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    run = Run(scorecard(a=""), files=None)
    with ProgressDisplay() as display:
        display(events.RunStarted(run, 1))
        display(events.TrialStarted(run, "a", 1))
        display(events.TrialRetried(run, "a", 1, Reason.text("503"), 30, 600))
    assert f"a {waiting_phrase(30, 600)}"[:40] in sys.stderr.getvalue()
