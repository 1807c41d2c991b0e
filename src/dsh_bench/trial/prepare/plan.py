"""Plans how each trial gets what a `prepare` line left: what is copied, what is linked and what is rewritten."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from dsh_bench import limits
from dsh_bench.trial.prepare.installed import How
from dsh_bench.trial.prepare.output import PrepareOutput, is_build_cache

_MOST_COPIED_FILES = 500
_LONGEST_REWRITTEN_BYTES = limits.MB


class InstallPlan:
    """The steps that put prepared files into a trial. Paths are relative to the sandbox."""

    def __init__(self, output: PrepareOutput) -> None:
        self._output = output
        in_workspace = list(output.files(*output.in_workspace))
        files = [*in_workspace, *output.files(*output.in_home)]
        self._is_large = len(in_workspace) > _MOST_COPIED_FILES
        self._rewritten = {path for path in files if self._names_its_sandbox(output.folder / path)}
        # A trial needs these as folders of its own: to hold a rewritten file, or a package that it installs.
        sites = {path.partition("/site-packages/")[0] + "/site-packages" for path in files if "/site-packages/" in path}
        above = {str(folder) for path in self._rewritten | sites for folder in PurePosixPath(path).parents}
        self._own_folders = sites | above

    def steps(self) -> Iterator[tuple[str, How]]:
        """Yield each path with how a trial gets it. Each folder comes before what it holds."""
        pending = [*self._output.in_workspace, *self._output.in_home]
        for path in pending:
            if how := self._how(path):
                yield path, how
            if how == "folder":
                pending += [f"{path}/{name}" for name in sorted(os.listdir(self._output.folder / path))]

    def _how(self, path: str) -> How | None:
        """Decide how a trial gets a path. None for a socket and the like."""
        full = self._output.folder / path
        may_share = self._is_large and path.startswith("workspace/")
        is_top = path.removeprefix("workspace/") in self._output.tops
        if path in self._rewritten:
            return "rewrite"
        if full.is_symlink():
            return "copy"
        if full.is_file():  # A package manager rewrites its bookkeeping, whose names start with a dot.
            return "share" if may_share and not is_top and not full.name.startswith(".") else "copy"
        if not full.is_dir():
            return None
        if is_build_cache(path):
            return "copy"
        holds_packages = is_top or full.name.startswith("@")
        if path in self._own_folders or (may_share and holds_packages):
            return "folder"
        return "share" if may_share and full.name != ".bin" else "copy"

    def _names_its_sandbox(self, file: Path) -> bool:
        """Tell whether a file holds its sandbox's path. A link counts too if it leads to the project's own files."""
        if file.is_symlink():
            return self._is_the_projects(Path(os.path.realpath(file))) or str(self._output.folder) in os.readlink(file)
        if file.stat().st_size > _LONGEST_REWRITTEN_BYTES or not os.access(file, os.R_OK):
            return False
        content = file.read_bytes()
        return bytes(self._output.folder) in content and b"\0" not in content

    def _is_the_projects(self, path: Path) -> bool:
        workspace = self._output.workspace
        is_new = any(path.is_relative_to(workspace / top) for top in self._output.tops)
        return path.is_relative_to(workspace) and not is_new
