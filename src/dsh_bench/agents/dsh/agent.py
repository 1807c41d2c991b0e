"""A DSH target, checked once and then booted afresh for each trial."""

import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from dsh_bench.agents.base import Conversation
from dsh_bench.agents.code_hash import code_hash
from dsh_bench.agents.dsh.composition import ENDPOINT_KEY, WORKSPACE, Composition
from dsh_bench.agents.dsh.conversation import DshConversation
from dsh_bench.agents.dsh.home import snapshot_home
from dsh_bench.agents.dsh.native_cache import link_native_cache, native_cache
from dsh_bench.agents.dsh.patches import move_patch, plugin_dependencies, plugin_files
from dsh_bench.agents.dsh.runtime import NO_ENDPOINT, NO_TELEMETRY, find_runtime
from dsh_bench.agents.dsh.waiting import HEARTBEAT_PLUGIN
from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.agents.scripted.wire import Reply, Request
from dsh_bench.cases.model import Case
from dsh_bench.errors import Interrupted, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.results.record import digest
from dsh_bench.results.setup import Setup, StoredFile
from dsh_bench.sandbox.confinement import Confinement, landlock_abi
from dsh_bench.sandbox.environment import proxy_settings
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.visibility import Visibility
from dsh_bench.settings.dsh_home import CREDENTIALS_FILE, DEEPSEEK_KEY, Credentials
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import ACCOUNT, DEEPSEEK, OPENAI_COMPATIBLE, Route
from dsh_bench.targets.target import DEFAULT_MODEL, DshTarget, SourceFile

_NO_KEY = "none"  # DSH will not call an endpoint without a key, even one that needs none.
# Booting is all computation. More at once than there are cores only makes the first ones late.
_BOOTS = threading.Semaphore(max(os.cpu_count() or 1, 2))


