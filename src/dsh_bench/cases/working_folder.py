"""The folder that a dataset's cases share, as a fixture for each trial."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from dsh_bench.documents.text import read_text
from dsh_bench.errors import refuse
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _

_NEVER = (".git", ".env", ".envrc", ".credentials.yaml", ".agent-bench", "bench.yaml")


def working_folder(folder: Path, project_root: Path, answers: Collection[Path]) -> Tree:
    """Without what git ignores, secrets, virtual environments and the `answers`."""
    if not folder.is_dir():
        raise refuse(folder, _("this path does not exist"), _("correct `cwd` in config/candidate.yaml"))
    folder = folder.resolve()
    left_out = {path.resolve() for path in answers}
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), project_root)

    @cache
    def rules(directory: Path) -> list[tuple[Path, GitIgnoreSpec]]:
        """Innermost first, since those decide."""
        files = [file for name in (".gitignore", ".git/info/exclude") if (file := directory / name).is_file()]
        own = [(directory, GitIgnoreSpec.from_lines(read_text(file).splitlines())) for file in files]
        return own + (rules(directory.parent) if directory.parent.is_relative_to(top) and directory != top else [])

    def skip(relative: str, is_folder: bool) -> bool:
        path = folder / relative
        if path in left_out or path.name in _NEVER or (path.name.startswith(".env.") and path.suffix != ".example"):
            return True
        if is_folder and os.path.exists(path / "pyvenv.cfg"):
            return True
        ending = "/" if is_folder else ""
        verdicts = (spec.check_file(path.relative_to(base).as_posix() + ending) for base, spec in rules(path.parent))
        return next((verdict.include for verdict in verdicts if verdict.include is not None), False)

    return Tree.read(folder, skip)
