"""Collects the parts of a DSH agent's snapshot: its release, persona, patches, plugins, MCP servers and home."""

import json
import os
import shutil
from pathlib import Path

from dsh_bench.agents.dsh.patches import Patch
from dsh_bench.agents.dsh.plugins import add_plugins
from dsh_bench.agents.dsh.runtime import release_part
from dsh_bench.documents.text import read_text
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import AGENTS_HOME, HOME, PATCH, PERSONA, Part
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.dsh_home import CREDENTIALS_FILE, patch_files
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.installed import node_manifest
from dsh_bench.targets.parts import Parts
from dsh_bench.targets.programs import add_code, add_named_paths, add_program

# State and secrets, not configuration.
_NOT_IN_A_HOME = {*"sessions storages cache attachments logs .anonymous-user-id .env".split(), CREDENTIALS_FILE}
_WRITTEN_BY_DSH = {"cordis.yml", "pnpm-workspace.yaml"}


def add_dsh_parts(parts: Parts, spec: TargetSpec, scratch: Scratch, *, prefer_own: bool) -> None:
    parts.add(release_part(parts.project, spec.dsh, scratch, prefer_own=prefer_own))
    if spec.system_prompt:
        parts.add_text(PERSONA, read_text(Path(spec.system_prompt)), Path(spec.system_prompt))
    for index, path in enumerate(map(Path, spec.patches)):
        parts.add_text(f"{PATCH}{index}]", read_text(path), path)
        _add_references(parts, path, spec.home)
    add_plugins(parts, spec.plugins)
    if spec.home:
        add_home(parts, Path(spec.home), spec.profile or "sdk")
    if spec.home and _is_personal(Path(spec.home), parts.project):
        for name in ("AGENTS.md", "skills"):
            if (path := parts.project.agents_home / name).exists():
                parts.add_as(f"{AGENTS_HOME}/{name}", path)


def _is_personal(home: Path, project: Project) -> bool:
    """Tell whether a home is the user's own. One that the project keeps must be the same agent in every clone."""
    return home == project.dsh_home or not home.is_relative_to(project.root)


def add_home(parts: Parts, home: Path, profile: str) -> None:
    """Add a DSH home's configuration, without its state, its secrets and its other profiles."""
    own = f"{HOME}/profiles/{profile}"
    copied: set[str] = set()

    def skip(name: str) -> bool:
        folder, _slash, last = name.rpartition("/")
        if folder == f"{HOME}/profiles":
            return name != own
        return (
            name in copied or (folder == HOME and last in _NOT_IN_A_HOME) or (folder == own and last in _WRITTEN_BY_DSH)
        )

    if not home.is_dir():
        raise refuse(home, _("this is not a folder"), _("name a folder that holds a DSH home"))
    parts.add(Part.setting("home", None, parts.project.relative(home)))
    folder = home / "profiles" / profile
    if manifest := node_manifest(folder):
        for package, origin in (manifest.get("dependencies") or {}).items():
            source = Path(os.path.abspath(folder / str(origin).removeprefix("file:")))
            if str(origin).startswith("file:") and source.is_dir() and (folder / "node_modules" / package).is_dir():
                copied.add(name := f"{own}/node_modules/{package}")
                parts.add_copy(name, (folder / "node_modules" / package).resolve(), source)
        # Where a plugin was installed from is bookkeeping, often an absolute path. What was installed is a part.
        manifest["dependencies"] = dict.fromkeys(sorted(manifest.get("dependencies") or ()), "*")
        parts.add_text(f"{own}/package.json", json.dumps(manifest, indent=2) + "\n", folder / "package.json")
    parts.add_home(HOME, home, skip)
    for path in patch_files(str(home), profile):
        _add_references(parts, path, str(home))


def _add_references(parts: Parts, file: Path, home: str | None) -> None:
    """Add the plugins, MCP servers and other paths that a patch names."""
    patch = Patch(file, read_text(file), parts.project.root, os.path.exists)

    def is_in_home(path: Path) -> bool:
        return home is not None and path.is_relative_to(home)

    for plugin in patch.plugins():
        if not is_in_home(plugin.path):
            add_code(parts, plugin.path, with_folder=True)
    for server in patch.servers():
        if not os.path.dirname(server.command) and (on_path := shutil.which(server.command)):
            add_program(parts, Path(on_path), server.arguments, with_folder=True)
        for index, path in enumerate(each.path for each in server.files if not is_in_home(each.path)):
            if path.is_dir():
                parts.add_path(path)
            elif index == 0 and os.path.dirname(server.command):
                add_program(parts, path, server.arguments, with_folder=True)
            else:
                add_code(parts, path, with_folder=True)
    for text in patch.texts():
        add_named_paths(parts, text)
