"""From the runtime's events to a trace."""

from dsh_bench.agents.dsh.events import TraceBuilder
from dsh_bench.redaction import Redactor


def test_an_unknown_tool_event_flaws_the_trace():
    builder = TraceBuilder("root", Redactor([]))
    builder.see("session.event", {"sessionId": "root", "event": {"type": "tool/invoke", "data": {}}})
    assert "tool/invoke" in builder.trace.flaw
