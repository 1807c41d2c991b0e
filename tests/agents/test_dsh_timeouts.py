"""Whose doing it is when a DSH trial runs out of time."""

import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest
from support import FINISH, NOTHING, bash, follow, set_retry_pauses

from dsh_bench.agents.dsh import conversation, waiting
from dsh_bench.agents.scripted.wire import Reply, stream


@pytest.fixture
def no_retries(monkeypatch):
    set_retry_pauses(monkeypatch)


@pytest.fixture
def clock(monkeypatch):
    """The bench's clock, which stands still until a test moves it. `on` moves it just before an event is read."""
    clock = SimpleNamespace(now=0.0, on={}, seen=Counter(), changed=threading.Condition())
    for module in (conversation, waiting):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    see = waiting.ModelWaits.see

    def watch(self, method, payload):
        kind = payload.get("event", {}).get("type", method)
        clock.now += clock.on.get(kind, 0)
        see(self, method, payload)
        with clock.changed:
            clock.seen[kind] += 1
            clock.changed.notify_all()

    def wait_for(kind):
        with clock.changed:
            assert clock.changed.wait_for(lambda: clock.seen[kind], 60)

    monkeypatch.setattr(waiting.ModelWaits, "see", watch)
    clock.wait_for = wait_for
    return clock


def endless(request, reply):
    opening, block, delta, *_rest = stream(request, reply)
    yield opening + block
    for _ in range(1000):
        yield delta
        time.sleep(0.03)
    raise AssertionError("the trial never timed out")


@pytest.mark.slow
@pytest.mark.usefixtures("no_retries")
class TestTimeouts:
    """Each case has the default 300 s."""

    def test_the_agents_own_fails_even_with_its_work_done(self, place, model, clock):
        model.replies = [bash("touch done.txt; sleep 600")]
        clock.on = {"tool/call": 301}
        place.case(assertions=[NOTHING])
        trial = place.trial()
        assert (trial.outcome, trial.reason) == ("fail", "the agent timed out after 300 s")

    @pytest.mark.parametrize("reply", [Reply("on and "), bash("true")], ids=["text", "arguments"])
    def test_a_model_that_never_stops_fails_even_after_a_rate_limit(self, place, model, clock, reply):
        model.answer = lambda request: endless(request, reply) if model.requests[1:] else Reply("Wait", status=429)
        clock.on = {"bench.heartbeat": 60}
        place.case(assertions=[NOTHING])
        trial = place.trial()
        assert (trial.outcome, trial.reason) == ("fail", "the agent timed out after 300 s")

    def test_keep_alives_are_silence_even_late_in_a_trial(self, place, model, clock):
        def keep_alive(request):
            yield next(stream(request, Reply()))
            clock.wait_for("step/end")
            for _ in range(1000):
                yield ': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n'
                time.sleep(0.03)
                clock.now += 15 * (clock.seen["step/start"] == 2)

        follow(model, {"Do": [FINISH, keep_alive]})
        clock.on = {"tool/result": 180}
        place.case()
        trial = place.trial()
        assert (trial.outcome, "sent nothing" in trial.reason) == ("error", True)

    def test_an_endpoint_that_never_answers_is_an_error(self, place, model, clock):
        over = threading.Event()

        def stall(_request):
            clock.wait_for("step/start")
            clock.now += 301
            over.wait(60)
            return []

        model.answer = stall
        place.case(assertions=[NOTHING])
        trial = place.trial()
        over.set()
        assert (trial.outcome, "sent nothing" in trial.reason) == ("error", True)

    def test_a_long_compaction_is_not_silence(self, place, model, clock):
        def summarize(request):
            for piece in endless(request, Reply("on and ")):
                yield piece
                clock.now += 5

        overflow = Reply("This model's maximum context length is 1000 tokens", status=400)
        replies = iter([*[bash("seq 2000")] * 3, overflow])
        model.answer = lambda request: next(replies, None) or summarize(request)
        place.case(assertions=[NOTHING])
        trial = place.trial()
        assert clock.seen["compaction/start"] == 1
        assert (trial.outcome, trial.reason) == ("fail", "the agent timed out after 300 s")

    def test_time_spent_on_retries_is_an_error(self, place, model, clock):
        model.answer = lambda _request: bash("sleep 600") if model.requests[1:] else Reply("Wait", status=429)
        clock.on = {"llm/retry-started": 200, "tool/call": 101}
        place.case(assertions=[NOTHING])
        trial = place.trial()
        assert (trial.outcome, "RATE_LIMIT" in trial.reason) == ("error", True)


def test_a_compaction_between_steps_is_a_model_call_until_it_ends(clock):
    waits = waiting.ModelWaits()
    waits.see("session.event", {"sessionId": "a", "event": {"type": "compaction/start"}})
    clock.now = 300
    assert "sent nothing" in waits.outage(300)
    waits.see("session.event", {"sessionId": "a", "event": {"type": "compaction/end"}})
    clock.now = 600
    assert waits.outage(300) is None


def test_time_that_sessions_lose_together_counts_once(clock):
    waits = waiting.ModelWaits()
    clock.on = {}
    for kind, now in [("step/start", 0), ("llm/retry", 0), ("llm/retry-started", 20), ("assistant/message", 20)]:
        clock.now = now
        for session in "abcdefgh":
            event = {"type": kind, "data": {"failure": {"code": "RATE_LIMIT"}}}
            waits.see("session.event", {"sessionId": session, "event": event})
    assert waits.outage(300) is None
    assert waits.outage(60)
