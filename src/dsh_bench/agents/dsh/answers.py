"""What the agent is told when it asks its user, since nobody is there."""

from typing import Any

from dsh_bench.agents.base import Task

DECIDE_YOURSELF = "Nobody is available to answer. Decide for yourself, and go on."


class Answers:
    def __init__(self, task: Task) -> None:
        self._replies, self._approves = iter(task.replies), task.approves

    def to(self, method: str, request: dict[str, Any]) -> Any:
        """None for a request that is not `session.mjs`'s."""
        if method == "bench.approval":
            return "allowed-once" if self._approves else "rejected"
        if method == "bench.questions":
            return {"answers": [self._answer(question) for question in request["questions"]]}
        return None

    def _answer(self, question: dict[str, Any]) -> dict[str, Any]:
        if self._approves and (intent := question.get("intent")):  # Such as the review of a plan.
            return {"id": question["id"], "selected": [intent["approve"]]}
        reply = next(self._replies, DECIDE_YOURSELF)
        labels = (option["label"] for option in question.get("options") or ())
        if chosen := [label for label in labels if label.strip().casefold() == reply.strip().casefold()]:
            return {"id": question["id"], "selected": chosen[:1]}
        return {"id": question["id"], "selected": [], "custom": reply}
