"""From the runtime's recorded events to a trace, an attempt, and the moment at which the agent has finished."""

import pytest
from recordings import RELEASE_FILE, ROOT, attempt_of, kind_of, notifications

from dsh_bench.agents.base import Outage
from dsh_bench.agents.dsh.events import TraceBuilder
from dsh_bench.agents.dsh.finish import FinishRule
from dsh_bench.agents.dsh.releases import bundled_release
from dsh_bench.redaction import Redactor


def test_the_recordings_are_of_the_bundled_release():
    assert RELEASE_FILE.read_text().strip() == bundled_release(), "run scripts/record_dsh_events.py"


def test_an_unknown_tool_event_flaws_the_trace():
    builder = TraceBuilder("root", Redactor([]))
    builder.handle("session.event", {"sessionId": "root", "event": {"type": "tool/invoke", "data": {}}})
    assert "tool/invoke" in builder.trace.flaw


@pytest.mark.parametrize("recording", ["subagent", "workflow", "goal"])
def test_an_agent_has_finished_only_when_all_of_its_work_has(recording):
    builder, rule = TraceBuilder(ROOT, Redactor([])), FinishRule(ROOT)
    answers_when_finished = set()
    for method, payload in notifications(recording):
        builder.handle(method, payload)
        rule.handle(method, payload)
        if rule.finished:
            answers_when_finished.add(builder.attempt.answer)
    assert answers_when_finished == {"It is back."}


@pytest.mark.parametrize(
    ("recording", "lacking"),
    [
        ("out-of-tokens", "output tokens"),
        ("out-of-context", "context"),
        ("arguments-cut-short", "tool arguments"),
        ("arguments-in-a-list", "tool arguments"),
    ],
)
def test_what_is_the_agents_own_failure(recording, lacking):
    attempt = attempt_of(recording)
    assert (lacking in attempt.failure, attempt.fault) == (True, None)


@pytest.mark.parametrize("recording", ["compaction", "429-retried", "arguments-cut-short-in-subagent"])
def test_what_the_agent_recovers_from_is_neither_a_failure_nor_a_fault(recording):
    attempt = attempt_of(recording)
    assert (attempt.failure, attempt.fault, attempt.answer) == (None, None, "Done.")


@pytest.mark.parametrize(
    ("recording", "scope", "outage", "named"),
    [
        ("401", "run", None, ["AUTH"]),
        ("402-in-subagent", "run", None, ["QUOTA", "subagent"]),
        ("404", "run", None, ["`baseUrl`", "DEEPSEEK_BASE_URL"]),
        ("404-local", "run", None, ["`baseUrl`", "/v1"]),
        ("429", "transient", Outage(), ["RATE_LIMIT"]),
        ("503", "transient", Outage(), ["SERVER"]),
        ("500", "transient", None, ["SERVER"]),
        ("retry-after", "transient", Outage(60), ["RATE_LIMIT"]),
        ("retry-after-local", "transient", Outage(60), ["RATE_LIMIT"]),
        ("malformed-stream", "trial", None, ["MALFORMED_RESPONSE"]),
        ("first-request-too-large", "trial", None, ["`maxTokens`", "maximum context length is 1000"]),
        ("first-request-too-large-local", "trial", None, ["`contextWindow`", "maximum context length is 1000"]),
        ("no-room-to-reply", "trial", None, ["`contextWindow`", "8192"]),
    ],
)
def test_a_fault_says_how_far_it_reaches_and_names_its_cause(recording, scope, outage, named):
    attempt = attempt_of(recording)
    assert (attempt.failure, attempt.fault.scope, attempt.fault.outage) == (None, scope, outage)
    assert [word for word in named if word not in attempt.fault.reason] == []


def test_a_fault_does_not_name_what_plays_no_part():
    assert "subagent" not in attempt_of("401").fault.reason
    assert "DEEPSEEK_BASE_URL" not in attempt_of("404-local").fault.reason


@pytest.mark.parametrize("recording", ["no-usage", "no-usage-local"])
def test_one_reply_without_token_counts_makes_the_usage_unknown(recording):
    attempt = attempt_of(recording)
    assert (attempt.usage, attempt.usage_missing, attempt.fault) == (None, True, None)


def test_a_subagents_calls_and_tokens_are_in_the_trace():
    attempt = attempt_of("subagent")
    root, child = attempt.trace.sessions
    assert [(call.session, call.tool) for call in attempt.trace.calls()] == [(root.id, "subagent"), (child.id, "bash")]
    replies = [each[1]["event"]["data"] for each in notifications("subagent") if kind_of(*each) == "assistant/message"]
    assert (child.parent, attempt.usage.total) == (root.id, sum(reply["usage"]["totalTokens"] for reply in replies))
