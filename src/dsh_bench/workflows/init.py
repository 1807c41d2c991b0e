"""Starts a project from the built-in suites. Nothing is ever overwritten."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dsh_bench.cases.selection import catalog
from dsh_bench.errors import refuse, suggest
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _
from dsh_bench.settings.project import BUILT_IN, Project, settings_file
from dsh_bench.workflows.schemas import schema_line, write_schemas

_SETTINGS = """\
# Settings of dsh-bench. Keys go in .env or the environment, never here.
targets:
  # `bench run core --target low --target high` compares the two.
  low: {effort: low}
  high: {effort: high}
  # terse: {systemPrompt: prompts/terse.md, patches: [patches/no-web.yml]}
  # local: {baseUrl: "http://localhost:8080/v1", model: qwen, apiKeyEnv: LOCAL_KEY}
"""


@dataclass
class Initialized:
    created: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    """They were there already."""


def init(project: Project, suite_ids: Sequence[str] = ()) -> Initialized:
    """Copy the named built-in suites, or all of them, and write `bench.yaml` and the schemas."""
    built_in = sorted(folder.name for folder in BUILT_IN.iterdir() if folder.is_dir() and folder.name[0] != "_")
    for suite_id in suite_ids:
        if suite_id not in built_in:
            raise refuse(suite_id, _("there is no such built-in suite"), suggest(suite_id, built_in))
    result = Initialized()
    own = catalog(project).project_ids
    for suite_id in dict.fromkeys(suite_ids or built_in):
        folder = project.suites_root / suite_id
        if suite_id in own or os.path.lexists(folder):
            result.kept.append(folder)
        else:
            folder.mkdir(parents=True)
            Tree.read(BUILT_IN / suite_id).copy_to(folder)
            for file in [folder / "suite.yaml", *folder.glob("*/case.yaml")]:
                text = schema_line(project, file.stem, file.parent) + file.read_text(encoding="utf-8")
                file.write_text(text, encoding="utf-8")
            result.created.append(folder)
    if existing := settings_file(project.root):
        result.kept.append(existing)
    else:
        with (project.root / "bench.yaml").open("x", encoding="utf-8") as settings:
            settings.write(schema_line(project, "settings", project.root) + _SETTINGS)
        result.created.append(project.root / "bench.yaml")
    write_schemas(project)
    return result
