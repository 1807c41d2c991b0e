"""Decides when an agent has really finished.

The root session going idle is not enough, since subagents, workflows and goals go on.
"""

from typing import Any


class FinishRule:
    """Tracks the work that is still under way. Shell jobs may never end, so they are left to `BackgroundJobs`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._awaits_root = True
        self._running: set[str] = set()
        self._children: set[str] = set()
        self._workflows: set[str] = set()
        self._goal_active = False

    @property
    def finished(self) -> bool:
        return not (self._awaits_root or self._running or self._children or self._workflows or self._goal_active)

    def expect_turn(self) -> None:
        """Count the agent as unfinished until its root session has run again."""
        self._awaits_root = True

    def handle(self, method: str, payload: dict[str, Any]) -> None:
        match method:
            case "session.status" if payload["status"] == "running":
                self._running.add(payload["sessionId"])
                self._awaits_root &= payload["sessionId"] != self._root
            case "session.status":
                self._running.discard(payload["sessionId"])
            case "subagent.started":
                self._children.add(payload["childSessionId"])
            case "subagent.finished":
                self._children.discard(payload["childSessionId"])
            case "session.event":
                self._on_event(
                    payload["sessionId"] == self._root, payload["event"]["type"], payload["event"].get("data")
                )

    def _on_event(self, in_root: bool, kind: str, data: Any) -> None:
        if kind == "job/registered" and data.get("kind") == "workflow":
            self._workflows.add(data["jobId"])
        elif kind == "job/settled" and data.get("jobId") in self._workflows:
            self._workflows.remove(data["jobId"])
            self._awaits_root |= in_root and data.get("status") != "killed" and self._root not in self._running
        elif in_root and kind == "goal/change":
            self._goal_active = (data.get("goal") or {}).get("phase") == "active"
        elif in_root and kind == "turn/end" and data["reason"]["kind"] != "completed":
            self._goal_active = False
