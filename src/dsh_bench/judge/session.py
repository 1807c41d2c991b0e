"""A judge that is a DSH session without tools, which is the only way to use a DSH login."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from dsh_bench.agents.dsh.agent import DshAgent
from dsh_bench.agents.dsh.runtime import BUNDLED
from dsh_bench.documents.text import read_text
from dsh_bench.errors import BenchError
from dsh_bench.judge.asking import ROLE, JudgeFailure
from dsh_bench.redaction import Redactor
from dsh_bench.results.trace import Usage
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import Route
from dsh_bench.targets.target import DshTarget, SourceFile

_CONNECTION_ROWS = ("llm-deepseek", "llm-deepseek-account", "deepseek-account")


@dataclass
class SessionJudge:
    """Always the bundled runtime and the stock profile, so that the judge stays the same when the target changes."""

    project: Project
    route: Route
    tested: DshTarget
    scratch: Scratch
    redact: Redactor
    confine: Callable[[list[Path]], Confinement]
    _agents: dict[int, tuple[DshAgent, Confinement]] = field(default_factory=dict)
    _making: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, prompt: str, max_tokens: int) -> tuple[str, Usage | None]:
        try:
            agent, confinement = self._agent(max_tokens)
            with Sandbox(confinement, None) as sandbox:
                timeout_s = self.project.settings.judge.timeout_seconds
                attempt = agent.boot(sandbox).run([prompt], timeout_s, lambda _entry, _usage: None)
        except BenchError as error:
            raise JudgeFailure(str(error), lasting=True) from None
        if attempt.fault:
            raise JudgeFailure(attempt.fault.reason, lasting=attempt.fault.scope == "run")
        return attempt.answer, attempt.usage

    def _agent(self, max_tokens: int) -> tuple[DshAgent, Confinement]:
        with self._making:
            if max_tokens not in self._agents:
                target = DshTarget(
                    name="judge",
                    route=self.route,
                    model=self.route.model or "",
                    dsh=BUNDLED,
                    effort="low",
                    max_tokens=max_tokens,
                    persona=SourceFile(self.project.root / "judge", ROLE),
                    patches=tuple(_connection_patches(self.tested)),
                )
                agent = DshAgent(self.project, target, self.scratch, self.redact, toolless=True)
                self._agents[max_tokens] = agent, self.confine(agent.readable)
            return self._agents[max_tokens]


def _connection_patches(target: DshTarget) -> Iterator[SourceFile]:
    """The target's rows that say where its key goes. The judge must not send that key anywhere else."""
    folders = [target.home / "profiles" / target.profile, target.home] if target.home else []
    in_home = [
        SourceFile(path, read_text(path)) for folder in folders if (path := folder / "cordis.patch.yml").is_file()
    ]
    for patch in (*in_home, *target.patches):
        if isinstance(rows := yaml.compose(patch.text, yaml.SafeLoader), yaml.SequenceNode):
            rows.value = [
                row
                for row in rows.value
                if isinstance(row, yaml.MappingNode)
                and any(key.value == "id" and value.value in _CONNECTION_ROWS for key, value in row.value)
            ]
            yield SourceFile(patch.path, yaml.serialize(rows))
