"""Going through what a `prepare` line left: taking the project's own code out, and planning how trials get the rest."""

import filecmp
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from dsh_bench import limits
from dsh_bench.cases.history.candidates import is_source
from dsh_bench.files.tree import BYTECODE, CACHES, Tree, empty, remove
from dsh_bench.runner.prepare.installed import SHARED_IN_HOME, How, Installed
from dsh_bench.sandbox.sandbox import Sandbox

_DOWNLOAD_CACHES = """
    .npm .cache/pip .cache/uv .cache/pypoetry/cache .cache/pypoetry/artifacts .cache/yarn .cache/pnpm .cache/node-gyp
    .local/share/pnpm/store .config/go/telemetry
""".split()
_PACKAGE_FOLDERS = {"node_modules", "site-packages"}
_WRITTEN_BY_BUILDS = {"target", "build", "_build", ".cache", ".vite", ".gradle", ".m2"}
_BUILD_OUTPUT = {"dist", "build", "lib", "out", "bin"}
_MOST_COPIED_FILES = 500
_LONGEST_REWRITTEN_BYTES = limits.MB


class Survey:
    """Paths are relative to the sandbox."""

    def __init__(self, sandbox: Sandbox, fixture: Tree | None) -> None:
        self._sandbox, self._folder, self._fixture = sandbox, Path(sandbox.folder), fixture
        added = {change.path for change in sandbox.workspace.all_changes if change.change == "added"}
        new = (path for path in added if posixpath.dirname(path) not in added)
        self._tops = sorted(path for path in new if (CACHES | {".git"}).isdisjoint(path.split("/")))
        self._own_files = (
            [member.path for member in fixture.files if not member.path.startswith(".git/")] if fixture else []
        )
        self._rewritten: set[str] = set()
        self._real_folders: set[str] = set()
        self._files = 0

    def installed(self) -> Installed:
        for name in _DOWNLOAD_CACHES:
            self._remove(f"home/{name}")
        for top in self._tops:
            self._remove_own_crates(self._folder / "workspace" / top)
        shared = {path.partition("/")[0] for path, _sign in SHARED_IN_HOME.values()}
        in_home = [f"home/{name}" for name in sorted(os.listdir(self._sandbox.home)) if name not in shared]
        in_workspace = [f"workspace/{top}" for top in self._tops]
        self._look_through([*in_workspace, *in_home])
        steps = [
            step
            for top in in_workspace
            for step in self._steps(top, is_top=True, may_share=self._files > _MOST_COPIED_FILES)
        ]
        steps += [step for top in in_home for step in self._steps(top, is_top=True, may_share=False)]
        installed = Installed(folder=self._folder, builds_project=self._builds_project(), tops=self._tops, steps=steps)
        self._remove_starting_files("")
        empty(self._sandbox.tmp)
        return installed

    def _look_through(self, tops: list[str]) -> None:
        sources = {_last_two(path): path for path in self._own_files if is_source(path)}
        for path in (path for top in tops for path in self._walk(top)):
            self._files += path.startswith("workspace/")
            file = self._folder / path
            own = sources.get(_last_two(path.replace("/site-packages/", "/")))
            own = own or (
                next((each for each in (file.name, f"src/{file.name}") if each in self._own_files), None)
                if file.parent.name == "site-packages"
                else None
            )
            if own and self._is_copy_of(file, own):
                remove(str(file.parent / BYTECODE))
                file.unlink()
                file.symlink_to(self._folder / "workspace" / own)
            if self._names_its_sandbox(file):
                self._rewritten.add(path)
            if path in self._rewritten or "/site-packages/" in path:
                inner = path if path in self._rewritten else path.partition("/site-packages/")[0] + "/site-packages/*"
                self._real_folders.update(folder.as_posix() for folder in Path(inner).parents)

    def _walk(self, path: str) -> Iterator[str]:
        """Its files and links, apart from compilers' caches."""
        full = self._folder / path
        if full.is_symlink() or full.is_file():
            yield path
        elif full.is_dir() and not self._is_cache(path):
            for name in sorted(os.listdir(full)):
                yield from self._walk(f"{path}/{name}")

    def _is_cache(self, path: str) -> bool:
        """Inside a package, `build` is only a folder."""
        *above, name = path.split("/")
        in_package = not _PACKAGE_FOLDERS.isdisjoint(above) and not (
            name.startswith(".") and above[-1] == "node_modules"
        )
        return name == "go-build" or (name in _WRITTEN_BY_BUILDS and not in_package and path != "home/.cache")

    def _is_copy_of(self, file: Path, own: str) -> bool:
        """As `pip install .` leaves."""
        assert self._fixture
        source = self._fixture.root / own
        is_plain = file.is_file() and not file.is_symlink() and source.is_file()
        return is_plain and source.stat().st_size > 0 and filecmp.cmp(file, source, shallow=False)

    def _names_its_sandbox(self, file: Path) -> bool:
        """A link does so too if it leads to the project's own files."""
        if file.is_symlink():
            real, workspace = Path(os.path.realpath(file)), self._folder / "workspace"
            is_own = real.is_relative_to(workspace) and not any(
                real.is_relative_to(workspace / top) for top in self._tops
            )
            return is_own or str(self._folder) in os.readlink(file)
        if not file.is_file() or file.stat().st_size > _LONGEST_REWRITTEN_BYTES or not os.access(file, os.R_OK):
            return False
        content = file.read_bytes()
        return bytes(self._folder) in content and b"\0" not in content

    def _steps(self, path: str, *, is_top: bool, may_share: bool) -> Iterator[tuple[str, How]]:
        full = self._folder / path
        is_folder = full.is_dir() and not full.is_symlink()
        if path in self._rewritten:
            yield path, "rewrite"
        elif is_folder and self._is_cache(path):
            yield path, "copy"
        elif is_folder and (path in self._real_folders or (may_share and (is_top or full.name.startswith("@")))):
            yield path, "folder"
            for name in sorted(os.listdir(full)):
                yield from self._steps(f"{path}/{name}", is_top=False, may_share=may_share)
        elif is_folder or full.is_symlink() or full.is_file():
            # A package manager rewrites its bookkeeping, which is small.
            is_bookkeeping = full.name == ".bin" or (full.name.startswith(".") and not is_folder)
            is_shared = may_share and not (is_top or is_bookkeeping or full.is_symlink())
            yield path, "share" if is_shared else "copy"

    def _builds_project(self) -> bool:
        """Going by names: `dist/`, or `parser.o` beside a `parser.c`. Cargo's own part has been taken out."""
        stems = {_stem(path) for path in self._own_files if is_source(path)} - {"__init__"}
        for top in self._tops:
            full = self._folder / "workspace" / top
            if (
                full.name in ("node_modules", "vendor")
                or (full / "pyvenv.cfg").exists()
                or (full / "CACHEDIR.TAG").exists()
            ):
                continue
            names = [path.name for path in full.rglob("*")] if full.is_dir() else [full.name]
            if full.name in _BUILD_OUTPUT or not stems.isdisjoint(map(_stem, names)):
                return True
        return False

    def _remove_own_crates(self, target: Path) -> None:
        """Cargo's lists of inputs name the workspace's files by relative paths, and all others by absolute ones."""
        if not (target / "CACHEDIR.TAG").is_file() or target.is_symlink():
            return
        for built in (deps.parent for deps in target.glob("*/deps")):
            for inputs in list(built.glob("deps/*.d")):
                if re.search(r"(?m)^[^/\s#][^\n]*\.rs:$", inputs.read_text(errors="replace")):
                    for file in built.glob(f"deps/*{inputs.stem}*"):
                        self._remove(file.relative_to(self._folder).as_posix())
            for path in built.iterdir():
                if path.is_file() or path.name in ("incremental", "examples"):
                    self._remove(path.relative_to(self._folder).as_posix())

    def _remove_starting_files(self, prefix: str) -> None:
        """They are the future of every older case."""
        for name in os.listdir(self._folder / "workspace" / prefix):
            if any(top.startswith(f"{prefix}{name}/") for top in self._tops):
                self._remove_starting_files(f"{prefix}{name}/")
            elif prefix + name not in self._tops:
                remove(str(self._folder / "workspace" / prefix / name))

    def _remove(self, path: str) -> None:
        full = self._folder / path
        if full.parent.resolve() == full.parent:
            remove(str(full))


def _last_two(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
