"""Record what the real DSH runtime tells the bench, for the tests that read it from tests/agents/recordings.

    python scripts/record_dsh_events.py [NAME ...]

Run it after changing the bundled DSH, or a plugin of the bench's. The model is scripted, on loopback.
"""

import json
import re
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from recordings import FOLDER, RELEASE_FILE, ROOT, kind_of
from support import FINISH, NOTHING, LoopbackModel, Place, bash, follow, in_order, set_retry_pauses, tool

from dsh_bench.agents.dsh.conversation import DshConversation
from dsh_bench.agents.dsh.releases import bundled_release
from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.agents.scripted.wire import Reply

LONGEST_TEXT = 120
LONG_LISTS = {"tools", "rows"}
UNREAD_KEYS = set("seq time sourceEventSeqs surfaceOp replayState sections description parameters meta".split())
UNREAD_KINDS = ("agent/inbox/", "permission/", "sandbox/", "approval/policy", "session/title")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
LOCAL = {"model": "qwen"}
"""Recording it adds the loopback model's `baseUrl`."""
OVERFLOW = Reply("This model's maximum context length is 1000 tokens", status=400)
NOT_FOUND = Reply("Not Found", status=404)
BUSY = Reply("Slow down", status=429, headers={"retry-after": "60"})
BAD_ARGUMENTS = Reply(calls=[("bash", '{"command": "true"')])
NO_RETRIES = [{"id": "llm-deepseek", "config": {"retryPolicy": {"mode": "normal", "maxRetries": 0}}}]
MOVED = {"timeoutMs": 200}


@dataclass
class Scenario:
    replies: list
    """Those of the root session, in the order of its requests."""
    helper: list = field(default_factory=list)
    """Those of a session whose task is "helper"."""
    target: dict = field(default_factory=dict)
    patch: list = field(default_factory=list)


def delegate():
    return tool("subagent", description="Help", prompt="helper")


def after(seconds, reply):
    def wait(_request):
        time.sleep(seconds)
        return reply

    return wait


def subagent():
    waiting, late_help = in_order(Reply("Waiting."), after(1, FINISH))
    return Scenario([delegate(), waiting, Reply("It is back.")], [late_help])


def workflow():
    waiting, late_help = in_order(Reply("Waiting."), after(1, Reply("Helped.")))
    meta = {"name": "work", "description": "Work"}
    start = tool("workflow", script="return await agent('helper')", meta=meta, run_in_background=True)
    return Scenario([start, waiting, Reply("It is back.")], [late_help])


SCENARIOS = {
    "subagent": subagent(),
    "workflow": workflow(),
    "goal": Scenario(
        [tool("create_goal", objective="Finish", max_goal_rounds=2), *map(Reply, ["Later.", "Soon.", "It is back."])]
    ),
    "job-started": Scenario([bash("sleep 1", run_in_background=True), Reply("Waiting."), Reply("It is built.")]),
    "job-moved": Scenario([bash("sleep 1", **MOVED), Reply("Waiting."), Reply("It is built.")]),
    "job-ends-in-mid-reply": Scenario([bash("sleep 0.7", **MOVED), after(2, Reply("Waiting.")), Reply("It is built.")]),
    "job-wakes-nobody": Scenario(
        [bash("sleep 1", **MOVED), Reply("Waiting.")],
        patch=[{"id": "tool-jobs", "config": {"completionDelivery": "quiet"}}],
    ),
    "out-of-tokens": Scenario([FINISH, Reply("And then", out_of_tokens=True)]),
    "out-of-context": Scenario([FINISH, *[OVERFLOW] * 9]),
    "compaction": Scenario([*[bash("seq 2000")] * 3, OVERFLOW, Reply("A summary.")]),
    "first-request-too-large": Scenario([OVERFLOW] * 9),
    "first-request-too-large-local": Scenario([OVERFLOW] * 9, target=LOCAL),
    "no-room-to-reply": Scenario([Reply("I", out_of_tokens=True)], target=LOCAL | {"contextWindow": 8192}),
    "401": Scenario([Reply("No", status=401)]),
    "402-in-subagent": Scenario([delegate()], [Reply("No", status=402)]),
    "404": Scenario([NOT_FOUND]),
    "404-local": Scenario([NOT_FOUND], target=LOCAL),
    "429": Scenario([Reply("Slow down", status=429)], patch=NO_RETRIES),
    "429-retried": Scenario([Reply("Slow down", status=429), FINISH]),
    "500": Scenario([Reply("Oops", status=500)], patch=NO_RETRIES),
    "503": Scenario([Reply("Down", status=503)], patch=NO_RETRIES),
    "retry-after": Scenario([BUSY]),
    "retry-after-local": Scenario([BUSY], target=LOCAL),
    "arguments-cut-short": Scenario([BAD_ARGUMENTS]),
    "arguments-in-a-list": Scenario([Reply(calls=[("bash", "[]")])]),
    "arguments-cut-short-in-subagent": Scenario([delegate()], [BAD_ARGUMENTS]),
    "malformed-stream": Scenario([lambda _request: ["event: message_start\ndata: {oops\n\n"]]),
    "no-usage": Scenario([FINISH, Reply("Done.", has_usage=False)]),
    "no-usage-local": Scenario([FINISH, Reply("Done.", has_usage=False)], target=LOCAL),
}


