"""A target's name and the flags, resolved into all that an agent needs."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_bench.documents.text import read_text
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.settings.dsh_home import Credentials, saved_model
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project, absolute, anchored
from dsh_bench.settings.secrets import holds_secret
from dsh_bench.targets.command_words import command_words
from dsh_bench.targets.routes import (
    ACCOUNT,
    DEEPSEEK,
    Route,
    choose_route,
    required_key,
)

DEFAULT = "default"
SCRIPTED = ("scripted", "scripted-sloppy", "scripted-idle")
DEFAULT_MODEL = "deepseek-flash"
_DSH_ONLY = (
    "dsh",
    "profile",
    "home",
    "provider",
    "model",
    "effort",
    "max_tokens",
    "system_prompt",
    "patches",
    "base_url",
)


@dataclass(frozen=True)
class SourceFile:
    """A file as it was when the run began."""

    path: Path
    text: str


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    flags: dict[str, str | list[str]] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CommandTarget(Target):
    words: tuple[str, ...]
    """With the program, and any argument that names a file, made absolute."""


@dataclass(frozen=True, kw_only=True)
class DshTarget(Target):
    route: Route
    model: str
    dsh: str | None = None
    """A release or a program. None takes the user's own DSH, else the bundled one."""
    profile: str = "sdk"
    effort: str | None = None
    max_tokens: int | None = None
    persona: SourceFile | None = None
    patches: tuple[SourceFile, ...] = ()
    home: Path | None = None

    @property
    def scripted(self) -> bool:
        return self.route.source == "scripted"


def target_names(project: Project) -> list[str]:
    return list(dict.fromkeys([DEFAULT, *project.settings.targets, *SCRIPTED]))


def resolve_target(
    project: Project, name: str | None = None, flags: TargetSpec | None = None, *, keyless: bool = False
) -> Target:
    """Flags override the named target, except that their patches come after its own.

    A `keyless` target can be booted, but can call no model.
    """
    flags = anchored(flags or TargetSpec.model_construct(), Path.cwd())
    if name is None:
        name = "command" if flags.command else DEFAULT
    elif name not in target_names(project):
        raise refuse(name, _("there is no such target"), suggest(name, target_names(project)))
    if name in SCRIPTED and (name in project.settings.targets or flags.command):
        raise refuse(name, _("this name belongs to a built-in target"), _("give your target another name"))
    spec = project.settings.targets.get(name, TargetSpec.model_construct())
    spec = _overlaid(spec, flags)
    if not (spec.command or name in SCRIPTED):
        spec = _overlaid(_candidate_defaults(project), spec)
    given = flags.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return replace(target_from(project, name, spec, Route("target", DEEPSEEK) if keyless else None), flags=given)


def target_from(project: Project, name: str, spec: TargetSpec, route: Route | None = None) -> Target:
    """`spec` must have absolute paths. Without a `route`, the first source that gives one is used."""
    env, secrets = _expanded(project, spec.env)
    if spec.api_key_env:
        env[spec.api_key_env] = required_key(project, spec.api_key_env) or ""
        secrets.append(env[spec.api_key_env])
    for path in (*spec.readable, *filter(None, [spec.home])):
        if not os.path.exists(path):
            raise refuse(path, _("this path does not exist"), _("correct the target {name}", name=name))
    readable, writable = tuple(map(Path, spec.readable)), tuple(map(Path, spec.writable))
    if spec.command:
        if unused := [key for key in _DSH_ONLY if getattr(spec, key)]:
            cause = _("{key} has no effect on a command target", key=TargetSpec.model_fields[unused[0]].alias)
            raise refuse(name, cause, _("remove it, or pass it in the command"))
        words = command_words(project, spec.command)
        return CommandTarget(
            name=name, env=env, secrets=tuple(secrets), readable=readable, writable=writable, words=words
        )

    profile, home = spec.profile or "sdk", Path(spec.home) if spec.home else None
    saved = saved_model(home or project.dsh_home, profile) if home or name not in SCRIPTED else {}
    if home and not (spec.provider or spec.base_url) and saved.get("provider") not in (None, DEEPSEEK, ACCOUNT):
        spec = spec.model_copy(update={"provider": saved["provider"]})
    route = Route("scripted", DEEPSEEK) if name in SCRIPTED else route or choose_route(project, spec)
    model = spec.model or route.model or _default_model(name, route, saved)
    saved_effort = (
        saved.get("reasoningEffort") if not (spec.model or route.model) and model == saved.get("model") else None
    )
    return DshTarget(
        name=name,
        env=env,
        secrets=(*secrets, *filter(None, [route.key]), *Credentials.read(home).secrets),
        readable=readable,
        writable=writable,
        route=route,
        model=model,
        dsh=spec.dsh or (None if name in SCRIPTED else _configured_runtime(project)),
        profile=profile,
        effort=spec.effort or saved_effort,
        max_tokens=spec.max_tokens,
        persona=_source_file(spec.system_prompt) if spec.system_prompt else None,
        patches=tuple(map(_source_file, spec.patches)),
        home=home,
    )


def _overlaid(under: TargetSpec, over: TargetSpec) -> TargetSpec:
    given = {key: value for key, value in over if value}
    return under.model_copy(update=given | {"patches": under.patches + over.patches})


def _candidate_defaults(project: Project) -> TargetSpec:
    file = project.promptfoo
    has_home = file.dsh_home and absolute(file.dsh_home, project.promptfoo_folder).is_dir()  # That tool makes it.
    spec = TargetSpec.model_construct(
        dsh=str(absolute(file.dsh_bin, project.promptfoo_folder)) if file.dsh_bin else None,
        profile=file.profile,
        home=file.dsh_home if has_home else None,
        provider=None if file.provider == DEEPSEEK else file.provider,
        effort=file.reasoning_effort,
        max_tokens=file.max_tokens or None,
        patches=file.patches,
    )
    return anchored(spec, project.promptfoo_folder)


def _source_file(path: str) -> SourceFile:
    return SourceFile(Path(path), read_text(Path(path)))


def _configured_runtime(project: Project) -> str | None:
    named = project.settings.cli_path or project.variable("DSH_BENCH_CLI")
    return str(project.path(named)) if named else None


def _default_model(name: str, route: Route, saved: dict[str, str]) -> str:
    deepseek = (DEEPSEEK, ACCOUNT)
    provider = saved.get("provider", DEEPSEEK)
    if "model" in saved and (provider == route.provider or (provider in deepseek and route.provider in deepseek)):
        return saved["model"]
    if route.provider in deepseek:
        return DEFAULT_MODEL
    raise refuse(name, _("this endpoint needs a model name"), _("give --model, `model` or CANDIDATE_MODEL_NAME"))


def _expanded(project: Project, entries: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """The entries with each ${NAME} filled in, and the secrets among them."""

    def value_of(match: re.Match[str]) -> str:
        if match[1] not in project.env:
            raise refuse(match[1], _("this variable is not set"), _("set it in the environment or in .env"))
        return project.env[match[1]]

    env = {name: re.sub(r"\$\{(\w+)\}", value_of, value) for name, value in entries.items()}
    return env, [value for name, value in env.items() if holds_secret(name, value)]
