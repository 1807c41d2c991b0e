"""Gives a worker the client's project: its names and settings, with the worker's own keys."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from dsh_bench.compat.promptfoo_settings import PromptfooSettings
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.digest import digest
from dsh_bench.i18n import _
from dsh_bench.judge.choice import named_judge
from dsh_bench.redaction import is_secret_name
from dsh_bench.settings.dsh_home import Credentials
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import required_key
from dsh_bench.trial.project_copies import PackageNames
from dsh_bench.trial.spec import Conditions
from dsh_bench.trial.worker import TrialContext, Worker


@dataclass(frozen=True, kw_only=True)
class RemoteProject(Project):
    """A project whose root need not exist on this machine, or be readable.

    Paths keep the client's spelling, which the agent's files may use.
    """

    client_home: Path
    client_promptfoo: PromptfooSettings
    client_secrets: frozenset[str]
    """The names of the secrets that are set on the client."""
    client_judge: str | None
    packages: PackageNames | None
    is_confined: bool
    """Every worker had Landlock as the command began, which is what its scorecards say."""
    hidden: frozenset[Path] = frozenset()
    saved_keys: dict[Path, frozenset[str]] = field(default_factory=dict)
    """The names of the keys that are saved in each of the client's DSH homes that a target uses."""

    @staticmethod
    def of(project: Project, packages: PackageNames | None, *, is_confined: bool) -> "RemoteProject":
        """Copy a project without any variable's value. A target keeps only its key's name, for redaction."""
        settings = project.settings
        targets = {name: TargetSpec(apiKeyEnv=spec.api_key_env) for name, spec in settings.targets.items()}
        named = {settings.judge.api_key_env, project.promptfoo.model.api_key_env}
        secrets = (name for name in project.env if is_secret_name(name) or name in named)
        return RemoteProject(
            root=project.root,
            settings=settings.model_copy(update={"targets": targets, "sandbox_root": ""}),
            env={},
            client_home=project.home,
            client_promptfoo=project.promptfoo,
            client_secrets=frozenset(filter(project.variable, secrets)),
            client_judge=_judge_digest(project),
            packages=packages,
            is_confined=is_confined,
        )

    def on_this_machine(self, hidden: Iterable[Path]) -> Self:
        return replace(self, env=dict(os.environ), hidden=frozenset(hidden))

    @property
    def home(self) -> Path:
        return self.client_home

    @property
    def promptfoo(self) -> PromptfooSettings:
        return self.client_promptfoo

    @property
    def private_paths(self) -> set[Path]:
        return super().private_paths | self.hidden

    def path(self, name: str) -> Path:
        return super().path(re.sub(r"^~(?=/|$)", lambda _tilde: str(self.home), name))

    def credentials(self, home: Path | None) -> Credentials:
        """Return the keys of a DSH home. Those that it lacks on this machine come from the environment."""
        own = super().credentials(home if home and os.access(home, os.X_OK) else None)
        wanted = self.saved_keys.get(home, frozenset()) if home else frozenset()
        return own | Credentials({name: required_key(self, name) for name in sorted(wanted - own.names)})


class RemoteWorker(Worker):
    """A worker that refuses conditions under which its trials would differ from the client's own."""

    project: RemoteProject

    def package_names(self) -> PackageNames:
        assert self.project.packages
        return self.project.packages

    def _make_context(self, conditions: Conditions) -> TrialContext:
        project = self.project
        keys: list[str | None] = [*project.settings.pass_env]
        if conditions.judge and not conditions.judge.lender:
            if not (judge := named_judge(project)) or _judge_digest(project) != project.client_judge:
                hint = _(
                    "give the worker the client's JUDGE_BASE_URL and JUDGE_MODEL_NAME, or name the judge in bench.yaml"
                )
                raise refuse("JUDGE_BASE_URL", _("the worker has another judge, or none"), hint)
            keys.append(judge.key_env)
        context = super()._make_context(conditions)
        if project.is_confined and context.confinement.kind != "landlock":
            cause = _("it is not available here, and the run began with workers that all had it")
            raise refuse("Landlock", cause, _("stop this worker"))
        if ready := context.agent:
            keys.append(ready.route.key_env if ready.route else None)
            if name := ready.stage.missing_in_place():
                cause = _("it is used where it lies and never copied, and the worker has another one, or none")
                raise refuse(name, cause, _("install the same there, or pass a secret through `env`, as ${NAME}"))
        for name in project.client_secrets.intersection(keys):
            required_key(project, name)
        return context


def _judge_digest(project: Project) -> str | None:
    """Identify the judge by a digest, since a URL can hold a secret. A bad setting is refused where it is needed."""
    try:
        judge = named_judge(project)
    except BenchError:
        return None
    return digest(f"{judge.model} {judge.base_url}") if judge else None
