"""Chooses the endpoint of a target's model, and its key. Both always come from the same source."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.settings.dsh_home import (
    DEEPSEEK_KEY,
    DEEPSEEK_ROW,
    DEEPSEEK_URL,
    Credentials,
    Endpoint,
    SavedSettings,
    row_config,
)
from dsh_bench.settings.model import TargetSpec, is_url
from dsh_bench.settings.project import Project

DEEPSEEK = "deepseek-official"
ACCOUNT = "deepseek-account"
OPENAI_COMPATIBLE = "openai-compatible"
PUBLIC_URL = "https://api.deepseek.com"
"""Where DSH goes without a base URL. The path after the host differs between its releases."""


class NoCredentials(BenchError):
    def __init__(self) -> None:
        hint = _(
            "set DEEPSEEK_API_KEY in the environment or in .env, or sign in to DSH. "
            "To try the bench without a key: bench run core --target scripted"
        )
        super().__init__(Problem("", _("there is no model key and no DSH login"), hint))


@dataclass(frozen=True)
class Route:
    """How a model is reached: its provider, URL and credentials, and where they came from."""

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
    """Choose the route from the first source that gives one."""
    patched = _patched_endpoint(spec)
    if spec.base_url or spec.api_key_env or spec.provider not in (None, DEEPSEEK, ACCOUNT):
        return _own_route(project, spec, patched)
    if patched and patched.key_env and spec.provider != ACCOUNT:
        return Route("target", DEEPSEEK, _url_of(patched), patched.key_env, required_key(project, patched.key_env))
    route = next(_shared_routes(project, spec), None)
    if not route and project.cluster:
        route = Route("deepseek-key", spec.provider or DEEPSEEK, url_in(project, DEEPSEEK_URL), DEEPSEEK_KEY)
    if not route:
        raise NoCredentials
    if route.provider == DEEPSEEK and not route.base_url and (patched or DEEPSEEK_URL in spec.env):
        cause = _("it sets a URL, but the key at hand belongs to {url}", url=PUBLIC_URL)
        hint = _("name this URL's key with the target's `apiKeyEnv`")
        raise refuse(patched.place if patched else f"env.{DEEPSEEK_URL}", cause, hint)
    return replace(route, model=project.variable(project.promptfoo.model.name_env))


def restore_route(project: Project, spec: TargetSpec, *, keyless: bool) -> Route:
    """Find today's key for the provider and URL of a resolved target."""
    assert spec.provider
    if spec.api_key_env or keyless:
        return Route("target", spec.provider, spec.base_url, spec.api_key_env, required_key(project, spec.api_key_env))
    for route in _shared_routes(project, spec):
        if (route.provider, route.base_url) == (spec.provider, spec.base_url):
            return route
    cause = _("there is no key or login for {provider} at this URL now", provider=spec.provider)
    raise refuse(spec.base_url or PUBLIC_URL, cause, _("set the key and the URL as they were"))


def _own_route(project: Project, spec: TargetSpec, patched: Endpoint | None) -> Route:
    """Build the route of a target that names its key. A URL in its patches or its home belongs to that key too."""
    provider = spec.provider or (OPENAI_COMPATIBLE if spec.base_url else DEEPSEEK)
    url = spec.base_url or spec.env.get(DEEPSEEK_URL) if provider == DEEPSEEK else spec.base_url
    if provider == DEEPSEEK and not url:
        endpoint = patched or (SavedSettings(Path(spec.home), spec.profile).endpoint if spec.home else None)
        url = _url_of(endpoint) if endpoint else None
    return Route("target", provider, url, spec.api_key_env, required_key(project, spec.api_key_env))


def _shared_routes(project: Project, spec: TargetSpec) -> Iterator[Route]:
    names = project.promptfoo.model
    url, key = pair_in(project, names.base_url_env, names.api_key_env)
    if spec.provider != ACCOUNT and (url or key):
        yield Route("candidate", OPENAI_COMPATIBLE if url else DEEPSEEK, url, names.api_key_env, key)
    yield from deepseek_routes(project, spec)


