"""Decides which files a confined process may read."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

TMP = Path(os.path.realpath("/tmp"))
_PRIVATE_IN_HOME = """
    .dsh .agents .claude .claude.json .codex .gemini .ssh .gnupg .aws .azure .kube .docker .config .netrc .npmrc
    .yarnrc .yarnrc.yml .pypirc .pgpass .my.cnf .git-credentials .gitconfig .password-store .vault-token .terraform.d
    .env .envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history
    .cargo/credentials .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .gem/credentials
    .local/share/keyrings .local/share/fish .local/share/uv/credentials .local/share/Trash .local/state .cache .mozilla
""".split()
_PRIVATE_IN_SYSTEM = ["/dev", "/run/secrets", "/run/user"]
_PRIVATE_IN_ETC = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private"]
_TOOLCHAINS_IN_HOME = """
    .rustup .cargo .nvm .pyenv .rbenv .sdkman .volta .asdf .m2 .local/share/uv .local/share/mise .local/share/pipx
    .local/lib .config/nvm .cache/ms-playwright
""".split()
_TOOLCHAIN_VARIABLES = """
    VIRTUAL_ENV CONDA_PREFIX JAVA_HOME GOROOT RUSTUP_HOME PYENV_ROOT NVM_DIR LD_LIBRARY_PATH
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
""".split()
_PROGRAM_FOLDERS = {"bin", "sbin", "shims", "condabin", ".bin", "Scripts"}


@dataclass(frozen=True)
class Visibility:
    """The hidden and the opened paths. All else is readable, and of two nested entries the inner one decides."""

    project: Path
    private: frozenset[Path]
    """Suites, results and credentials. No `readable` entry at or above one of them opens it."""
    readable: frozenset[Path] = frozenset()

    def has_secrets_in_tmp(self) -> bool:
        places = (self.project, *self.private, *_resolved(private_in_home()))
        return any(Path(os.path.realpath(path)).is_relative_to(TMP) for path in places)

    def allowed_paths(self) -> list[Path]:
        """List the fewest paths that cover all that may be read. Landlock can only allow, so hiding is by omission."""
        home = Path.home()
        closed = _resolved([self.project, Path(tempfile.gettempdir()), TMP, Path("/var/tmp")])
        private = [*self.private, *private_in_home(), *map(Path, _PRIVATE_IN_SYSTEM)]
        private += git_folders(self.project)
        marks = {Path("/"): True} | dict.fromkeys(closed, False)
        environments = (path for path in _children(self.project) if os.path.isfile(path / "pyvenv.cfg"))
        marks |= dict.fromkeys(_resolved([*_toolchains(home, closed), *environments]) - closed, True)
        marks |= dict.fromkeys(_resolved(self.readable), True) | dict.fromkeys(_resolved(private), False)
        marks |= {Path(os.path.realpath(path)): False for path in self.private}  # A run creates some of them.
        # A mark that repeats the one above it would split that folder into a rule for each child, for nothing.
        marks = {
            path: mark
            for path, mark in marks.items()
            if mark != next((marks[up] for up in path.parents if up in marks), None)
        }
        forks = {parent for path in marks for parent in path.parents}

        def cover(path: Path, readable: bool) -> Iterator[Path]:
            readable = marks.get(path, readable)
            if path not in forks:
                yield from [path] if readable else []
                return
            children = {other for other in marks.keys() | forks if other.parent == path != other}
            for child in children | (_children(path) if readable else set()):
                yield from cover(child, readable)

        return list(cover(Path("/"), True))


def private_in_home() -> list[Path]:
    """List the usual places of a user's credentials."""
    return [Path.home() / name for name in _PRIVATE_IN_HOME]


def private_in_etc() -> list[Path]:
    """List the private paths in /etc that this user could open.

    Hiding one by omission also hides a file that is replaced beside it later.
    """
    return [Path(path) for path in _PRIVATE_IN_ETC if os.access(path, os.X_OK if os.path.isdir(path) else os.R_OK)]


def git_folders(path: Path) -> list[Path]:
    """Find where the repositories around a path keep their history, which holds every committed answer."""
    found = [marker for folder in (path, *path.parents) if os.path.exists(marker := folder / ".git")]
    for marker in [marker for marker in found if marker.is_file()]:  # A worktree or a submodule.
        target = marker.parent / marker.read_text(errors="replace").removeprefix("gitdir:").strip()
        found += [target, *(parent.parent for parent in target.parents if parent.name == ".git")]
    return found


def install_root(program: Path) -> Path:
    """Return the folder that a program needs in order to run."""
    for parent in reversed(program.parents):
        if parent.name == "node_modules":
            return parent
    return program.parent.parent if program.parent.name in _PROGRAM_FOLDERS else program


def _toolchains(home: Path, closed: set[Path]) -> Iterator[Path]:
    yield from (Path(sys.prefix), Path(sys.base_prefix), *(home / name for name in _TOOLCHAINS_IN_HOME))
    for name in _TOOLCHAIN_VARIABLES:
        yield from (Path(entry) for entry in os.environ.get(name, "").split(os.pathsep) if os.path.isabs(entry))
    for folder in map(Path, filter(os.path.isabs, os.get_exec_path())):
        yield folder
        if folder.name in _PROGRAM_FOLDERS and folder.parent.resolve() not in closed:
            yield folder.parent
    for name in ("python3", "node"):  # A virtual environment only links to its interpreter.
        if program := shutil.which(name):
            yield install_root(Path(program).resolve())


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}


def _children(folder: Path) -> set[Path]:
    try:
        return {Path(entry.path) for entry in os.scandir(folder) if not entry.is_symlink()}
    except OSError:
        return set()
