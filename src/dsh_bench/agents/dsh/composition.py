"""The rows that a target's profile and patches add up to, and the rows that the bench lays over them."""

import re
import subprocess
from pathlib import Path
from typing import Any

import yaml

from dsh_bench.agents.dsh.providers import (
    Config,
    context_window,
    endpoint_provider,
    is_well_formed,
    model_in,
    with_limits,
)
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import PERSONA
from dsh_bench.settings.dsh_home import DEEPSEEK_KEY, saved_provider_url
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK, OPENAI_COMPATIBLE, PUBLIC_URL, Route, is_public
from dsh_bench.targets.stage import Stage

ENDPOINT_KEY = "DSH_BENCH_API_KEY"
WORKSPACE = "DSH_BENCH_WORKSPACE"
_SMALL_CONTEXT = 128_000
_JS_TAG = "tag:yaml.org,2002:js"


class _Js(str):
    """A `!!js` expression, which DSH evaluates."""

    __slots__ = ()


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    pass


class _Dumper(yaml.SafeDumper):
    pass


_Loader.add_constructor(_JS_TAG, lambda _loader, node: _Js(node.value))
_Dumper.add_representer(_Js, lambda dumper, value: dumper.represent_scalar(_JS_TAG, str(value)))
_Dumper.add_representer(str, lambda dumper, value: dumper.represent_scalar("tag:yaml.org,2002:str", value, '"'))


def key_variable(route: Route) -> str:
    """DSH's web tools send DEEPSEEK_API_KEY to the public host, so another URL's key goes by another name."""
    return DEEPSEEK_KEY if route.source == "scripted" or is_public(route.base_url) else ENDPOINT_KEY


