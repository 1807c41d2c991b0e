"""Making lanes: a suite, a target's agent and its confinement, for the length of one command."""

import json
import platform
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from dsh_bench import __version__
from dsh_bench.agents.factory import make_agent
from dsh_bench.cases.discovery import BUILT_IN
from dsh_bench.cases.model import Case, Suite, workdir_hash
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.judge.asking import Judge
from dsh_bench.judge.choice import make_judge
from dsh_bench.redaction import Redactor
from dsh_bench.results.record import digest
from dsh_bench.results.setup import Setup
from dsh_bench.runner.lane import Lane
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.scratch import Scratch, sandbox_root
from dsh_bench.sandbox.visibility import Visibility, git_folders
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.target import Target


@dataclass(frozen=True)
class LaneOptions:
    timeout_s: float | None = None
    jobs: int = 1
    keep: bool = False
    judge: bool = True
    reviews: bool = True


def project_sandbox_root(project: Project) -> Path:
    configured = project.settings.sandbox_root
    return sandbox_root(project.path(configured) if configured else None, project.root)


class Workbench(ExitStack):
    def __init__(self, project: Project, stop: threading.Event | None = None) -> None:
        super().__init__()
        self.project = project
        self.stop = stop or threading.Event()

    def __enter__(self) -> Self:
        self.scratch = Scratch(project_sandbox_root(self.project), self.stop)
        self.callback(self.scratch.close)
        return self

    def confinement(
        self, suite: Suite, redact: Redactor, readable: list[Path], writable: tuple[Path, ...] = ()
    ) -> Confinement:
        project = self.project
        private = project.private_paths | {suite.folder.resolve(), BUILT_IN, *git_folders(BUILT_IN)}
        for path in writable:  # What may be written may be read, and no inner rule can take that back.
            if covered := next((each for each in private if each.resolve().is_relative_to(path.resolve())), None):
                cause = _("a writable folder must not hold {path}", path=covered)
                raise refuse(path, cause, _("name only the folder that the agent needs"))
            if not path.exists():
                path.mkdir(parents=True)
        visibility = Visibility(project.root, frozenset(private), frozenset(readable))
        confinement = Confinement(self.scratch, visibility, writable, redact)
        self.callback(confinement.close)
        return confinement

    def lane(self, suite: Suite, target: Target, options: LaneOptions, cases: Sequence[Case] = ()) -> Lane:
        """For trials of these `cases`. All that can be found wrong without a model call is raised here."""
        project, settings = self.project, self.project.settings
        redact = redactor(project, target.secrets)
        judge = self.judge(suite, cases, target, redact, wanted=options.judge)
        agent = make_agent(project, target, suite, self.scratch, redact)
        self.callback(agent.close)
        confinement = self.confinement(suite, redact, [*agent.readable, *target.readable], target.writable)
        self._describe(agent.setup, target, options, redact)
        agent.setup.confinement = confinement.kind
        agent.setup.judge = judge.name if judge else None
        agent.setup.workdir_hash = workdir_hash(cases)
        if not project.promptfoo.inherit_env and any(case.shares_fixture for case in cases):
            confinement.environment = {"PATH": confinement.environment["PATH"]}
        price = project.price(agent.setup.model)
        keep = options.keep or settings.keep_sandboxes
        return Lane(
            suite,
            agent,
            confinement,
            redact,
            price,
            settings.max_artifact_bytes,
            keep,
            judge,
            options.judge and options.reviews and settings.llm_review_enabled,
        )

    def judge(
        self, suite: Suite, cases: Sequence[Case], target: Target | None, redact: Redactor, *, wanted: bool
    ) -> Judge | None:
        return make_judge(
            self.project, cases, target, self.scratch, redact, partial(self.confinement, suite, redact), wanted=wanted
        )

    def _describe(self, setup: Setup, target: Target, options: LaneOptions, redact: Redactor) -> None:
        """The part of a setup that every kind of agent has."""
        plain = {name: value for name, value in target.env.items() if redact(value) == value}
        setup.flags = json.loads(redact.json(json.dumps(target.flags)))
        setup.env = sorted(target.env)
        setup.env_hash = digest(json.dumps(plain, sort_keys=True)) if plain else None
        setup.readable = list(map(self.project.relative, target.readable))
        setup.writable = list(map(self.project.relative, target.writable))
        setup.timeout_seconds = options.timeout_s
        setup.default_timeout_seconds = self.project.settings.case_timeout_ms / 1000
        setup.jobs = options.jobs
        setup.platform = f"{sys.platform}-{platform.machine()}"
        setup.bench_version = __version__
