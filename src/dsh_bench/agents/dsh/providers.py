"""Builds a provider for DSH's row `llm-pi-ai`, from the user's own provider and the target's settings."""

from typing import Any

from dsh_bench.settings.model import TargetSpec
from dsh_bench.targets.routes import OPENAI_COMPATIBLE

Config = dict[str, Any]

_API = "openai-completions"
_DSH_REPLY_TOKENS = 32_768


def endpoint_provider(providers: Config, target: TargetSpec) -> Config:
    """Build the provider for the target's `baseUrl`, starting from the user's own if there is one.

    The caller sets the URL and the key.
    """
    provider = _users_provider(providers, target.base_url or "")
    model = model_in(provider, target.model) or {"id": target.model}
    efforts = model.get("reasoningEfforts") or {}
    if target.effort and target.effort not in efforts:
        # DSH refuses a model that offers no level but off.
        added = {"off": "none", "high": "high"} if target.effort == "off" else {target.effort: target.effort}
        model = model | {"reasoningEfforts": added | efforts}
    others = [each for each in provider.get("models") or () if each.get("id") != target.model]
    return with_limits(provider | {"api": _API, "models": [model, *others]}, target)


def with_limits(provider: Config, target: TargetSpec) -> Config:
    """Return the provider with the target's context size, and a reply size that leaves room for the request."""
    window = context_window(provider, target)
    if not window:
        return provider
    model = (model_in(provider, target.model) or {}) | {"contextWindow": window}
    own = _as_int(model.get("maxTokens")) or _as_int(provider.get("defaultMaxTokens"))
    model["maxTokens"] = target.max_tokens or (own if own and own < window else min(_DSH_REPLY_TOKENS, window // 4))
    return provider | {"models": [model if each.get("id") == target.model else each for each in provider["models"]]}


def context_window(provider: Config, target: TargetSpec) -> int | None:
    model = model_in(provider, target.model) or {}
    return target.context_window or _as_int(model.get("contextWindow")) or _as_int(provider.get("defaultContextWindow"))


def model_in(provider: Config, name: str | None) -> Config | None:
    return next((model for model in provider.get("models") or () if model.get("id") == name), None)


def is_well_formed(provider: object) -> bool:
    """Tell whether a provider has the shape that this module reads. DSH itself reports one that has not."""
    if not isinstance(provider, dict):
        return False
    models = provider.get("models") or []
    return isinstance(models, list) and all(isinstance(model, dict) for model in models)


def _users_provider(providers: Config, url: str) -> Config:
    """Find the user's provider for this URL, or return an empty one."""

    def is_at_url(provider: Config) -> bool:
        return str(provider.get("baseURL")).rstrip("/") == url.rstrip("/")

    usable = {name: provider for name, provider in providers.items() if is_well_formed(provider)}
    if named := usable.get(OPENAI_COMPATIBLE):
        if "baseURL" in named and not is_at_url(named):  # Its headers may hold another URL's key.
            return {key: value for key, value in named.items() if key != "headers"}
        return dict(named)
    return next((each for each in usable.values() if is_at_url(each) and each.get("api") == _API), {})


def _as_int(value: object) -> int | None:
    return value if isinstance(value, int) else None
