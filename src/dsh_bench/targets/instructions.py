"""Adds to a snapshot the project's instruction files, which a target copies into each workspace."""

from collections.abc import Sequence
from pathlib import Path

from dsh_bench.errors import refuse
from dsh_bench.files.git import unignored_files
from dsh_bench.files.instructions import INSTRUCTION_FILES, SKILL_FOLDERS, is_instruction
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import WORKSPACE
from dsh_bench.targets.parts import Parts


def add_instructions(parts: Parts, named: Sequence[str] | None, *, for_history: bool) -> None:
    """Add the named instructions.

    Without any, a suite from history gets those that DSH would read in the project today.
    """
    project = parts.project
    if named is not None:
        _add_named(parts, named)
    elif for_history:
        for path in _default_instructions(project.root):
            if not parts.left_out.is_inside_hidden(path.resolve()):
                parts.add_as(f"{WORKSPACE}/{project.relative(path)}", path)


def _add_named(parts: Parts, named: Sequence[str]) -> None:
    project = parts.project
    parts.add_setting("instructions", tuple(project.relative(Path(path)) for path in named))
    for path in map(Path, named):
        if project.root not in path.parents or parts.left_out.is_inside_hidden(path.resolve()):
            cause = _("instructions must be files of the project that an agent may see")
            raise refuse(path, cause, _("name a file or folder inside the project, such as AGENTS.md"))
        parts.add_as(f"{WORKSPACE}/{project.relative(path)}", path)


def _default_instructions(root: Path) -> list[Path]:
    nested = filter(is_instruction, unignored_files(root, *(f"*/{name}" for name in INSTRUCTION_FILES)))
    return [root / name for name in (*INSTRUCTION_FILES, *SKILL_FOLDERS, *sorted(nested)) if (root / name).exists()]
