"""Whose doing it is when a DSH trial runs out of time. Each case has the default 300 s."""

import json
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest
from recordings import kind_of, notifications
from support import FINISH, NOTHING, bash, follow, set_retry_pauses

from dsh_bench.agents.dsh import conversation, waiting
from dsh_bench.agents.scripted.wire import Reply, stream


@pytest.fixture
def clock(monkeypatch):
    """The bench's clock, which stands still until a test moves it. `on` moves it just before an event is read."""
    clock = SimpleNamespace(now=0.0, on={}, seen=Counter(), order=[], changed=threading.Condition())
    for module in (conversation, waiting):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    see = waiting.ModelWaits.handle

    def watch(self, method, payload):
        kind = kind_of(method, payload)
        clock.now += clock.on.get(kind, 0)
        see(self, method, payload)
        with clock.changed:
            clock.seen[kind] += 1
            clock.order.append(kind)
            clock.changed.notify_all()

    def wait_for(kind):
        with clock.changed:
            assert clock.changed.wait_for(lambda: clock.seen[kind], 60)

    monkeypatch.setattr(waiting.ModelWaits, "handle", watch)
    clock.wait_for = wait_for
    return clock


def waits_at(recording, *kinds):
    """The waits of a trial that has come as far as these kinds of notification, one after the other."""
    waits, coming = waiting.ModelWaits(), list(kinds)
    for method, payload in notifications(recording):
        waits.handle(method, payload)
        if kind_of(method, payload) == coming[0]:
            coming.pop(0)
        if not coming:
            return waits
    raise AssertionError(f"{recording} has no {coming[0]}")


def test_the_agents_own_fails_even_with_its_work_done(place, model, clock):
    model.replies = [bash("touch done.txt; sleep 600")]
    clock.on = {"tool/call": 301}
    place.case(assertions=[NOTHING])
    trial = place.trial()
    assert (trial.outcome, trial.reason) == ("fail", "the agent timed out after 300 s")


def test_keep_alives_are_silence_even_late_in_a_trial(place, model, clock, monkeypatch):
    def keep_alive(request):
        yield next(stream(request, Reply()))
        clock.wait_for("step/end")
        for _ in range(1000):
            yield ': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n'
            time.sleep(0.03)
            clock.now += 15 * (clock.seen["step/start"] == 2)

    set_retry_pauses(monkeypatch)
    follow(model, {"Do": [FINISH, keep_alive]})
    clock.on = {"tool/result": 180}
    place.case()
    trial = place.trial()
    assert (trial.outcome, "sent nothing" in trial.reason) == ("error", True)


def test_text_arguments_and_summaries_are_signs_of_life_and_a_summary_is_paid_for(place, model, clock):
    overflow = Reply("This model's maximum context length is 1000 tokens", status=400)
    replies = iter([*[bash("seq 2000")] * 3, overflow, Reply("A summary."), FINISH])

    def answer(_request):
        time.sleep(0.11)  # The runtime reports a session at most ten times a second.
        return next(replies, Reply("Done."))

    model.answer = answer
    place.case()

    trial = place.trial()

    replies_ends = ("assistant/message", "compaction/summary")
    heard = [kind for kind in clock.order if kind in ("bench.heartbeat", *replies_ends)]
    assert [heard[index - 1] for index, kind in enumerate(heard) if kind in replies_ends] == ["bench.heartbeat"] * 6
    answered = model.requests[:3] + model.requests[4:]
    assert (trial.outcome, clock.seen["compaction/summary"]) == ("pass", 1)
    assert trial.usage.input_tokens == sum(len(json.dumps(request.body)) // 4 for request in answered)


def test_a_model_that_never_stops_is_no_outage_even_after_a_rate_limit(clock):
    clock.on = {"bench.heartbeat": 301}
    assert waits_at("429-retried", "llm/retry-started", "bench.heartbeat").outage(300) is None


def test_an_endpoint_that_never_answers_is_an_outage(clock):
    waits = waits_at("429-retried", "step/start")
    clock.now += 301
    assert "sent nothing" in waits.outage(300)


def test_a_long_compaction_is_not_silence(clock):
    clock.on = {"bench.heartbeat": 301}
    waits = waits_at("compaction", "compaction/start", "bench.heartbeat")
    assert waits.outage(300) is None
    clock.now += 100
    assert "sent nothing" in waits.outage(300)


def test_time_spent_on_retries_is_an_outage(clock):
    clock.on = {"llm/retry-started": 200, "tool/call": 101}
    assert "RATE_LIMIT" in waits_at("429-retried", "tool/call").outage(300)


def test_a_compaction_between_steps_is_a_model_call_until_it_ends(clock):
    waits = waiting.ModelWaits()
    waits.handle("session.event", {"sessionId": "a", "event": {"type": "compaction/start"}})
    clock.now = 300
    assert "sent nothing" in waits.outage(300)
    waits.handle("session.event", {"sessionId": "a", "event": {"type": "compaction/end"}})
    clock.now = 600
    assert waits.outage(300) is None


def test_time_that_sessions_lose_together_counts_once(clock):
    waits = waiting.ModelWaits()
    clock.on = {}
    for kind, now in [("step/start", 0), ("llm/retry", 0), ("llm/retry-started", 20), ("assistant/message", 20)]:
        clock.now = now
        for session in "abcdefgh":
            event = {"type": kind, "data": {"failure": {"code": "RATE_LIMIT"}}}
            waits.handle("session.event", {"sessionId": session, "event": event})
    assert waits.outage(300) is None
    assert waits.outage(60)
