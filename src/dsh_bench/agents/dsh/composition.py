"""Checks the rows that a target's profile and patches add up to, and writes the bench's own patch over them."""

import re
import subprocess
from pathlib import Path
from typing import Any

from dsh_bench.agents.dsh.providers import (
    Config,
    context_window,
    endpoint_provider,
    is_well_formed,
    model_in,
    with_limits,
)
from dsh_bench.agents.dsh.rows import Js, ProfileRows, Row, as_patch
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import PATCH, PERSONA
from dsh_bench.settings.dsh_home import DEEPSEEK_KEY, saved_provider_url
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK, OPENAI_COMPATIBLE, PUBLIC_URL, Route, is_public
from dsh_bench.targets.stage import Stage

ENDPOINT_KEY = "DSH_BENCH_API_KEY"
WORKSPACE = "DSH_BENCH_WORKSPACE"
_SMALL_CONTEXT = 128_000
_SDK_SERVER = "sdk-jsonrpc-server"
# Other front ends would take the bench's place on stdio. Titles cost model calls, and nothing is edited in mid-run.
_NOT_IN_A_TRIAL = r"headless(/startup)?|acp(-app)?|tui(-app)?(/.*)?|session-title-first-prompt-llm|(client-)?hmr"


def key_variable(route: Route) -> str:
    """Return the variable that holds the route's key.

    DSH's web tools send DEEPSEEK_API_KEY to the public host, so another URL's key goes by another name.
    """
    return DEEPSEEK_KEY if route.source == "scripted" or is_public(route.base_url) else ENDPOINT_KEY