class Composition:
    def __init__(self, stage: Stage, route: Route, dump: subprocess.CompletedProcess[str], saved: Config) -> None:
        """`dump` is what `--dump-config` gave, and `saved` are the providers that a home's settings file had."""
        self._stage, self._route, self._saved = stage, route, saved
        target, profile, stderr = stage.target, stage.spec.profile, dump.stderr
        self._persona = stage.snapshot.by_name.get(PERSONA)
        if dump.returncode:
            reason = next((line for line in stderr.splitlines() if re.match(r"\w*Error|dsh:", line)), stderr[:400])
            raise refuse(target, reason.strip(), _("check the target's `profile`, `home` and `patches`"))
        # DSH ignores such a row in silence, and the run would then compare a target with itself.
        if ignored := re.findall(r"(?:\[(.*)\] )?patch(?: insert)?: (.*)", stderr):
            hint = _("`dsh --profile {profile} --dump-config` lists the rows", profile=profile)
            raise BenchError(*(Problem(place or target, cause, hint) for place, cause in ignored))
        if skipped := re.findall(r"skipping profile bundle.*", stderr):  # DSH goes on without that plugin.
            hint = _("install it again, or take it out of the profile")
            raise BenchError(*(Problem(target, cause, hint) for cause in skipped))
        try:
            rows = yaml.load(dump.stdout, _Loader)
        except yaml.YAMLError:
            rows = None
        rows = [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
        self._rows: dict[str, dict[str, Any]] = {row.get("id"): row for row in rows}
        if not any("sdk-jsonrpc-server" in str(row.get("name")) and row.get("disabled") is not True for row in rows):
            cause = _('the profile "{profile}" has no SDK server, so the bench cannot drive it', profile=profile)
            raise refuse(target, cause, _("add @deepseek-ai/dsh-sdk-app to its bundles, or use the sdk profile"))
        self._check_nothing_is_ignored()

    def config(self, row_id: str) -> dict[str, Any]:
        config = self._rows.get(row_id, {}).get("config")
        return config if isinstance(config, dict) else {}

    @property
    def url(self) -> str | None:
        """Where the model will be reached."""
        route = self._route
        if route.source == "scripted" or route.provider == OPENAI_COMPATIBLE:
            return route.base_url
        if route.provider == DEEPSEEK:
            return route.base_url or PUBLIC_URL
        if route.provider == ACCOUNT:
            in_rows = [self.config("llm-deepseek-account").get("baseURL"), route.base_url]
        else:
            provider = self._providers.get(route.provider) or {}
            in_rows = [saved_provider_url(self._stage.home, route.provider), provider.get("baseURL")]
        known = (url for url in in_rows if url and not isinstance(url, _Js))
        return next(known, PUBLIC_URL if route.provider == ACCOUNT else None)

    def own_patch(self, plugins: list[Path], *, confined: bool, toolless: bool) -> str:
        """The last patch. A patch replaces a row's whole config, so each of ours starts from the user's."""
        route = self._route
        wanted: dict[str, dict[str, Any]] = {}
        if "enabled" not in self.config("session-log-deepseek"):
            wanted["session-log-deepseek"] = {"enabled": False}  # It would send whole sessions to any endpoint.
        if self._persona:
            wanted["system-prompt"] = {"personaPrefix": self._stage.moved(self._stage.text(PERSONA)).strip()}
        self._check_persona(self.config("system-prompt") | wanted.get("system-prompt", {}))
        if not confined:
            wanted["sandbox-policy"] = {"workspaceRoot": _Js(f"process.env.{WORKSPACE}"), "mode": "workspace-write"}
        if route.provider == DEEPSEEK:
            # Both are set, or the user's rows could pair one source's key with another's URL.
            url = _Js("process.env.DEEPSEEK_BASE_URL")
            for name, row in self._rows.items():
                if re.fullmatch(r"@deepseek-ai/dsh-llm-deepseek(-api-key)?", str(row.get("name"))):
                    wanted[name] = {"baseURL": url, "apiKeyEnv": key_variable(route)}
        inserted: list[dict[str, Any]] = [
            {"id": f"dsh-bench-{plugin.stem.replace('_', '-')}", "name": plugin.as_uri()} for plugin in plugins
        ]
        if provider := self._provider():
            wanted["llm-pi-ai"] = {"providers": self._providers | {route.provider: provider}}
            wanted |= self._compaction(context_window(provider, self._stage.spec))
            if "llm-pi-ai" not in self._rows:
                row = {"id": "llm-pi-ai", "name": "@deepseek-ai/dsh-llm-pi-ai", "config": wanted["llm-pi-ai"]}
                inserted.append(row)
        rows: list[dict[str, Any]] = [{"insert": inserted}]
        rows += [
            {"id": name, "config": self.config(name) | config} for name, config in wanted.items() if name in self._rows
        ]
        if toolless:
            offers_tools = re.compile(r"tool-(?!result-pruner).*|plan-mode|agent-instructions|mcp-resources")
            rows += [{"id": name, "disabled": True} for name in self._rows if offers_tools.fullmatch(str(name))]
        return yaml.dump(rows, Dumper=_Dumper)

    @property
    def _providers(self) -> Config:
        return self.config("llm-pi-ai").get("providers") or {}

    def _provider(self) -> Config | None:
        """The route's provider in the row `llm-pi-ai`, where the bench has something to set in it."""
        target, name = self._stage.spec, self._route.provider
        if name == OPENAI_COMPATIBLE:
            url = _Js("process.env.DSH_BENCH_BASE_URL")  # It may hold a password, and every trial can read this file.
            provider = endpoint_provider(self._providers | self._saved, target)
            return provider | {"apiKeyEnv": ENDPOINT_KEY, "baseURL": url}
        own = self._providers.get(name, {})
        if target.context_window and name not in self._saved and is_well_formed(own) and model_in(own, target.model):
            return with_limits(own, target)
        return None

    def _compaction(self, window: int | None) -> dict[str, Config]:
        """From 0.2, DSH keeps 65,536 tokens free for a summary, and so would not compact a small context in time."""
        if not window or window >= _SMALL_CONTEXT or (self._stage.spec.dsh or "").startswith("0.1."):
            return {}
        return {
            name: {"headroomTokens": window // 8}
            for name, row in self._rows.items()
            if row.get("name") == "@deepseek-ai/dsh-compaction-basic" and "headroomTokens" not in self.config(name)
        }

    def _check_nothing_is_ignored(self) -> None:
        """Or the scorecard would name a persona or a URL that played no part."""
        route = self._route
        if self._persona and self._rows.get("system-prompt", {"disabled": True}).get("disabled") is True:
            cause = _("the row system-prompt is missing or disabled, so this file would have no effect")
            raise refuse(self._persona.label, cause, _("set the persona in your own row instead"))
        if route.base_url and route.provider not in (DEEPSEEK, ACCOUNT, OPENAI_COMPATIBLE):
            cause = _('baseUrl has no effect on the provider "{provider}"', provider=route.provider)
            raise refuse(self._stage.target, cause, _("remove `provider`, or set the URL in that provider's row"))
        if self._stage.spec.context_window and not self._provider():
            cause = _('contextWindow has no effect on the provider "{provider}"', provider=route.provider)
            raise refuse(self._stage.target, cause, _("give the target a `baseUrl`, or set it in that provider's row"))

    def _check_persona(self, config: dict[str, Any]) -> None:
        persona = config.get("personaPrefix")
        if not isinstance(persona, str) or isinstance(persona, _Js):
            return
        for name in re.findall(r"\{\{(.*?)\}\}", persona, re.DOTALL):
            if name not in ("provider", "model"):
                place = self._persona.label if self._persona else "system-prompt"
                cause = _("DSH reads {template} as a template, and has no such variable", template="{{" + name + "}}")
                raise refuse(place, cause, _("use only {{provider}} and {{model}}, or put a space between the braces"))