def record(scenario, place, server, monkeypatch):
    """The notifications of one trial, with the root session's id."""
    model, replies = LoopbackModel(server), iter(scenario.replies)
    monkeypatch.setenv("DEEPSEEK_BASE_URL", model.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", model.key)
    follow(model, {"helper": scenario.helper})
    answer_helper = model.answer

    def answer(request):
        if request.task == "helper":
            return answer_helper(request)
        reply = next(replies, Reply("Done."))
        return reply(request) if callable(reply) else reply

    model.answer = answer
    heard, see = [], DshConversation._on_notification

    def listen(conversation, method, payload):
        heard.append((conversation._root, method, payload))
        see(conversation, method, payload)

    monkeypatch.setattr(DshConversation, "_on_notification", listen)
    set_retry_pauses(monkeypatch)
    place.write("bench.yaml", {"outageWaitSeconds": 0})
    place.case(assertions=[NOTHING])
    target = scenario.target | {"patches": [str(place.write("patch.yml", scenario.patch))]}
    place.run(flags=target | ({"baseUrl": model.url} if scenario.target else {}))
    root = heard[-1][0]  # An earlier one is the turn that fills the cache of native modules.
    return root, [(method, payload) for session, method, payload in heard if session == root]


def trimmed(value):
    """Without the bulk that the bench does not read."""
    if isinstance(value, str):
        return value[:LONGEST_TEXT]
    if isinstance(value, list):
        return list(map(trimmed, value))
    if not isinstance(value, dict):
        return value
    kept = {key: trimmed(each) for key, each in value.items() if key not in UNREAD_KEYS}
    if "message" in kept:  # Only a failed call's stream is read.
        kept.pop("stream", None)
    for key in kept.keys() & LONG_LISTS:
        kept[key] = kept[key][:3]
    return kept


def as_lines(root, notifications, folder):
    """JSON lines, with plain names in place of ids and of this machine's paths."""
    ids = {root: ROOT}
    for method, payload in notifications:
        if kind_of(method, payload).startswith(UNREAD_KINDS):
            continue
        line = re.sub(rf"{re.escape(str(folder))}[\w./-]*", "<path>", json.dumps([method, payload]))
        line = UUID.sub(lambda match: ids.setdefault(match[0], f"id-{len(ids)}"), line)
        yield json.dumps(trimmed(json.loads(line)), separators=(",", ":")) + "\n"


def main(names):
    server = ScriptedServer()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        for name in names or SCENARIOS:
            (folder / name).mkdir()
            place = Place(folder / name)
            with pytest.MonkeyPatch.context() as monkeypatch:
                place.isolate(folder / "cache", monkeypatch)
                root, notifications = record(SCENARIOS[name], place, server, monkeypatch)
            (FOLDER / f"{name}.jsonl").write_text("".join(as_lines(root, notifications, folder)))
            print(name)
    server.close()
    if not names:
        RELEASE_FILE.write_text(f"{bundled_release()}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