class Composition:
    """A target's effective configuration."""

    def __init__(
        self, stage: Stage, route: Route, dump: subprocess.CompletedProcess[str], saved: Config, runtime: str
    ) -> None:
        """Read the output of `--dump-config`, and refuse a configuration that DSH would partly ignore.

        `saved` holds the providers from the home's settings file.
        """
        self._stage, self._route, self._saved = stage, route, saved
        target, profile, stderr = stage.target, stage.spec.profile, dump.stderr
        self._persona = stage.snapshot.by_name.get(PERSONA)
        if dump.returncode:
            reason = next((line for line in stderr.splitlines() if re.match(r"\w*Error|dsh:", line)), stderr[:400])
            hint = _("check the target's `profile`, `home` and `patches`, or try --dsh bundled")
            raise refuse(f"{target}, DSH {stage.spec.dsh} ({runtime})", reason.strip(), hint)
        # DSH ignores such a row in silence, and the run would then compare a target with itself.
        if ignored := re.findall(r"(?:\[(.*)\] )?patch(?: insert)?: (.*)", stderr):
            hint = _("`dsh --profile {profile} --dump-config` lists the rows", profile=profile)
            raise BenchError(*(Problem(place or target, cause, hint) for place, cause in ignored))
        if skipped := re.findall(r"skipping profile bundle.*", stderr):  # DSH goes on without that plugin.
            hint = _("install it again, take it out of the profile, or name a release that it supports with --dsh")
            raise BenchError(*(Problem(target, cause, hint) for cause in skipped))
        self.rows = ProfileRows(dump.stdout)
        self._rows, self.config = self.rows.by_id, self.rows.config
        self._check_nothing_is_ignored()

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
        known = (url for url in in_rows if url and not isinstance(url, Js))
        return next(known, PUBLIC_URL if route.provider == ACCOUNT else None)

    def own_patch(self, plugins: list[Path], own_rows: list[Row], *, confined: bool, toolless: bool) -> str:
        """Return the bench's patch, which is applied last.

        A patch replaces a row's whole config, so each of ours starts from the user's.
        """
        route = self._route
        wanted: dict[str, dict[str, Any]] = {}
        if "enabled" not in self.config("session-log-deepseek"):
            wanted["session-log-deepseek"] = {"enabled": False}  # It would send whole sessions to any endpoint.
        if self._persona:
            wanted["system-prompt"] = {
                "personaPrefix": self._stage.with_staged_paths(self._stage.text(PERSONA)).strip()
            }
        self._check_persona(self.config("system-prompt") | wanted.get("system-prompt", {}))
        wanted |= self._unattended_settings()
        if not confined:
            wanted["sandbox-policy"] = {"workspaceRoot": Js(f"process.env.{WORKSPACE}"), "mode": "workspace-write"}
        if route.provider == DEEPSEEK:
            # Both are set, or the user's rows could pair one source's key with another's URL.
            url = Js("process.env.DEEPSEEK_BASE_URL")
            for name, row in self._rows.items():
                if re.fullmatch(r"@deepseek-ai/dsh-llm-deepseek(-api-key)?", str(row.get("name"))):
                    wanted[name] = {"baseURL": url, "apiKeyEnv": key_variable(route)}
        inserted: list[dict[str, Any]] = [
            {"id": f"dsh-bench-{plugin.stem.replace('_', '-')}", "name": plugin.as_uri()} for plugin in plugins
        ]
        if not self.rows.named(_SDK_SERVER):
            config = {"maxTokensAsSuccess": True}  # As in the sdk profile.
            name = f"@deepseek-ai/dsh-{_SDK_SERVER}"
            inserted.append({"id": "dsh-bench-server", "name": name, "inject": ["loader"], "config": config})
        names = {row.get("name") for row in self._rows.values()}
        inserted += [row for row in own_rows if row["name"] not in names]
        window = None
        if provider := self._provider():
            window = context_window(provider, self._stage.spec)
            wanted["llm-pi-ai"] = {"providers": self._providers | {route.provider: provider}}
            wanted |= {name: added for name, row in self._rows.items() if (added := self._compaction(row, window))}
            if "llm-pi-ai" not in self._rows:
                row = {"id": "llm-pi-ai", "name": "@deepseek-ai/dsh-llm-pi-ai", "config": wanted["llm-pi-ai"]}
                inserted.append(row)
        wanted |= self.rows.preset_with(lambda row: self._compaction(row, window) or self._preset_persona(row))
        rows: list[dict[str, Any]] = [{"insert": inserted}]
        rows += [{"id": name, "disabled": True} for name in self.rows.named(_NOT_IN_A_TRIAL)]
        rows += [
            {"id": name, "config": self.config(name) | config} for name, config in wanted.items() if name in self._rows
        ]
        if toolless:
            offers_tools = re.compile(r"tool-(?!result-pruner).*|plan-mode|agent-instructions|mcp-resources")
            rows += [{"id": name, "disabled": True} for name in self._rows if offers_tools.fullmatch(str(name))]
        return as_patch(rows)

    def _unattended_settings(self) -> dict[str, Config]:
        """Return the settings for running unattended. An MCP server that does not start is an error.

        The web app keeps its server, which plugins may need, on a free port of loopback.
        """
        wanted: dict[str, Config] = {}
        wanted |= {name: {"host": "127.0.0.1", "port": 0} for name in self.rows.named("host-webserver")}
        wanted |= {name: {"openBrowser": False, "printUrl": False} for name in self.rows.named("web-app")}
        wanted |= {name: {"failOnStartupError": True} for name in self.rows.named("mcp-client")}
        return wanted

    def _preset_persona(self, row: Row) -> Config:
        """Return the target's persona as config for a preset's persona row, which overrides the profile's."""
        if self._persona and row.get("name") == "@deepseek-ai/dsh-persona":
            return {"prefix": self._stage.with_staged_paths(self._stage.text(PERSONA)).strip()}
        return {}

    @property
    def _providers(self) -> Config:
        return self.config("llm-pi-ai").get("providers") or {}

    def _provider(self) -> Config | None:
        """Return the route's provider for the row `llm-pi-ai`, or None if the bench has nothing to set in it."""
        target, name = self._stage.spec, self._route.provider
        if name == OPENAI_COMPATIBLE:
            url = Js("process.env.DSH_BENCH_BASE_URL")  # It may hold a password, and every trial can read this file.
            provider = endpoint_provider(self._providers | self._saved, target)
            return provider | {"apiKeyEnv": ENDPOINT_KEY, "baseURL": url}
        own = self._providers.get(name, {})
        if target.context_window and name not in self._saved and is_well_formed(own) and model_in(own, target.model):
            return with_limits(own, target)
        return None

    def _compaction(self, row: Row, window: int | None) -> Config:
        """Return a smaller headroom for the compaction row, if the context is small.

        From 0.2, DSH keeps 65,536 tokens free for a summary, and so would not compact a small context in time.
        """
        if not window or window >= _SMALL_CONTEXT or (self._stage.spec.dsh or "").startswith("0.1."):
            return {}
        is_unset = row.get("name") == "@deepseek-ai/dsh-compaction-basic" and "headroomTokens" not in (
            row.get("config") or {}
        )
        return {"headroomTokens": window // 8} if is_unset else {}

    def _check_nothing_is_ignored(self) -> None:
        """Refuse a setting that would have no effect, since the scorecard would name it all the same."""
        route = self._route
        if self._persona and self._rows.get("system-prompt", {"disabled": True}).get("disabled") is True:
            cause = _("the row system-prompt is missing or disabled, so this file would have no effect")
            raise refuse(self._persona.label, cause, _("set the persona in your own row instead"))
        patches = {str(self._stage.project.path(part.label)) for part in self._stage.snapshot.named(PATCH)}
        for name in (row.get("id", "") for row in self.rows.in_preset()):
            patched_by = patches.intersection(self.rows.sources.get(name, ())[1:])
            if patched_by and self._rows[name].get("disabled") is True:
                cause = _("in this profile the agent's {row} is inside a preset, which this does not reach", row=name)
                raise refuse(min(patched_by), cause, _("patch the row {preset}", preset=self.rows.default_preset))
        if route.base_url and route.provider not in (DEEPSEEK, ACCOUNT, OPENAI_COMPATIBLE):
            cause = _('baseUrl has no effect on the provider "{provider}"', provider=route.provider)
            raise refuse(self._stage.target, cause, _("remove `provider`, or set the URL in that provider's row"))
        if self._stage.spec.context_window and not self._provider():
            cause = _('contextWindow has no effect on the provider "{provider}"', provider=route.provider)
            raise refuse(self._stage.target, cause, _("give the target a `baseUrl`, or set it in that provider's row"))

    def _check_persona(self, config: dict[str, Any]) -> None:
        """Refuse a persona that uses a template variable which DSH lacks."""
        persona = config.get("personaPrefix")
        if not isinstance(persona, str) or isinstance(persona, Js):
            return
        for name in re.findall(r"\{\{(.*?)\}\}", persona, re.DOTALL):
            if name not in ("provider", "model"):
                place = self._persona.label if self._persona else "system-prompt"
                cause = _("DSH reads {template} as a template, and has no such variable", template="{{" + name + "}}")
                raise refuse(place, cause, _("use only {{provider}} and {{model}}, or put a space between the braces"))
