"""Any program as an agent: the task on stdin, the answer on stdout."""

import os
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.agents.base import Attempt, Conversation, Fault, OnActivity, timed_out
from dsh_bench.agents.code_hash import code_hash
from dsh_bench.cases.model import Case
from dsh_bench.redaction import Redactor
from dsh_bench.results.setup import Setup
from dsh_bench.sandbox.environment import proxy_settings
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.visibility import install_root
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import CommandTarget


class CommandAgent:
    def __init__(self, project: Project, target: CommandTarget, redact: Redactor) -> None:
        self._target = target
        named = [Path(word) for word in target.words if os.path.isabs(word) and os.path.exists(word)]
        # A virtual environment's interpreter is a link, and needs the folders at both of its ends.
        roots = [install_root(end) for path in named[:1] for end in (path, path.resolve())]
        self.readable = [*named, *(root for root in roots if not project.root.is_relative_to(root))]
        words = [_portable(project, word) if Path(word) in named else word for word in target.words]
        code = [path for path in named[:2] if path.is_file()]
        self.setup = Setup(
            target=target.name,
            agent="command",
            command=redact(shlex.join(words)),
            # The last is the script where an interpreter runs one. Interpreters differ between machines.
            program_hash=code_hash([*code[-1:], *target.readable], project.root),
        )

    def start(self, sandbox: Sandbox, case: Case) -> Conversation:
        return _Process(self._target, sandbox, case.id)

    def close(self) -> None:
        """It holds nothing open."""


@dataclass
class _Process:
    target: CommandTarget
    sandbox: Sandbox
    case_id: str
    boot_fault: Fault | None = None

    def run(self, turns: Sequence[str], timeout_s: float, on_activity: OnActivity) -> Attempt:
        """Each turn runs the program again, in the same workspace and home."""
        deadline = time.monotonic() + timeout_s
        attempt = Attempt()
        for number, task in enumerate(turns, 1):
            env = {**proxy_settings(), **self.target.env, "BENCH_CASE_ID": self.case_id, "BENCH_TURN": str(number)}
            try:
                finished = self.sandbox.run(self.target.words, deadline - time.monotonic(), env, stdin=task)
            except OSError as error:
                return Attempt(fault=Fault(f"{self.target.words[0]} could not be started: {error.strerror}", "run"))
            # The last line break is how programs print, not part of what they say.
            answer = finished.stdout.text.removesuffix("\n").removesuffix("\r")
            attempt = Attempt(answer, finished.stdout.cut)
            if finished.exit_code is None:
                attempt.failure = timed_out(timeout_s)
            elif code := finished.exit_code:
                ending = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
                attempt.fault = Fault(f"the agent command {ending}\n{finished.stderr.text.strip()}".strip())
            if attempt.failure or attempt.fault:
                break
        return attempt


def _portable(project: Project, word: str) -> str:
    """A path as another clone or machine would spell it."""
    path = Path(word)
    if str(path.parent) in os.get_exec_path():
        return path.name
    relative = project.relative(path)
    return f"./{relative}" if path.is_relative_to(project.root) else relative
