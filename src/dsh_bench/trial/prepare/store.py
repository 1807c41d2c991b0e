"""Runs `prepare` once for each set of lock files. The results stay in the user's cache."""

import json
import os
import platform
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from dsh_bench.agents.base import Fault
from dsh_bench.cases.model import Case
from dsh_bench.checks.command import how_it_ended, with_output
from dsh_bench.errors import Interrupted
from dsh_bench.files.digest import digest
from dsh_bench.files.manifests import is_requirements
from dsh_bench.files.tree import Tree
from dsh_bench.files.writer import remove
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.processes import end_processes_under
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.scratch import cache_folder
from dsh_bench.trial.prepare.installed import SHARED_IN_HOME, Installed
from dsh_bench.trial.prepare.output import PrepareOutput
from dsh_bench.trial.prepare.own_code import OwnCode
from dsh_bench.trial.prepare.plan import InstallPlan

PREPARE_SECONDS = 1800
_UNUSED_SECONDS = 30 * 86_400
_LOCKS = {
    "package.json": ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"),
    "Pipfile": ("Pipfile.lock",),
    "Cargo.toml": ("Cargo.lock",),
    "Gemfile": ("Gemfile.lock",),
    "composer.json": ("composer.lock",),
}
"""A manifest counts only where no lock file lies beside it."""
_OTHER_LISTS = re.compile(
    r"go\.(mod|sum|work)|setup\.(py|cfg)|pom\.xml|(build|settings)\.gradle(\.kts)?|.+[.-]lock(file)?"
)
_TOOLCHAINS = ("python3", "node", "go", "cargo", "java")


class _Key(NamedTuple):
    locks: str
    start: str
    """Of all the starting files. It counts only where the line builds the project."""


class DependencyStore:
    def __init__(self, confinement: Confinement) -> None:
        self._confinement = confinement
        self._keys: dict[tuple[Path | None, str], _Key] = {}
        self._known: dict[_Key, Installed | Fault] = {}
        self._failed: dict[str, Fault] = {}

    def installed(self, case: Case, on_start: Callable[[], None] = lambda: None) -> Installed | Fault | None:
        """Return what a case's `prepare` line installs, running it if need be.

        The thread must have no other sandbox at work. A line that failed is not run again by this command.
        """
        if not (line := case.prepare_line):
            return None
        key = self._key(case, line)
        if key not in self._known:
            root = _root()
            root.mkdir(parents=True, exist_ok=True)
            with self._locked(root / f"{key.locks}.lock"):
                earlier = self._known.get(key) or self._failed.get(key.locks) or _stored(root, key)
                result = self._known[key] = earlier or self._run(case, root / "-".join(key), on_start)
                if isinstance(result, Fault) and not case.commit:  # One commit may fail where the next would not.
                    self._failed[key.locks] = result
        return self._known[key]

    def _key(self, case: Case, line: str) -> _Key:
        name = case.fixture.root if case.fixture else None, line
        if name not in self._keys:
            start = case.commit.tree_before[:16] if case.commit else case.fixture.digest() if case.fixture else ""
            self._keys[name] = _Key(_locks_digest(line, case.fixture, self._confinement.environment), start)
        return self._keys[name]

    @contextmanager
    def _locked(self, path: Path) -> Iterator[None]:
        lock = FileLock(path)
        while not lock.is_locked:
            if self._confinement.scratch.stop.is_set():
                raise Interrupted
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
        try:
            yield
        finally:
            lock.release()

    def _run(self, case: Case, folder: Path, on_start: Callable[[], None]) -> Installed | Fault:
        """Run the line where its result will stay, since compilers' caches name their inputs by path."""
        on_start()
        _delete_unused(folder.parent)
        end_processes_under(str(folder))
        remove(str(folder))
        (files := folder / "files").mkdir(parents=True)
        (folder / "package.json").write_text("{}\n")  # As in a scratch folder.
        try:
            sandbox = Sandbox(self._confinement, case.fixture, [folder / "package.json"], files)
            try:
                shared = {name: os.path.join(sandbox.home, path) for name, (path, _sign) in SHARED_IN_HOME.items()}
                finished = sandbox.run(case.prepare_line or "", PREPARE_SECONDS, shared)
                sandbox.end_agent_phase()
            finally:
                sandbox.close()
                os.chmod(files, 0o700)
            if finished.exit_code != 0:
                return Fault(with_output(Reason("prepare-failed", ending=how_it_ended(finished)), finished))
            installed = _make_reusable(PrepareOutput(sandbox), case.fixture)
            installed.save()
            return installed
        finally:
            if not (folder / Installed.FILE).exists():
                remove(str(folder))


def has_unfinished_prepare() -> bool:
    """Tell whether a `prepare` line is running, or was when its bench was killed."""
    return any(not (folder / Installed.FILE).exists() for folder in _root().glob("*-*"))


def _root() -> Path:
    return Path(os.path.realpath(cache_folder() / "prepared"))


def _make_reusable(output: PrepareOutput, fixture: Tree | None) -> Installed:
    output.remove_temporary_files()
    builds_project = False
    if fixture:
        own_code = OwnCode(output, fixture)
        own_code.remove_copies()
        builds_project = own_code.is_built()
    steps = list(InstallPlan(output).steps())
    output.remove_starting_files()
    return Installed(folder=output.folder, builds_project=builds_project, tops=output.tops, steps=steps)


def _stored(root: Path, key: _Key) -> Installed | None:
    for folder in sorted(root.glob(f"{key.locks}-*")):
        installed = Installed.load(folder)
        if installed and (not installed.builds_project or folder.name == "-".join(key)):
            os.utime(folder)
            return installed
    return None


def _delete_unused(root: Path) -> None:
    for path in root.iterdir():
        with suppress(OSError):  # Another run may be doing the same.
            if path.is_dir() and path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                (path / Installed.FILE).unlink(missing_ok=True)
                remove(str(path))


def _locks_digest(line: str, fixture: Tree | None, environment: Mapping[str, str]) -> str:
    """Hash the line, the lock files, any file that the line names, and the toolchains."""
    paths = {member.path for member in fixture.files} if fixture else set()
    named = {word.removeprefix("./") for word in re.findall(r"[\w./+-]+", line)}
    members = (
        tuple(each for each in fixture.files if each.path in named or _is_lock(each.path, paths)) if fixture else ()
    )
    programs = filter(None, (shutil.which(name, path=environment["PATH"]) for name in _TOOLCHAINS))
    toolchains = [(os.path.realpath(program), os.stat(program).st_mtime_ns) for program in programs]
    versions = {name: value for name, value in environment.items() if name.endswith(("_VERSION", "_TOOLCHAIN"))}
    locks = Tree(fixture.root, members).digest() if fixture else None
    return digest(json.dumps([line, locks, toolchains, versions, sys.platform, platform.machine()], sort_keys=True))


def _is_lock(path: str, paths: set[str]) -> bool:
    name = path.rpartition("/")[2]
    if name in _LOCKS:
        return not any(path.removesuffix(name) + lock in paths for lock in _LOCKS[name])
    is_lock = any(name in locks for locks in _LOCKS.values()) or _OTHER_LISTS.fullmatch(name) is not None
    return is_lock or is_requirements(path)
