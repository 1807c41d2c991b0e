"""Which endpoint a target's model is reached at, and with which key. Both always come from the same source."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.settings.dsh_home import DEEPSEEK_KEY, Credentials
from dsh_bench.settings.model import TargetSpec, is_url
from dsh_bench.settings.project import Project

DEEPSEEK = "deepseek-official"
ACCOUNT = "deepseek-account"
OPENAI_COMPATIBLE = "openai-compatible"


class NoCredentials(BenchError):
    def __init__(self) -> None:
        hint = _(
            "set DEEPSEEK_API_KEY in the environment or in .env, or sign in to DSH. "
            "To try the bench without a key: bench run core --target scripted"
        )
        super().__init__(Problem("", _("there is no model key and no DSH login"), hint))


@dataclass(frozen=True)
class Route:
    source: Literal["target", "candidate", "deepseek-key", "login", "scripted"]
    provider: str
    base_url: str | None = None
    key_env: str | None = None
    key: str | None = field(default=None, repr=False)
    login: Credentials = field(default_factory=Credentials)
    model: str | None = None

    @property
    def is_deepseek(self) -> bool:
        return self.provider in (DEEPSEEK, ACCOUNT) and self.source != "scripted"


def choose_route(project: Project, spec: TargetSpec) -> Route:
    names, template = project.promptfoo.model, Path(spec.home) if spec.home else None
    if spec.base_url or spec.api_key_env or spec.provider not in (None, DEEPSEEK, ACCOUNT):
        provider = spec.provider or (OPENAI_COMPATIBLE if spec.base_url else DEEPSEEK)
        return Route("target", provider, spec.base_url, spec.api_key_env, required_key(project, spec.api_key_env))
    model = project.variable(names.name_env)
    if spec.provider != ACCOUNT:
        url, key = url_in(project, names.base_url_env), key_in(project, names.api_key_env)
        if url or key:
            return Route("candidate", OPENAI_COMPATIBLE if url else DEEPSEEK, url, names.api_key_env, key, model=model)
        if model and (route := deepseek_route(project, spec.provider, template)):
            return replace(route, model=model)  # A name with no endpoint of its own is one of DeepSeek's models.
    if route := deepseek_route(project, spec.provider, template):
        return route
    raise NoCredentials


def route_from(project: Project, source: str | None, spec: TargetSpec, provider: str | None) -> Route:
    """Today's route from one source only, for running a recorded target again."""
    if source in ("deepseek-key", "login"):
        if not (route := deepseek_route(project, provider, Path(spec.home) if spec.home else None)):
            raise NoCredentials
        return route
    return choose_route(project, spec)


def deepseek_route(project: Project, provider: str | None, template: Path | None = None) -> Route | None:
    """The user's DeepSeek key, else their DSH login."""
    url = url_in(project, "DEEPSEEK_BASE_URL")
    if provider != ACCOUNT and (key := key_in(project, DEEPSEEK_KEY)):
        return Route("deepseek-key", DEEPSEEK, url, DEEPSEEK_KEY, key)
    stored = Credentials.read(template) | Credentials.read(project.dsh_home)
    if provider != DEEPSEEK and stored.account:
        return Route("login", ACCOUNT, url, login=stored.account)  # DSH gives the token to its own origin only.
    if provider != ACCOUNT and (key := stored.refs.get(DEEPSEEK_KEY)):
        if url:
            cause = _("it is set without DEEPSEEK_API_KEY, and the key saved in DSH is not sent to another URL")
            raise refuse("DEEPSEEK_BASE_URL", cause, _("set both, or neither"))
        return Route("login", DEEPSEEK, key=key)
    return None


def key_in(project: Project, name: str | None) -> str | None:
    key = project.variable(name)
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise refuse(
            name,
            _("the key holds a space, a curly quote or another character that keys never have"),
            _("paste it again"),
        )
    return key


def required_key(project: Project, name: str | None) -> str | None:
    if name and not key_in(project, name):
        raise refuse(name, _("this variable is not set"), _("set it in the environment or in .env"))
    return key_in(project, name)


def url_in(project: Project, name: str) -> str | None:
    url = project.variable(name)
    if url and not is_url(url):
        raise refuse(name, _("not an http or https URL"), _("write it like http://localhost:8080/v1"))
    return url
