"""Holds what one machine needs to run trials: its keys, its scratch folder, and the agents that it has made ready."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from dsh_bench.agents.base import Agent, Conversation, Task
from dsh_bench.agents.factory import make_agent
from dsh_bench.cases.checkout import Checkouts
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.contents import Contents
from dsh_bench.i18n import AnyText, _, rewrite
from dsh_bench.judge.asking import Judge
from dsh_bench.judge.choice import make_judge
from dsh_bench.redaction import Redactor
from dsh_bench.results.prices import Price
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.trace import Usage
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.threads import SharedLock
from dsh_bench.sandbox.visibility import Visibility, git_folders
from dsh_bench.settings.project import BUILT_IN, Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.exclusions import holds_secrets
from dsh_bench.targets.routes import DEEPSEEK, Route, restore_route
from dsh_bench.targets.secrets import target_redactor
from dsh_bench.targets.stage import Stage, patch_parts
from dsh_bench.trial.prepare.store import DependencyStore
from dsh_bench.trial.project_copies import PackageNames
from dsh_bench.trial.spec import Conditions

log = logging.getLogger(__name__)

T = TypeVar("T")
WorkerCall = Callable[["Worker"], T]
"""Work other than a trial that needs a worker's keys or toolchains. It can be pickled, and so can its result."""


@dataclass(frozen=True)
class ReadyAgent:
    """A snapshot that is staged on this machine, and can be started in a sandbox."""

    stage: Stage
    route: Route | None
    runner: Agent
    redact: Redactor
    price: Price | None

    def start(self, sandbox: Sandbox, task: Task) -> Conversation:
        try:
            return self.runner.start(sandbox, task)
        except BenchError as error:
            raise BenchError(
                *(problem.redacted(self.stage.with_original_paths) for problem in error.problems)
            ) from None

    def cost_usd(self, usage: Usage | None) -> float | None:
        """Price the usage. It is None if the model has no price, or no token was counted."""
        return self.price.of(usage) if self.price and usage and usage.total else None

    def with_original_paths(self, text: AnyText) -> AnyText:
        """Make a text name the user's own files, and not their staged copies."""
        return rewrite(text, self.stage.with_original_paths)


@dataclass(frozen=True)
class TrialContext:
    """A run's conditions, made real on this machine."""

    agent: ReadyAgent | None
    confinement: Confinement
    redact: Redactor
    judge: Judge | None
    dependencies: DependencyStore


class Worker(ExitStack):
    def __init__(
        self,
        project: Project,
        contents: Contents | None = None,
        stop: threading.Event | None = None,
        on_download: Callable[[str], None] = lambda _release: None,
    ) -> None:
        """Open a scratch folder. Without `contents`, the worker keeps a content store of its own there."""
        super().__init__()
        self.project, self._on_download = project, on_download
        self.scratch = Scratch(project.sandbox_root, stop or threading.Event())
        self.callback(self.scratch.close)
        self.contents = contents or Contents(self.scratch.new_folder())
        self._agents: dict[tuple[str, Snapshot], ReadyAgent] = {}
        self._contexts: dict[Conditions, TrialContext] = {}
        self._making_context = threading.Lock()
        self._results: dict[Hashable, Any] = {}
        self._computing: dict[Hashable, threading.Lock] = {}
        self.checkouts = Checkouts(self.scratch)
        self.checks_lock = SharedLock()
        """Checks run side by side, where they can collide on a port. One that must be believed runs alone."""

    def context(self, conditions: Conditions) -> TrialContext:
        """Make the conditions real, once. All that can be found wrong without a model call is raised here."""
        with self._making_context:
            if conditions not in self._contexts:
                self._contexts[conditions] = self._make_context(conditions)
            return self._contexts[conditions]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a result the first time that any thread asks for its key, and keep it."""
        with self._computing.setdefault(key, threading.Lock()):
            if key not in self._results:
                self._results[key] = compute()
            return cast(T, self._results[key])

    def redact(self, text: AnyText) -> AnyText:
        """Remove the secrets of the project, and of every agent that has been made ready."""
        for ready in list(self._agents.values()):
            text = ready.redact(text)
        return redactor(self.project)(text)

    def package_names(self) -> PackageNames:
        return PackageNames.of(self.project.root)

    def _make_context(self, conditions: Conditions) -> TrialContext:
        project, folder = self.project, conditions.suite_folder
        ready = self._ready(conditions.target, conditions.snapshot) if conditions.snapshot else None
        redact = ready.redact if ready else redactor(project)
        copies = list(self.package_names().installed(project.root)) if conditions.has_history else []
        if ready:
            stage = ready.stage
            readable = [*stage.readable, *ready.runner.readable]
            confinement = self._confinement(folder, redact, readable, stage.writable, stage.hidden + copies)
        else:
            confinement = self._confinement(folder, redact, [], hidden=copies)
        if not conditions.inherits_env:
            confinement.environment = {"PATH": confinement.environment["PATH"]}
        log.info(
            "confinement: %s. Inherited variables: %s", confinement.kind, " ".join(sorted(confinement.environment))
        )
        judge = None
        if conditions.judge:
            confine = partial(self._confinement, folder, redact)
            judge = make_judge(
                project, conditions.judge, conditions.target, self.contents, self.scratch, redact, confine
            )
        return TrialContext(ready, confinement, redact, judge, DependencyStore(confinement))

    def _ready(self, target: str, snapshot: Snapshot) -> ReadyAgent:
        if (target, snapshot) not in self._agents:
            project = self.project
            stage = Stage(project, target, snapshot, self.contents, self.scratch.new_folder(), redactor(project))
            route = None
            if snapshot.value("script"):
                route = Route("scripted", DEEPSEEK)
            elif not stage.spec.command:
                route = restore_route(project, stage.spec, keyless=bool(snapshot.value("keyless")))
            patches = (stage.text(part.name) for part in patch_parts(snapshot))
            dotenvs = (project.path(path) for _name, path in snapshot.linked if holds_secrets(Path(path).name))
            redact = target_redactor(project, stage.spec, stage.env, patches, dotenvs)
            agent = make_agent(stage, route, self.scratch, redact, self._on_download)
            self.callback(agent.close)
            self._agents[target, snapshot] = ReadyAgent(stage, route, agent, redact, project.price(stage.spec.model))
        return self._agents[target, snapshot]

    def _confinement(
        self,
        suite_folder: Path,
        redact: Redactor,
        readable: list[Path],
        writable: Iterable[Path] = (),
        hidden: Iterable[Path] = (),
    ) -> Confinement:
        project = self.project
        private = project.private_paths | {suite_folder.resolve(), BUILT_IN, *git_folders(BUILT_IN)}
        for path in writable:  # What may be written may be read, and no inner rule can take that back.
            if covered := next((each for each in private if each.resolve().is_relative_to(path.resolve())), None):
                cause = _("a writable folder must not hold {path}", path=covered)
                raise refuse(path, cause, _("name only the folder that the agent needs"))
            if not path.exists():
                path.mkdir(parents=True)
        log.debug("readable: %s. Hidden, as a changed file or a copy of the project: %s", readable, hidden)
        visibility = Visibility(project.root, frozenset(private.union(hidden)), frozenset(readable))
        return Confinement(self.scratch, visibility, writable, redact, project.settings.pass_env)
