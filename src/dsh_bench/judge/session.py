"""Calls a judge through a DSH session without tools, which is the only way to use a DSH login."""

import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dsh_bench.agents.base import Task
from dsh_bench.agents.dsh.agent import DshAgent
from dsh_bench.agents.dsh.patches import Patch
from dsh_bench.agents.dsh.runtime import release_part
from dsh_bench.errors import BenchError
from dsh_bench.files.contents import Contents
from dsh_bench.judge.asking import ROLE, JudgeFailure, JudgeReply
from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import PATCH, PERSONA, Part, Snapshot
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.project import BUNDLED, Project
from dsh_bench.targets.routes import Route
from dsh_bench.targets.stage import Stage, patch_parts

_CONNECTION_ROWS = ("llm-deepseek", "llm-deepseek-account", "deepseek-account")


@dataclass
class SessionJudge:
    """A judge on the bundled runtime and the stock profile, so that it stays the same when the target changes."""

    project: Project
    route: Route
    lender: Snapshot
    contents: Contents
    scratch: Scratch
    redact: Redactor
    confine: Callable[[list[Path]], Confinement]
    _agents: dict[int, tuple[DshAgent, Confinement]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, prompt: str, max_tokens: int) -> JudgeReply:
        task = Task("judge", (prompt,), self.project.settings.judge.timeout_seconds)
        try:
            agent, confinement = self._agent(max_tokens)
            with Sandbox(confinement, None) as sandbox:
                attempt = agent.start(sandbox, task).run(lambda _entry, _usage: None)
        except BenchError as error:
            raise JudgeFailure(error.reason, permanent=True) from None
        if attempt.fault:
            raise JudgeFailure(attempt.fault.reason, permanent=attempt.fault.scope == "run")
        is_cut_short = attempt.trace is not None and attempt.trace.root.finish == "max-tokens"
        return JudgeReply(attempt.answer, attempt.usage, is_cut_short)

    def _agent(self, max_tokens: int) -> tuple[DshAgent, Confinement]:
        with self._lock:
            if max_tokens not in self._agents:
                snapshot, folder = self._snapshot(max_tokens), self.scratch.new_folder()
                stage = Stage(self.project, "judge", snapshot, self.contents, folder, self.redact)
                agent = DshAgent(stage, self.route, self.scratch, self.redact, lambda _release: None, toolless=True)
                self._agents[max_tokens] = agent, self.confine([folder, *agent.readable])
            return self._agents[max_tokens]

    def _snapshot(self, max_tokens: int) -> Snapshot:
        settings = {"provider": self.route.provider, "model": self.route.model, "profile": "sdk", "effort": "low"}
        texts = {PERSONA: ROLE} | {f"{PATCH}{index}]": text for index, text in enumerate(self._connection_patches())}
        parts = [Part.setting(name, value) for name, value in settings.items()]
        parts += [
            Part(name=name, kind="file", digest=self.contents.keep_in_memory(text.encode()))
            for name, text in texts.items()
        ]
        release = release_part(self.project, BUNDLED, self.scratch, prefer_own=False)
        return Snapshot(parts=(*parts, release, Part.setting("maxTokens", max_tokens)))

    def _connection_patches(self) -> Iterator[str]:
        """Yield the lender's rows that say how its model is reached, so that its login is sent nowhere else."""
        for part in patch_parts(self.lender):
            if (data := self.contents.whole(part.digest)) is None:
                raise JudgeFailure(Reason("judge-route-unknown", name=part.label), permanent=True)
            yield Patch(Path(part.label), data.decode(), self.project.root, os.path.exists).only_rows(_CONNECTION_ROWS)
