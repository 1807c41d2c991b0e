"""Checks a DSH target once, and then boots it afresh for each trial."""

import logging
import os
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_bench.agents.base import Conversation, Task
from dsh_bench.agents.dsh import own_sandbox
from dsh_bench.agents.dsh.composition import ENDPOINT_KEY, WORKSPACE, Composition, key_variable
from dsh_bench.agents.dsh.conversation import BootInfo, DshConversation
from dsh_bench.agents.dsh.failed_calls import RETRY_AFTER_PLUGIN
from dsh_bench.agents.dsh.native_cache import link_native_cache, native_cache
from dsh_bench.agents.dsh.plugins import install_plugins, with_browser_code
from dsh_bench.agents.dsh.runtime import NO_ENDPOINT, NO_TELEMETRY, runtime_of
from dsh_bench.agents.dsh.staging import StagedPatches, drop_saved_endpoints, saved_providers
from dsh_bench.agents.dsh.waiting import HEARTBEAT_PLUGIN
from dsh_bench.agents.scripted.player import Player
from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.agents.scripted.wire import Reply, Request
from dsh_bench.errors import Interrupted
from dsh_bench.files.tree import Tree
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import AGENTS_HOME, HOME, PLUGINS
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.environment import proxy_settings
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.visibility import Visibility
from dsh_bench.settings.dsh_home import CREDENTIALS_FILE, DEEPSEEK_KEY, DEEPSEEK_URL
from dsh_bench.settings.model import TargetSpec
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK, OPENAI_COMPATIBLE, Route
from dsh_bench.targets.stage import Stage
from dsh_bench.targets.target import DEFAULT_MODEL

log = logging.getLogger(__name__)

_SESSION_PLUGIN = Path(__file__).with_name("session.mjs")
_NO_KEY = "none"  # DSH will not call an endpoint without a key, even one that needs none.
# Booting is all computation. More at once than there are cores only makes the first ones late.
_BOOTS = threading.Semaphore(max(os.cpu_count() or 1, 2))


