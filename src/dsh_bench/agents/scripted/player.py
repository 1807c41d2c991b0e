"""Plays a case's solution as tool calls. The files change only because DSH runs those calls."""

import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dsh_bench.agents.base import Play, Script, Task
from dsh_bench.agents.scripted.shells import shell_among
from dsh_bench.agents.scripted.wire import Reply, Request
from dsh_bench.files.tree import Member, Tree

Call = tuple[str, dict[str, Any]]
_LONGEST_TEXT_BYTES = 45_000


def scripted_play(script: str, solution: Play | None, mistake: Play | None, position: int) -> Play | None:
    """Choose what a scripted target plays on a case.

    `scripted` plays each solution and `scripted-idle` none. `scripted-sloppy` plays a case's mistake where it has one,
    and otherwise solves only every second case.
    """
    if script == "scripted-idle":
        return None
    if script == "scripted-sloppy" and (mistake or position % 2 == 0):
        return mistake or Play(None, Script(answer="It all looks right to me, so I changed nothing."))
    return solution


@dataclass
class Player:
    """A model that makes the play's tool calls, one in each reply, and then gives its answer."""

    task: Task
    replies: list[Reply] | None = None

    def __call__(self, request: Request) -> Reply:
        play = self.task.play
        if self.replies is None:
            self.replies = [Reply("Understood.")] * (len(self.task.turns) - 1)
            if play:
                self.replies += [Reply(calls=[call]) for call in self._calls(play, request.tools)]
        if request.step < len(self.replies):
            return self.replies[request.step]
        return Reply(play.script.answer if play else "I changed nothing.")

    def _calls(self, play: Play, tools: dict[str, list[str]]) -> Iterator[Call]:
        def run(description: str, command: str) -> Call:
            arguments = {"description": description} if "description" in tools.get(shell.tool, ()) else {}
            return shell.tool, arguments | {"command": command}

        shell = shell_among(tools)
        if not play.script.calls:  # A case that lists its calls may forbid all others.
            yield run("List the files", shell.list_files)
        for path in play.script.delete:
            yield run(f"Delete {path}", shell.delete(path))
        if play.files:
            present = {member.path: member for member in self.task.fixture.members} if self.task.fixture else {}
            for member in play.files.files:
                old = None if member.path in play.script.delete else present.get(member.path)
                text = _plain_text(play.files, member) if "write" in tools else None
                if text is not None and old and self.task.fixture and _plain_text(self.task.fixture, old) is not None:
                    yield "read", {"file_path": member.path}
                    yield "write", {"file_path": member.path, "content": text}
                elif text is not None and not old and not self.task.has_setup:
                    yield "write", {"file_path": member.path, "content": text}
                else:
                    yield from (run(f"Write {member.path}", line) for line in shell.copy(play.files, member))
        for line in play.script.run:
            yield run("Run a command", line)
        yield from ((call.tool, call.arguments) for call in play.script.calls)


def _plain_text(tree: Tree, member: Member) -> str | None:
    """Return a file's text, or None unless DSH's own file tools would keep it exactly."""
    if not stat.S_ISREG(member.mode) or member.mode & stat.S_IXUSR:
        return None
    data = (tree.root / member.path).read_bytes()
    text = data.decode(errors="replace")
    return None if len(data) > _LONGEST_TEXT_BYTES or set(text) & set("\0\r\ufeff\ufffd") else text
