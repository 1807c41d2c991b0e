"""Runs any program as an agent, with the task on stdin and the answer on stdout."""

import os
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.agents.base import Attempt, Conversation, Fault, OnActivity, Task
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.environment import proxy_settings
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.visibility import install_root
from dsh_bench.targets.command_words import command_words, find_program, script_index
from dsh_bench.targets.names import local, name_of, portable
from dsh_bench.targets.parts import Parts
from dsh_bench.targets.programs import add_code, add_named_paths, add_program
from dsh_bench.targets.routes import required_key
from dsh_bench.targets.stage import Stage


def add_command_parts(parts: Parts, command: str) -> None:
    """Add to a snapshot the command as any clone would spell it, its program, and the files that it names."""
    project = parts.project
    program, *arguments = command_words(project, command)
    script = script_index(Path(program), arguments)
    words = [add_program(parts, Path(program), arguments, with_folder=False)]
    for index, word in enumerate(arguments):
        if index == script and os.path.isabs(word) and os.path.isfile(word):
            add_code(parts, Path(word), with_folder=False)
            words.append(name_of(project, Path(word)))
        else:
            add_named_paths(parts, word.rpartition("=")[2], any_folder=True)
            words.append(portable(project, os.path.normpath(word) if word.startswith("/") and "/../" in word else word))
    parts.add_setting("command", shlex.join(words))


class CommandAgent:
    runtime: str | None = None
    url: str | None = None

    def __init__(self, stage: Stage) -> None:
        project = stage.project
        program, *arguments = (local(project, word) for word in shlex.split(stage.spec.command or ""))
        copy = stage.staged_path(project.path(program)) if os.path.dirname(program) else None
        found = copy or Path(find_program(program, [project.root]))
        script = script_index(found, arguments)
        if script is not None and (copy := stage.staged_path(project.path(arguments[script]))):
            arguments[script] = str(copy)
        self._words = [str(found), *map(stage.with_staged_paths, arguments)]
        self._env = stage.python_path(found) | stage.env
        if name := stage.spec.api_key_env:
            self._env[name] = required_key(project, name) or ""
        # A virtual environment's interpreter is a link, and needs the folders at both of its ends.
        roots = [install_root(end) for end in (found, found.resolve())]
        self.readable = [root for root in roots if not project.root.is_relative_to(root)]
        self.readable += [Path(word) for word in self._words if os.path.isabs(word)]

    def start(self, sandbox: Sandbox, task: Task) -> Conversation:
        return _Process(self._words, self._env, sandbox, task)

    def close(self) -> None:
        """Do nothing, since it holds nothing open."""


@dataclass
class _Process:
    words: list[str]
    env: dict[str, str]
    sandbox: Sandbox
    task: Task
    boot_fault: Fault | None = None

    def run(self, on_activity: OnActivity) -> Attempt:
        """Run the program once for each turn, in the same workspace and home."""
        deadline = time.monotonic() + self.task.timeout_s
        attempt = Attempt()
        for number, text in enumerate(self.task.turns, 1):
            env = {**proxy_settings(), **self.env, "BENCH_CASE_ID": self.task.case_id, "BENCH_TURN": str(number)}
            try:
                finished = self.sandbox.run(self.words, deadline - time.monotonic(), env, stdin=text)
            except OSError as error:
                reason = Reason("agent-not-started", program=self.words[0], problem=error.strerror)
                return Attempt(fault=Fault(reason, "run"))
            deadline += finished.paused_s
            # The last line break is how programs print, not part of what they say.
            answer = finished.stdout.text.removesuffix("\n").removesuffix("\r")
            attempt = Attempt(answer, finished.stdout.cut)
            if finished.exit_code is None:
                attempt.time_out(self.task.timeout_s)
            elif code := finished.exit_code:
                ending = Reason("exited" if code > 0 else "was-killed", code=abs(code))
                reason = Reason("agent-command-ended", ending=ending)
                attempt.fault = Fault(reason.with_output(finished.stderr.text.strip()))
            if attempt.failure or attempt.fault:
                break
        return attempt
