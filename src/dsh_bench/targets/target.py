"""Resolves a target's name and the flags into one specification and one route."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.settings.dsh_home import SavedSettings
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.own_agent import usual_profile
from dsh_bench.settings.project import Project, absolute, with_absolute_paths
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK, Route, choose_route, required_key
from dsh_bench.targets.variables import expanded

log = logging.getLogger(__name__)

DEFAULT = "default"
SCRIPTED = ("scripted", "scripted-sloppy", "scripted-idle")
DEFAULT_MODEL = "deepseek-flash"
_ENDPOINT_FIELDS = ("model", "provider", "base_url", "api_key_env", "context_window")
_COMMAND_FIELDS = ("command", "api_key_env", "env", "instructions", "readable", "writable")


@dataclass(frozen=True)
class Target:
    name: str
    spec: TargetSpec
    """With absolute paths, and with every default filled in."""
    route: Route | None = None
    """A command has none."""
    flags: dict[str, str | list[str]] = field(default_factory=dict)
    script: str | None = None
    """What the scripted model does, if that is its model."""


def target_names(project: Project) -> list[str]:
    return list(dict.fromkeys([DEFAULT, *project.settings.targets, *SCRIPTED]))


def is_scripted(project: Project, name: str) -> bool:
    return name in SCRIPTED or (name in project.settings.targets and project.settings.targets[name].model in SCRIPTED)


def resolve_target(
    project: Project, name: str | None = None, flags: TargetSpec | None = None, *, keyless: bool = False
) -> Target:
    """Resolve a named target. Flags override it, except that their patches and plugins come after its own.

    A `keyless` target can be booted, but can call no model.
    """
    flags = with_absolute_paths(flags or TargetSpec.model_construct(), Path.cwd())
    if name is None:
        name = "command" if flags.command else DEFAULT
    elif name not in target_names(project):
        raise refuse(name, _("there is no such target"), suggest(name, target_names(project)))
    if name in SCRIPTED and (name in project.settings.targets or flags.command):
        raise refuse(name, _("this name belongs to a built-in target"), _("give your target another name"))
    spec = _merged(project.settings.targets.get(name, TargetSpec.model_construct()), flags)
    script = spec.model if spec.model in SCRIPTED else name if name in SCRIPTED else None
    if script and spec.model in SCRIPTED and not spec.command:
        spec = spec.model_copy(update=dict.fromkeys(_ENDPOINT_FIELDS))
    if not (spec.command or script):
        spec = _merged(_promptfoo_defaults(project), spec)
    _check(project, name, spec)
    given = flags.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    if spec.command:
        return Target(name, spec, None, given)
    spec, route = _with_model(project, name, spec, keyless, scripted=bool(script))
    log.info("%s: model %s of %s, with the key from %s", name, spec.model, route.provider, route.source)
    return Target(name, spec, route, given, script)


def _check(project: Project, name: str, spec: TargetSpec) -> None:
    required_key(project, spec.api_key_env)
    for written in spec.env.values():
        expanded(project, written)
    for path in (*spec.readable, *spec.plugins, *(spec.instructions or ()), *filter(None, [spec.home])):
        if not os.path.exists(path):
            raise refuse(path, _("this path does not exist"), _("correct the target {name}", name=name))
    for key, value in spec:
        if spec.command and value and key not in _COMMAND_FIELDS:
            cause = _("{key} has no effect on a command target", key=TargetSpec.model_fields[key].alias)
            raise refuse(name, cause, _("remove it, or pass it in the command"))
    if spec.context_window and spec.max_tokens and spec.max_tokens >= spec.context_window:
        cause = _("maxTokens leaves no room for a request within contextWindow")
        raise refuse(name, cause, _("lower `maxTokens`, or remove it"))


def _with_model(
    project: Project, name: str, spec: TargetSpec, keyless: bool, *, scripted: bool
) -> tuple[TargetSpec, Route]:
    spec = spec.model_copy(update={"profile": spec.profile or (usual_profile(Path(spec.home)) if spec.home else "sdk")})
    saved: dict[str, str] = {}
    if spec.home or not scripted:
        saved = SavedSettings(Path(spec.home or project.dsh_home), spec.profile).model
    if scripted:
        route = Route("scripted", DEEPSEEK)
    else:
        spec = _with_saved_provider(project, spec, saved)
        route = Route("target", DEEPSEEK) if keyless else choose_route(project, spec)
    model = spec.model or route.model or _default_model(name, route, saved)
    is_saved_model = not (spec.model or route.model) and model == saved.get("model")
    resolved = {
        "provider": route.provider,
        "base_url": route.base_url,
        "api_key_env": route.key_env if route.source == "target" else None,
        "model": model,
        "effort": spec.effort or (saved.get("reasoningEffort") if is_saved_model else None),
        "dsh": spec.dsh or (None if scripted else _configured_runtime(project)),
    }
    return spec.model_copy(update=resolved), route


def _with_saved_provider(project: Project, spec: TargetSpec, saved: dict[str, str]) -> TargetSpec:
    """Adopt the provider of the model saved in DSH, or refuse, since only that home may know the provider."""
    provider = saved.get("provider", DEEPSEEK)
    if provider in (DEEPSEEK, ACCOUNT) or spec.provider or spec.base_url:
        return spec
    if spec.home:
        return spec.model_copy(update={"provider": provider})
    variables = project.promptfoo.model
    if (
        spec.model
        or spec.api_key_env
        or project.variable(variables.name_env)
        or project.variable(variables.base_url_env)
    ):
        return spec
    cause = _(
        "the model saved in DSH is {model} of the provider {provider}", model=saved.get("model"), provider=provider
    )
    hint = _(
        "to test it, give a target `home: {home}`, or its `baseUrl` and `model`; else give --model {model}",
        home=project.relative(project.dsh_home),
        model=DEFAULT_MODEL,
    )
    raise refuse(project.dsh_home, cause, hint)


def _merged(under: TargetSpec, over: TargetSpec) -> TargetSpec:
    given = {key: value for key, value in over if value or (key == "instructions" and value is not None)}
    plugins = tuple(dict.fromkeys(under.plugins + over.plugins))
    return under.model_copy(update=given | {"patches": under.patches + over.patches, "plugins": plugins})


def _promptfoo_defaults(project: Project) -> TargetSpec:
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
    return with_absolute_paths(spec, project.promptfoo_folder)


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
