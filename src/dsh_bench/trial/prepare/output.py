"""Lists and trims what a `prepare` line left in its sandbox."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from dsh_bench.files.tree import CACHES
from dsh_bench.files.writer import empty, remove
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.trial.prepare.installed import SHARED_IN_HOME

_DOWNLOAD_CACHES = """
    .npm .cache/pip .cache/uv .cache/pypoetry/cache .cache/pypoetry/artifacts .cache/yarn .cache/pnpm .cache/node-gyp
    .local/share/pnpm/store .config/go/telemetry
""".split()
_PACKAGE_FOLDERS = {"node_modules", "site-packages"}
_WRITTEN_BY_BUILDS = {"target", "build", "_build", ".cache", ".vite", ".gradle", ".m2"}


class PrepareOutput:
    """The files that a `prepare` line left. Paths are relative to the sandbox, but for `tops`."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.folder = Path(sandbox.folder)
        self.workspace = self.folder / "workspace"
        added = {change.path for change in sandbox.workspace.all_changes if change.change == "added"}
        outermost = (path for path in added if posixpath.dirname(path) not in added)
        self.tops = sorted(path for path in outermost if (CACHES | {".git"}).isdisjoint(path.split("/")))
        """The new files and folders, relative to the workspace."""

    @property
    def in_workspace(self) -> list[str]:
        return [f"workspace/{top}" for top in self.tops]

    @property
    def in_home(self) -> list[str]:
        shared = {path.partition("/")[0] for path, _sign in SHARED_IN_HOME.values()}
        return [f"home/{name}" for name in sorted(os.listdir(self.folder / "home")) if name not in shared]

    def files(self, *paths: str) -> Iterator[str]:
        """Yield the files and links at or below these paths, apart from compilers' caches."""
        for path in paths:
            full = self.folder / path
            if full.is_symlink() or full.is_file():
                yield path
            elif full.is_dir() and not is_build_cache(path):
                yield from self.files(*(f"{path}/{name}" for name in sorted(os.listdir(full))))

    def remove(self, path: Path) -> None:
        """Delete a path, unless a link lies on the way, which could lead to the user's own files."""
        if path.parent.resolve() == path.parent:
            remove(str(path))

    def remove_temporary_files(self) -> None:
        empty(str(self.folder / "tmp"))
        for name in _DOWNLOAD_CACHES:
            self.remove(self.folder / "home" / name)

    def remove_starting_files(self, prefix: str = "") -> None:
        """Delete the starting files, since they hold the fixes of every older case."""
        for name in os.listdir(self.workspace / prefix):
            if any(top.startswith(f"{prefix}{name}/") for top in self.tops):
                self.remove_starting_files(f"{prefix}{name}/")
            elif prefix + name not in self.tops:
                self.remove(self.workspace / prefix / name)


def is_build_cache(path: str) -> bool:
    """Tell whether tools write to this folder as they run."""
    *above, name = path.split("/")
    if name == "go-build":
        return True
    if name not in _WRITTEN_BY_BUILDS or path == "home/.cache":
        return False
    if above[-1] == "node_modules":
        return name.startswith(".")
    return _PACKAGE_FOLDERS.isdisjoint(above)  # Inside a package, `build` is only a folder.
