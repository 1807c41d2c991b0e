"""Decides which background commands an idle agent is waiting for.

DSH wakes the agent when a build ends, but a server never ends.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from dsh_bench.sandbox.activity import ProcessActivity, activity_of

_CALL_VARIABLE = "DSH_BENCH_CALL"  # Set by heartbeat.mjs.
_ASKS_FOR_BACKGROUND = re.compile(r'"run_in_background"\s*:\s*true')
_ENDLESS_LOOP = re.compile(r"\bwhile\s+(true|:|sleep\s+[\d.]+)\s*[;\n](?!.*\b(break|exit)\b)", re.DOTALL)

_SAMPLE_SECONDS = 0.5
_WORKING_CORE_SHARE = 0.1
_WORKING_BYTES_A_SECOND = 16_000
_WAKE_SECONDS = 2.0  # DSH wakes the agent at once, unless it is set never to.

# How long a server may do no work before it is taken to have been left running.
_SERVER_SECONDS = 2.0
_MOVED_SERVER_SECONDS = 20.0  # The agent expected this one to end, and tests may listen too.


@dataclass
class _Job:
    call: str
    command: str
    moved: bool
    """The agent ran it for its result, and DSH moved it to the background for taking long."""
    last: ProcessActivity | None = None
    sampled_at: float = 0.0
    worked_at: float = 0.0

    def is_worth_waiting_for(self, now: float, deadline: float) -> bool:
        """Sample the command's processes, and tell whether it may still end by itself before the deadline."""
        if self.last and now - self.sampled_at < _SAMPLE_SECONDS:
            return True
        activity = activity_of(_CALL_VARIABLE, self.call)
        endless = bool(_ENDLESS_LOOP.search(self.command))
        sleeps_too_long = activity.sleep_left_s is not None and now + activity.sleep_left_s > deadline
        pausing = activity.sleep_left_s is not None and not sleeps_too_long
        sleeps_too_long &= activity.only_sleeps  # Beside other work, it is a watchdog.
        if not self.last or (not endless and (pausing or _worked(self.last, activity, now - self.sampled_at))):
            self.worked_at = now
        self.last, self.sampled_at = activity, now

        quiet_s = now - self.worked_at
        if self.moved and activity.talking:
            return True
        if activity.serving or endless or sleeps_too_long:
            return quiet_s < (_MOVED_SERVER_SECONDS if self.moved or activity.talking else _SERVER_SECONDS)
        return True


def _worked(before: ProcessActivity, after: ProcessActivity, seconds: float) -> bool:
    return (
        after.runnable
        or after.cpu_s - before.cpu_s > seconds * _WORKING_CORE_SHARE
        or after.written_bytes - before.written_bytes > seconds * _WORKING_BYTES_A_SECOND
    )


class BackgroundJobs:
    """The background commands of one trial, followed through DSH's notifications."""

    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}
        self._left_running: set[str] = set()
        self._background_calls: set[str] = set()
        self._running: set[str] = set()
        self._wakes_due: dict[str, float] = {}

    @property
    def awaited(self) -> bool:
        """Whether a command may yet wake an agent, or has ended and is about to."""
        return bool(self._jobs.keys() - self._left_running or self._wakes_due)

    @property
    def left_running(self) -> list[str]:
        return [job.command for job_id, job in self._jobs.items() if job_id in self._left_running]

    def handle(self, method: str, payload: dict[str, Any], now: float) -> None:
        if method == "session.status" and payload["status"] == "running":
            self._running.add(payload["sessionId"])
            self._wakes_due.pop(payload["sessionId"], None)
        elif method == "session.status":
            self._running.discard(payload["sessionId"])
        elif method == "session.event":
            self._on_event(payload["sessionId"], payload["event"]["type"], payload["event"].get("data"), now)

    def review(self, now: float, deadline: float) -> None:
        """Stop waiting for each command that shows no sign of ending in time. Call it while the agent is idle."""
        self._wakes_due = {session: due for session, due in self._wakes_due.items() if now < min(due, deadline)}
        for job_id in self._jobs.keys() - self._left_running:
            if now > deadline or not self._jobs[job_id].is_worth_waiting_for(now, deadline):
                self._left_running.add(job_id)

    def _on_event(self, session: str, kind: str, data: Any, now: float) -> None:
        match kind:
            case "tool/call":
                self._on_call(f"{session} {data['callId']}", data["arguments"])
            case "tool/ptc-dispatch-start":
                self._on_call(f"{session} {data['subCallId']}", json.dumps(data["arguments"]))
            case "job/registered" if data.get("kind") in ("bash", "pwsh") and data.get("toolCall"):
                call = f"{session} {data['toolCall']['callId']}"
                self._jobs[data["jobId"]] = _Job(call, data["label"], moved=call not in self._background_calls)
            case "job/settled" if data.get("jobId") in self._jobs:
                del self._jobs[data["jobId"]]
                if session not in self._running and data.get("cause") != "teardown":
                    self._wakes_due[session] = now + _WAKE_SECONDS

    def _on_call(self, call: str, arguments: str) -> None:
        if _ASKS_FOR_BACKGROUND.search(arguments):
            self._background_calls.add(call)
        else:  # Some endpoints use a call's id again.
            self._background_calls.discard(call)
