"""The three built-in targets that need no key."""

from dsh_bench.agents.base import Conversation
from dsh_bench.agents.dsh.agent import DshAgent
from dsh_bench.agents.scripted.player import Player
from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.cases.model import Case, Play, Script, Suite
from dsh_bench.sandbox.sandbox import Sandbox


class ScriptedAgent:
    """`scripted` plays each solution and `scripted-idle` none.

    `scripted-sloppy` plays a case's mistake where it has one, and otherwise solves only every second case.
    """

    def __init__(self, dsh: DshAgent, name: str, suite: Suite) -> None:
        self.setup, self.readable = dsh.setup, dsh.readable
        self._dsh, self._name = dsh, name
        self._botched = {case.id for case in suite.cases[::2]}
        self._server = ScriptedServer()

    def start(self, sandbox: Sandbox, case: Case) -> Conversation:
        return self._dsh.boot(sandbox, self._server.mount(Player(case, self._play(case))))

    def _play(self, case: Case) -> Play | None:
        if self._name == "scripted-idle":
            return None
        if self._name == "scripted-sloppy" and (case.mistake or case.id in self._botched):
            return case.mistake or Play(None, Script(answer="It all looks right to me, so I changed nothing."))
        return case.solution

    def close(self) -> None:
        self._server.close()
        self._dsh.close()
