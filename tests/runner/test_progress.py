"""Folding recorded events into the state that the front ends show."""

import pytest
from support import scorecard

from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.results.trace import Entry, Usage
from dsh_bench.runner import events
from dsh_bench.runner.progress import Progress


class Playback:
    """Feeds events to a `Progress` whose clock the test sets."""

    def __init__(self):
        self.now = 0
        self.progress = Progress(clock=lambda: self.now)

    def __call__(self, *recorded, at=None):
        self.now = self.now if at is None else at
        for event in recorded:
            self.progress.update(event)
        return self.progress


@pytest.fixture
def play():
    return Playback()


def new_run():
    return Run(scorecard(a="", b=""), files=None)


def finished(run, case_id="a"):
    return events.TrialFinished(run, case_id, 1, Trial(outcome="pass"))


def activity(run, number, status=None):
    entry = Entry(kind="tool", session="root", number=number, tool="bash", status=status)
    return events.AgentActivity(run, "a", 1, entry, Usage(input_tokens=100 * number), number / 100)


def test_a_trial_is_live_from_its_start_to_its_end(play):
    run = new_run()
    progress = play(events.RunStarted(run, 2), events.TrialStarted(run, "a", 1), events.TrialStarted(run, "b", 1))
    assert (progress.done, progress.planned, [trial.case_id for trial in progress.live]) == (0, 2, ["a", "b"])
    play(finished(run))
    assert (progress.done, progress.live_trials_of(run, "a"), len(progress.live_trials_of(run, "b"))) == (1, [], 1)
    play(events.RunFinished(run))
    assert (progress.done, progress.live) == (1, [])


def test_the_result_of_a_tool_call_replaces_the_call(play):
    run = new_run()
    play(events.RunStarted(run, 1), events.TrialStarted(run, "a", 1))
    (trial,) = play(activity(run, 1), activity(run, 2), activity(run, 2, "succeeded")).live
    assert [entry.status for entry in trial.entries.values()] == [None, "succeeded"]
    assert (trial.latest_entry.number, trial.revision, trial.tokens, trial.cost_usd) == (2, 3, 200, 0.02)
    assert play(finished(run), activity(run, 3)).live == []


def test_the_time_left_follows_the_estimate_and_then_the_pace(play):
    run = new_run()
    assert play().seconds_left is None
    play(events.RunStarted(run, 3, events.Estimate(60_000, None)), at=100)
    assert play(at=110).seconds_left == 50
    assert play(finished(run), at=140).seconds_left == 80
    assert play(at=230).seconds_left is None
    assert play(finished(run), finished(run)).seconds_left is None


def test_an_outage_counts_down_until_the_trial_starts_again(play):
    run = new_run()
    play(events.RunStarted(run, 2), events.TrialStarted(run, "a", 1), events.TrialStarted(run, "b", 1))
    assert play(events.TrialRetried(run, "a", 1, "it crashed", 2)).outage_countdown is None
    play(events.TrialRetried(run, "a", 1, "busy", 60, 600), events.TrialRetried(run, "b", 1, "busy", 30, 300), at=10)
    assert play(at=20).outage_countdown == (20, 290)
    assert play(events.TrialStarted(run, "b", 1), at=75).outage_countdown == (0, 535)
    progress = play(events.TrialStarted(run, "a", 1))
    assert progress.outage_countdown is None
    assert [notice.reason for notice in progress.notices] == ["it crashed", "busy", "busy"]


def test_runs_that_overlap_are_one_batch_and_a_mix_joins_the_batch_before_it(play):
    first, second, rerun, mix = (new_run() for _index in range(4))
    progress = play(events.RunStarted(first, 2), events.RunStarted(second, 2), finished(second))
    assert [(each.done, each.planned) for each in progress.batch] == [(0, 2), (1, 2)]
    play(events.RunFinished(first), events.RunFinished(second), events.RunStarted(rerun, 0, role="baseline"))
    assert [each.role for each in progress.batch] == ["baseline"]
    play(events.RunFinished(rerun), events.RunStarted(mix, 0, role="mix", mix=(1, 3)))
    assert [(each.role, each.mix) for each in progress.batch] == [("baseline", ()), ("mix", (1, 3))]
    assert (progress.first_runs, progress.has_reruns, progress.case_count) == ([first, second], True, 8)


def test_each_gate_counts_its_own_reruns(play):
    baseline, candidate = new_run(), new_run()
    first, second = (events.GateStarted(None, baseline, candidate, None) for _index in range(2))
    rerun = Run(baseline.card.model_copy(), files=None)
    progress = play(events.RunStarted(candidate, 1), finished(candidate), first)
    assert (progress.reruns_done, progress.rerunning_gate) == (0, None)

    play(events.RunStarted(rerun, 0, role="baseline"), events.TrialStarted(rerun, "a", 1))
    assert progress.count_live_reruns(baseline, "baseline", "a") == 1
    assert progress.count_live_reruns(candidate, "candidate", "a") == 0
    play(finished(rerun), events.EvidenceArrived())
    assert (progress.reruns_done, progress.evidence_count) == (1, 1)

    play(second)
    assert (progress.reruns_done, progress.done) == (0, 2)
    assert progress.rerunning_gate is first