class DshAgent:
    def __init__(
        self, project: Project, target: DshTarget, area: Scratch, redact: Redactor, *, toolless: bool = False
    ) -> None:
        self._project, self._target, self._area, self._redact = project, target, area, redact
        self._runtime = find_runtime(project, target.dsh, prefer_own=not target.scripted)
        shared, scratch = area.new_folder(), area.new_folder()
        self._home = snapshot_home(target.home, scratch / "template") if target.home else None
        self._credentials = Credentials.read(target.home).others | target.route.login

        moved = {shared / f"patch-{index}.yml": patch for index, patch in enumerate(target.patches)}
        plugins = [plugin for path, patch in moved.items() for plugin in move_patch(patch, path)]
        arguments = ["--profile", target.profile, *(word for path in moved for word in ("--patch", str(path)))]
        originals = {str(path): str(patch.path) for path, patch in moved.items()}
        version, composition = self._inspect(arguments, scratch / "home", originals)
        heartbeat = Path(shutil.copy(HEARTBEAT_PLUGIN, shared))
        own_patch = composition.own_patch(heartbeat, confined=landlock_abi() > 0, toolless=toolless)
        (shared / "bench.yml").write_text(own_patch, encoding="utf-8")
        self._words = [*self._runtime.words, *arguments, "--patch", str(shared / "bench.yml")]
        self._native = native_cache(version, self._unpack_native_modules) if os.name != "nt" else None

        code = {plugin: plugin_files(plugin, project.root) for plugin in plugins}
        self.readable = [shared, *self._runtime.readable, *filter(None, [self._native])]
        self.readable += [path for plugin in plugins for path in (*code[plugin], *plugin_dependencies(plugin))]
        self.setup = self._describe(version)
        self.setup.plugins = {project.relative(plugin): code_hash(code[plugin], project.root) for plugin in plugins}

    def start(self, sandbox: Sandbox, case: Case) -> Conversation:
        return self.boot(sandbox)

    def boot(self, sandbox: Sandbox, scripted_url: str | None = None) -> Conversation:
        if self._home:
            self._home.copy_to(sandbox.dsh_home)
        if self._credentials:  # DSH refuses a store that others can read.
            path = Path(sandbox.dsh_home, CREDENTIALS_FILE)
            path.touch(0o600)
            path.write_text(self._credentials.as_yaml(), encoding="utf-8")
        native = Path(sandbox.tmp, ".dsh-native")
        if self._native:
            link_native_cache(self._native, native)
        route = replace(self._target.route, base_url=scripted_url) if scripted_url else self._target.route
        conversation = DshConversation(self._target, sandbox, self._redact)
        with _BOOTS:
            if sandbox.stop.is_set():
                raise Interrupted
            conversation.boot(self._words, self._target.env | _environment(route, sandbox, native))
        return conversation

    def close(self) -> None:
        """Its files go with the run's area."""

    def _inspect(self, arguments: list[str], home: Path, originals: dict[str, str]) -> tuple[str, Composition]:
        if self._home:
            shutil.copytree(self._home.root, home, symlinks=True)
        home.mkdir(exist_ok=True)
        with ThreadPoolExecutor(2) as pool:
            questions = (["--version"], [*arguments, "--dump-config"])
            version, dump = pool.map(lambda words: self._runtime.ask(words, home, self._redact), questions)
        if version.returncode or not (match := re.search(r"\d+\.\d+\S*", version.stdout)):
            cause = _("DSH could not be run: {problem}", problem=version.stderr.strip()[-300:] or "no version")
            raise refuse(self._runtime.words[-1], self._redact(cause), _("name another with --dsh"))
        dump.stderr = self._redact(dump.stderr)
        return match[0], Composition(self._target, dump, originals | {str(home): str(self._target.home or "DSH_HOME")})

    def _unpack_native_modules(self, folder: Path) -> bool:
        """Play one short turn on the stock profile, since some modules are unpacked only when first used."""

        def model(request: Request) -> Reply:
            return Reply("ok") if request.step else Reply(calls=[("bash", {"description": "wait", "command": "true"})])

        visibility = Visibility(self._project.root, frozenset(), frozenset(self._runtime.readable))
        confinement = Confinement(self._area, visibility, [folder], self._redact)
        server = ScriptedServer()
        route = Route("scripted", DEEPSEEK, server.mount(model))
        try:
            with Sandbox(confinement, None) as sandbox:
                target = DshTarget(name=self._target.name, route=route, model=DEFAULT_MODEL)
                conversation = DshConversation(target, sandbox, self._redact)
                conversation.boot([*self._runtime.words, "--profile", "sdk"], _environment(route, sandbox, folder))
                attempt = conversation.run(["warm up"], 60, lambda _entry, _usage: None)
                return attempt.usage is not None and attempt.usage.total > 0
        finally:
            server.close()
            confinement.close()

    def _describe(self, version: str) -> Setup:
        project, target, route = self._project, self._target, self._target.route

        def stored(file: SourceFile) -> StoredFile:
            return StoredFile(path=project.relative(file.path), content=self._redact(file.text), hash=digest(file.text))

        return Setup(
            target=target.name,
            scripted=target.scripted,
            runtime=self._runtime.label,
            dsh_version=version,
            profile=target.profile,
            route=route.source,
            provider=route.provider,
            base_url=self._redact(route.base_url) if route.base_url else None,
            api_key_env=route.key_env,
            model=target.model,
            effort=target.effort,
            effort_asked=target.effort,
            max_tokens=target.max_tokens,
            persona=stored(target.persona) if target.persona else None,
            patches=[stored(patch) for patch in target.patches],
            home=project.relative(target.home) if target.home else None,
            home_hash=self._home.digest() if self._home else None,
        )


def _environment(route: Route, sandbox: Sandbox, native: Path) -> dict[str, str]:
    env = {**proxy_settings(), **NO_TELEMETRY, "PKG_NATIVE_CACHE_PATH": str(native), WORKSPACE: sandbox.workspace.root}
    # DSH's own sandbox needs bubblewrap, which cannot start inside Landlock.
    env["DSH_PERMISSION_MODE"] = "danger-full-access" if sandbox.confinement.policy else "workspace-write"
    if route.source == "scripted":
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
    if route.provider == OPENAI_COMPATIBLE:
        return env | NO_ENDPOINT | {ENDPOINT_KEY: route.key or _NO_KEY, "DSH_BENCH_BASE_URL": route.base_url or ""}
    if route.provider == DEEPSEEK:
        env[DEEPSEEK_KEY] = route.key or _NO_KEY
    if route.base_url:
        env["DEEPSEEK_BASE_URL"] = route.base_url
    return env if route.provider in (DEEPSEEK, ACCOUNT) else env | NO_ENDPOINT
