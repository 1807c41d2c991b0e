"""Records what a `prepare` line installed, and puts that into a trial's sandbox."""

import json
import os
import re
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, ValidationError

from dsh_bench.documents.text import write_atomically
from dsh_bench.files.git import exclude_from_git
from dsh_bench.files.writer import copy_file, is_inside
from dsh_bench.results.record import Record
from dsh_bench.sandbox.sandbox import Sandbox

SHARED_IN_HOME = {"CARGO_HOME": (".cargo", "registry"), "GOMODCACHE": ("go/pkg/mod", "cache/download")}
"""Downloaded sources, each with what shows that it is in use. At another path they would be compiled anew."""

How = Literal["folder", "copy", "share", "rewrite"]
"""`share` is a link to the original, which no trial can write. `rewrite` is a copy that names its sandbox."""


class Installed(Record):
    FILE: ClassVar[str] = "installed.json"

    folder: Path = Field(exclude=True)
    """The sandbox in which the line ran."""
    builds_project: bool
    """It holds something made from the project's own code, so it serves only the files that it started from."""
    tops: list[str]
    """The new files and folders in the workspace."""
    steps: list[tuple[str, How]]
    """Relative to the sandbox. Each folder comes before what it holds."""

    @staticmethod
    def load(store_folder: Path) -> "Installed | None":
        try:
            text = (store_folder / Installed.FILE).read_text(encoding="utf-8")
            return Installed.model_validate({**json.loads(text), "folder": store_folder / "files"})
        except (OSError, ValueError, ValidationError):
            return None

    def save(self) -> None:
        write_atomically(self.folder.with_name(self.FILE), json.dumps(self.model_dump()))

    def lay(self, sandbox: Sandbox) -> None:
        """Put the installed files into a sandbox, apart from those whose place the case's own files take."""
        root = sandbox.workspace.root
        free = {top for top in self.tops if _has_room(os.path.join(root, top), root)}
        taken = tuple(f"workspace/{top}/" for top in self.tops if top not in free)
        for path, how in self.steps:
            if not f"{path}/".startswith(taken):
                self._take(path, "copy" if how == "share" and not sandbox.confinement.policy else how, sandbox.folder)
        sandbox.workspace.unwatched |= free
        exclude_from_git(root, free)
        self._set_variables(sandbox, free)

    def refused_a_download(self, outputs: Iterable[str]) -> bool:
        """Tell whether the outputs show a denied write to the shared downloads."""
        home = str(self.folder / "home")
        return any(home in output and re.search("(?i)permission denied|read-only file", output) for output in outputs)

    def _take(self, path: str, how: How, sandbox_folder: str) -> None:
        source, to = os.path.join(self.folder, path), os.path.join(sandbox_folder, path)
        if how == "folder":
            os.makedirs(to, exist_ok=True)
        elif how == "share":
            os.symlink(source, to)
        elif os.path.islink(source):
            os.symlink(os.readlink(source).replace(str(self.folder), sandbox_folder), to)
        elif os.path.isdir(source):
            shutil.copytree(source, to, symlinks=True, copy_function=_copy, dirs_exist_ok=True)
        elif how == "copy":
            _copy(source, to)
        else:
            Path(to).write_bytes(Path(source).read_bytes().replace(bytes(self.folder), os.fsencode(sandbox_folder)))
            shutil.copymode(source, to)

    def _set_variables(self, sandbox: Sandbox, tops: set[str]) -> None:
        environment = sandbox.environment
        for name, (path, sign) in SHARED_IN_HOME.items():
            if (self.folder / "home" / path / sign).is_dir():
                environment[name] = str(self.folder / "home" / path)
        for top in sorted(tops):
            venv = os.path.join(sandbox.workspace.root, top)
            if "/" not in top and os.path.isfile(os.path.join(venv, "pyvenv.cfg")):
                programs = os.path.join(venv, "Scripts" if os.name == "nt" else "bin")
                environment |= {"VIRTUAL_ENV": venv, "PATH": programs + os.pathsep + environment["PATH"]}
                return


def _has_room(path: str, root: str) -> bool:
    return os.path.isdir(os.path.dirname(path)) and is_inside(os.path.dirname(path), root) and not os.path.lexists(path)


def _copy(source: str, to: str) -> None:
    """Copy a file with its times, by which compilers tell that it is still good."""
    status = os.stat(source)
    if stat.S_ISREG(status.st_mode):
        copy_file(source, to, status.st_mode)
        os.utime(to, ns=(status.st_atime_ns, status.st_mtime_ns))