class DshAgent:
    """A staged DSH target. With a scripted route, each trial's model is a `Player` on loopback."""

    def __init__(
        self,
        stage: Stage,
        route: Route,
        scratch: Scratch,
        redact: Redactor,
        notify: Callable[[str], None],
        *,
        toolless: bool = False,
    ) -> None:
        self._stage, self._route, self._scratch, self._redact = stage, route, scratch, redact
        self._runtime = runtime_of(stage.project, stage.snapshot.by_name["dsh"], scratch, notify)
        patches = StagedPatches(stage)
        self._env = patches.env | stage.env
        if route.key and route.key_env and route.source == "target" and route.key_env != DEEPSEEK_KEY:
            self._env[route.key_env] = route.key  # A provider of the user's own reads it under this name.
        self._home = None
        self._saved_providers = saved_providers(stage.home) if stage.home else {}
        if stage.home:
            drop_saved_endpoints(stage.home)
        profile = stage.folder_of(HOME) / "profiles" / (stage.spec.profile or "sdk")
        own_rows = self._install_plugins(profile) if stage.spec.plugins else []
        if stage.home or stage.spec.plugins:
            self._home = Tree.read(stage.folder_of(HOME), any_links=True)
        self._agents_home = (
            Tree.read(folder, any_links=True) if (folder := stage.folder_of(AGENTS_HOME)).is_dir() else None
        )
        template = Path(stage.spec.home) if stage.spec.home else None
        self._credentials = stage.project.credentials(template).others | route.login

        arguments = ["--profile", stage.spec.profile or "sdk"]
        arguments += [word for path in patches.originals for word in ("--patch", str(path))]
        composition = self._compose(arguments, patches.originals)
        plugins = [
            Path(shutil.copy(plugin, stage.folder))
            for plugin in (_SESSION_PLUGIN, HEARTBEAT_PLUGIN, RETRY_AFTER_PLUGIN)
        ]
        self._in_own_sandbox = own_sandbox.is_relied_on(self._env, scripted=route.source == "scripted")
        own_patch = composition.own_patch(plugins, own_rows, confined=not self._in_own_sandbox, toolless=toolless)
        (stage.folder / "bench.yml").write_text(own_patch, encoding="utf-8")
        log.debug("%s: the bench's own patch:\n%s", stage.target, own_patch)
        in_browser = [f"{name} (its page)" for name in with_browser_code(profile)]
        self._boot_info = BootInfo(
            composition.rows.added, composition.rows.of_the_web_app, in_browser, stage.with_original_paths
        )
        self._words = [*self._runtime.words, *arguments, "--patch", str(stage.folder / "bench.yml")]
        version = stage.spec.dsh or ""
        self._native = native_cache(version, self._unpack_native_modules) if os.name != "nt" else None
        self._server = ScriptedServer() if route.source == "scripted" else None

        self.readable = [*self._runtime.readable, *filter(None, [self._native])]
        self.runtime: str | None = self._runtime.label
        self.url = composition.url

    def start(self, sandbox: Sandbox, task: Task) -> Conversation:
        if self._home:
            self._home.copy_to(sandbox.dsh_home)
        if self._agents_home:
            self._agents_home.copy_to(Path(sandbox.home, ".agents"))
        if self._credentials:  # DSH refuses a store that others can read.
            path = Path(sandbox.dsh_home, CREDENTIALS_FILE)
            path.touch(0o600)
            path.write_text(self._credentials.as_yaml(), encoding="utf-8")
        native = Path(sandbox.tmp, ".dsh-native")
        if self._native:
            link_native_cache(self._native, native)
        route = replace(self._route, base_url=self._server.mount(Player(task))) if self._server else self._route
        conversation = DshConversation(
            self._stage.target, self._stage.spec, task, sandbox, self._redact, self._boot_info
        )
        env = self._env | _environment(route, sandbox, native) | {"DSH_BENCH_APPROVES": "1" if task.approves else ""}
        if self._in_own_sandbox:
            env |= own_sandbox.variables(Path(sandbox.folder), env.get("PATH", sandbox.environment["PATH"]))
        with _BOOTS:
            if sandbox.stop.is_set():
                raise Interrupted
            conversation.boot(self._words, env)
        return conversation

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _install_plugins(self, profile: Path) -> list[dict[str, str]]:
        """Install the target's plugins in the staged profile, and return the rows that must load them."""
        if not (profile / "package.json").exists():  # DSH writes a stock profile's the first time that it is named.
            home = self._scratch.new_folder()
            self._runtime.ask(["--profile", profile.name, "--dump-default-config"], home, self._redact)
            if not (manifest := home / "profiles" / profile.name / "package.json").exists():
                return []  # Composing it says why.
            profile.mkdir(parents=True, exist_ok=True)
            shutil.copy(manifest, profile)
        return install_plugins(self._stage.spec.plugins, self._stage.folder_of(PLUGINS), profile)

    def _compose(self, arguments: list[str], originals: dict[Path, Path]) -> Composition:
        """Ask DSH which rows the profile and patches add up to. `originals` maps each staged patch to the user's."""
        home = self._scratch.new_folder()
        if self._home:
            self._home.copy_to(str(home))
        dump = self._runtime.ask([*arguments, "--dump-config"], home, self._redact)
        for copy, original in (originals | {home: Path(self._stage.spec.home or "DSH_HOME")}).items():
            dump.stderr = dump.stderr.replace(str(copy), str(original))
            dump.stdout = re.sub("(?m)^# == .*", partial(_replaced, str(copy), str(original)), dump.stdout)
        dump.stderr = self._redact(dump.stderr)
        return Composition(self._stage, self._route, dump, self._saved_providers, self._runtime.label)

    def _unpack_native_modules(self, folder: Path) -> bool:
        """Play one short turn on the stock profile, since some modules are unpacked only when first used."""

        def model(request: Request) -> Reply:
            return Reply("ok") if request.step else Reply(calls=[("bash", {"description": "wait", "command": "true"})])

        visibility = Visibility(self._stage.project.root, frozenset(), frozenset(self._runtime.readable))
        confinement = Confinement(self._scratch, visibility, [folder], self._redact)
        server = ScriptedServer()
        route = Route("scripted", DEEPSEEK, server.mount(model))
        stock = TargetSpec(provider=DEEPSEEK, model=DEFAULT_MODEL)
        try:
            with Sandbox(confinement, None) as sandbox:
                conversation = DshConversation(
                    self._stage.target, stock, Task("", ("warm up",), 60), sandbox, self._redact
                )
                conversation.boot([*self._runtime.words, "--profile", "sdk"], _environment(route, sandbox, folder))
                attempt = conversation.run(lambda _entry, _usage: None)
                return attempt.usage is not None and attempt.usage.total > 0
        finally:
            server.close()


def _replaced(old: str, new: str, comment: re.Match[str]) -> str:
    return comment[0].replace(old, new)


def _environment(route: Route, sandbox: Sandbox, native: Path) -> dict[str, str]:
    """Return the variables that point the runtime at its model, and that turn telemetry off."""
    env = {**proxy_settings(), **NO_TELEMETRY, "PKG_NATIVE_CACHE_PATH": str(native), WORKSPACE: sandbox.workspace.root}
    env[own_sandbox.MODE] = own_sandbox.OPEN
    if route.source == "scripted":
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
    if route.provider == OPENAI_COMPATIBLE:
        return env | NO_ENDPOINT | {ENDPOINT_KEY: route.key or _NO_KEY, "DSH_BENCH_BASE_URL": route.base_url or ""}
    if route.provider == DEEPSEEK:
        env[key_variable(route)] = route.key or _NO_KEY
    if route.base_url:
        env[DEEPSEEK_URL] = route.base_url
    return env if route.provider in (DEEPSEEK, ACCOUNT) else env | NO_ENDPOINT
