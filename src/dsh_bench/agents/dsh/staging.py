"""Rewrites a stage's patches and home so that DSH can boot on them."""

import shutil
from pathlib import Path
from typing import Any

import yaml

from dsh_bench.agents.dsh.patches import Patch
from dsh_bench.results.snapshot import HOME
from dsh_bench.settings.dsh_home import DEEPSEEK_ROW, SETTINGS_FILE
from dsh_bench.targets.routes import OPENAI_COMPATIBLE
from dsh_bench.targets.stage import Stage, patch_parts


class StagedPatches:
    """A snapshot's patches, written into the stage and pointed at the staged copies of their files."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.originals: dict[Path, Path] = {}
        """The staged copy of each of the target's own patches, in order, mapped to where the user has it."""
        self.env: dict[str, str] = {}
        for part in patch_parts(stage.snapshot):
            if stage.home and stage.spec.home and part.name.startswith(HOME):
                relative = part.name.removeprefix(f"{HOME}/")
                self._write(part.name, Path(stage.spec.home, relative), stage.home / relative)
            else:
                copy = stage.folder / f"patch-{len(self.originals)}.yml"
                self.originals[copy] = stage.project.path(part.label)
                self._write(part.name, self.originals[copy], copy)

    def _write(self, name: str, original: Path, to: Path) -> None:
        stage = self._stage
        patch = Patch(original, stage.text(name), stage.project.root, stage.staged_path)
        for plugin in patch.plugins():
            copy = stage.staged_path(plugin.path)
            assert copy
            # One that imports DSH's packages loads only from the trial's own home, which a relative path leads to.
            stays = (
                name.startswith(HOME) and plugin.node.value.startswith(".") and stage.folder / "home" in copy.parents
            )
            if not stays:
                plugin.node.value = copy.as_uri()
        for server in patch.servers():
            for file in server.files:
                file.node.value = str(stage.staged_path(file.path))
            program = shutil.which(server.command) or (server.files[0].path if server.files else None)
            if program:
                self.env |= stage.python_path(Path(program))
        to.write_text(stage.with_staged_paths(patch.text()), encoding="utf-8")


def saved_providers(home: Path) -> dict[str, Any]:
    """Read the providers in a home's settings file, which is where releases before 0.2 keep them."""
    try:
        providers = yaml.safe_load((home / SETTINGS_FILE).read_bytes())["llm-pi-ai"]["providers"]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return {}
    return providers if isinstance(providers, dict) else {}


def drop_saved_endpoints(home: Path) -> None:
    """Delete the endpoints in a staged home's settings file.

    That file outranks every patch, so it could send the route's key to a URL of its own.
    """
    path = home / SETTINGS_FILE
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except (OSError, yaml.YAMLError):
        return  # DSH cannot read it either.
    _drop(root, [DEEPSEEK_ROW], ("baseURL", "apiKeyEnv"))
    _drop(root, ["llm-pi-ai", "providers"], (OPENAI_COMPATIBLE,))
    path.write_text(yaml.serialize(root, allow_unicode=True) if root else "", encoding="utf-8")


def _drop(node: yaml.Node | None, within: list[str], keys: tuple[str, ...]) -> None:
    if not isinstance(node, yaml.MappingNode):
        return
    if not within:
        node.value = [(key, value) for key, value in node.value if key.value not in keys]
    for key, value in node.value:
        if within and key.value == within[0]:
            _drop(value, within[1:], keys)
