"""Decides which of the files around an agent stay out of its snapshot."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from dsh_bench.files.tree import CACHES
from dsh_bench.sandbox.visibility import git_folders, private_in_home
from dsh_bench.settings.project import BUILT_IN, Project

_BOOKKEEPING = {".git", "pnpm-lock.yaml", "package-lock.json", "yarn.lock", ".plugin-manager"}
_CACHES = CACHES | {".cache", ".tox", ".nox", ".eslintcache", ".coverage"}
_SANDBOXES = ("dsh-bench-run-", "dsh-bench-kept-")
_HOLDS_SECRETS = re.compile(r"\.env(\.(?!example$).+)?|.+\.env|\.envrc|\.npmrc|\.netrc|\.credentials\.yaml.*")
# People keep skills and plugins in these, and link to them from their DSH home.
_MAY_BE_LINKED_TO = (".dsh", ".agents", ".claude", ".codex", ".gemini", ".config", ".cache")


class Exclusions:
    """The paths that stay out of a snapshot. Ask it only about paths whose links are resolved."""

    def __init__(self, project: Project, own: Iterable[Path]) -> None:
        """Collect the paths. `own` are the target's writable paths, and its DSH home, which has rules of its own."""
        in_home = _resolved(private_in_home())
        secret_files = (project.root / name for name in glob.glob(".*", root_dir=project.root) if holds_secrets(name))
        private = _resolved([*project.private_paths, BUILT_IN, *git_folders(project.root), *secret_files])
        self._own = _resolved(own)
        hidden = private | in_home | (_resolved([project.store.root]) - {project.root})
        self._hidden = hidden | {project.sandbox_root}
        self._in_home = in_home
        linkable = _resolved(
            [project.dsh_home, project.agents_home, *(Path.home() / name for name in _MAY_BE_LINKED_TO)]
        )
        self._never_linked = {path for path in hidden - linkable if not project.root.is_relative_to(path)}
        self._root = project.root

    def skips(self, path: Path) -> bool:
        """Tell whether to skip an entry that is found while walking a folder."""
        by_name = path.name in _CACHES or path.name in _BOOKKEEPING or path.name.startswith(_SANDBOXES)
        return by_name or path in self._hidden or path in self._own or _is_our_report(path)

    def is_hidden(self, path: Path) -> bool:
        """Tell whether to skip a path that a target names.

        It may name something in a hidden folder, but not that folder.
        """
        return path in self._hidden

    def is_inside_hidden(self, path: Path) -> bool:
        """Tell whether to skip the target of a link, or the folder around a program."""
        return path in self._hidden or not self._never_linked.isdisjoint(path.parents)

    def is_own(self, path: Path) -> bool:
        return any(path.is_relative_to(own) for own in self._own)

    def is_private(self, path: Path) -> bool:
        """Tell whether a path lies where the user keeps credentials, so that no copy of it may be left on disk."""
        return any(
            up in self._in_home and up.name not in (".dsh", ".agents") and up not in self._root.parents
            for up in path.parents
        )


def _is_our_report(path: Path) -> bool:
    """Tell whether --junit wrote this file."""
    if path.suffix != ".xml" or not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return b'<testsuites name="dsh-bench"' in file.read(100)


def holds_secrets(name: str) -> bool:
    return _HOLDS_SECRETS.fullmatch(name) is not None


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