def deepseek_routes(project: Project, spec: TargetSpec) -> Iterator[Route]:
    """Yield the user's DeepSeek key, then their account, then the keys saved in DSH, each with its own URL."""
    url, key = pair_in(project, DEEPSEEK_URL, DEEPSEEK_KEY)
    named = [*map(Path, filter(None, [spec.home])), project.dsh_home]
    homes = [home for home in named if os.access(home, os.X_OK)]  # The client's may be shut to a cluster's worker.
    if key and spec.provider != ACCOUNT:
        if not url:
            _require_no_saved_url(homes, spec.profile, key)
        yield Route("deepseek-key", DEEPSEEK, url, DEEPSEEK_KEY, key)
    if spec.provider != DEEPSEEK:
        for account in filter(None, (Credentials.read(home).account for home in reversed(homes))):
            yield Route("login", ACCOUNT, url, login=account)  # DSH gives the token to its own origin only.
    if spec.provider == ACCOUNT:
        return
    for route in filter(None, (_saved_route(project, home, spec.profile) for home in homes)):
        if url and not key and url != route.base_url:
            cause = _("it is set without DEEPSEEK_API_KEY, and the key saved in DSH is not sent to another URL")
            raise refuse(DEEPSEEK_URL, cause, _("set both, or neither"))
        yield route


def _saved_route(project: Project, home: Path, profile: str | None) -> Route | None:
    keys, endpoint = Credentials.read(home).refs, SavedSettings(home, profile).endpoint
    name = (endpoint and endpoint.key_env) or DEEPSEEK_KEY
    key = keys.get(name) or (key_in(project, name) if name != DEEPSEEK_KEY else None)
    return Route("login", DEEPSEEK, _url_of(endpoint) if endpoint else None, key=key) if key else None


def _require_no_saved_url(homes: list[Path], profile: str | None, key: str) -> None:
    """Refuse a key that may be a gateway's, since DSH pairs a key from the environment with its saved URL."""
    for home in homes:
        endpoint = SavedSettings(home, profile).endpoint
        if not endpoint or endpoint.key_env not in (None, DEEPSEEK_KEY) or is_public(endpoint.url):
            continue
        if Credentials.read(home).refs.get(DEEPSEEK_KEY, key) == key:
            cause = _(
                "it sends DEEPSEEK_API_KEY to {url}, so the key may not be for {public}",
                url=endpoint.url,
                public=PUBLIC_URL,
            )
            raise refuse(endpoint.place, cause, _("set DEEPSEEK_BASE_URL to the URL that the key belongs to"))


def _patched_endpoint(spec: TargetSpec) -> Endpoint | None:
    for path in map(Path, reversed(spec.patches)):
        if (config := row_config(path, DEEPSEEK_ROW)) is not None:
            return Endpoint(path, config["baseURL"], config.get("apiKeyEnv")) if "baseURL" in config else None
    return None


def _url_of(endpoint: Endpoint) -> str:
    if not is_url(endpoint.url):
        raise refuse(f"{endpoint.place}: baseURL", _("not an http or https URL"), _("write the URL itself"))
    return endpoint.url


def is_public(url: str | None) -> bool:
    return url is None or f"{url}/".startswith(f"{PUBLIC_URL}/")


def pair_in(project: Project, url_name: str, key_name: str) -> tuple[str | None, str | None]:
    """Read a URL and its key from variables. Where `.env` has both, the environment may override both or neither."""
    in_file = {name: project.dotenv.get(name, "").strip() for name in (url_name, key_name)}
    overridden = [name for name, value in in_file.items() if value != (project.variable(name) or "")]
    if all(in_file.values()) and len(overridden) == 1 and project.variable(overridden[0]):
        cause = _(
            "the environment sets only this one of {url} and {key}, and .env has both", url=url_name, key=key_name
        )
        raise refuse(overridden[0], cause, _("set both, or neither"))
    return url_in(project, url_name), key_in(project, key_name)


def key_in(project: Project, name: str | None) -> str | None:
    """Read a key from a variable, and refuse one with characters that keys never have."""
    key = project.variable(name)
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise refuse(
            name,
            _("the key holds a space, a curly quote or another character that keys never have"),
            _("paste it again"),
        )
    return key


def required_key(project: Project, name: str | None) -> str | None:
    """Read a key from a variable that must be set, unless a cluster's workers have the keys."""
    if name and not (key_in(project, name) or project.cluster):
        raise refuse(name, _("this variable is not set"), _("set it in the environment or in .env"))
    return key_in(project, name)


def url_in(project: Project, name: str) -> str | None:
    """Read a URL from a variable, and refuse one that is not http or https."""
    url = project.variable(name)
    if url and not is_url(url):
        raise refuse(name, _("not an http or https URL"), _("write it like http://localhost:8080/v1"))
    return url
