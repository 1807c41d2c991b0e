"""Works out the commands that install a commit's dependencies and run its tests, for Python, Node, Go and Rust."""

import json
import posixpath
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from packaging.utils import canonicalize_name

from dsh_bench.files.manifests import dependencies, is_requirements, parse_manifest

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_FOR_TESTING = ("test", "tests", "testing")
_GENERATES_VERSION = re.compile(r"\b(version[_-]file|write_to)\s*=")
_RUNS_TESTS = re.compile(
    r"""(?P<variables>(\w+=\S+\s+)*)
        (\S+\s+)*?  # A wrapper, such as nyc.
        (\S*/)?(?P<runner>vitest|jest|mocha|node|tsx)(\.js)?
        (?P<words>(\s+\S+)*)\s*""",
    re.VERBOSE,
)
_NOT_FOR_GRADING = re.compile(
    r"--(no-)?(coverage|watch|bail|experimental-test-coverage|test-reporter|reporter|ui$)|-[bR]$"
)
_TAKES_A_VALUE = {"--require", "-r", "--import", "--loader", "--config", "-c", "--timeout", "-t", "--env", "--ui", "-u"}


@dataclass(frozen=True)
class Layout:
    """The shell lines that run a commit's tests and install its dependencies."""

    test: str
    prepare: str | None


@dataclass(frozen=True)
class Files:
    """A commit's files."""

    paths: frozenset[str]
    text: Callable[[str], str]

    def document(self, path: str) -> dict[str, Any]:
        return parse_manifest(path, self.text(path)) if path in self.paths else {}

    def nearest(self, name: str, path: str) -> str | None:
        """Find the folder at or above this path's that holds such a file. The top is ""."""
        while path:
            path = posixpath.dirname(path)
            if posixpath.join(path, name) in self.paths:
                return path
        return None


def _cd_prefix(folder: str) -> str:
    return f"cd {shlex.quote(folder)} && " if folder else ""


def commands_for(tests: Sequence[str], files: Files) -> Layout | None:
    """Work out the commands for the language that most of these test files are in."""
    choices = [
        ([path for path in tests if path.endswith(".py")], python_layout),
        ([path for path in tests if _SCRIPT.search(path) and not path.endswith("-d.ts")], node_layout),
        ([path for path in tests if path.endswith(".go")], go_layout),
        ([path for path in tests if path.endswith(".rs")], rust_layout),
    ]
    own, layout = max(choices, key=lambda choice: len(choice[0]))
    return layout(own, files) if own else None


def python_layout(tests: list[str], files: Files) -> Layout:
    """Run the tests with pytest or unittest, and install with uv or pip where that is needed."""
    settings = [path for path in files.paths if is_requirements(path) and path.count("/") < 2]
    settings += files.paths & {"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"}
    uses_pytest = any("pytest" in files.text(path) for path in (*settings, *tests))
    uses_pytest |= any(re.search(r"^(async )?def test", files.text(path), re.MULTILINE) for path in tests)
    runner = "pytest -q" if uses_pytest else "unittest"
    tools = ["pytest"] if uses_pytest else []
    prepare = None if _has_dependencies(files, tools) else _with_uv(files) or _with_pip(files, tools)
    # As `unittest discover -s tests` would, let the tests import what lies beside them.
    folders = {posixpath.dirname(path) for path in tests} - {""}
    loose = [] if uses_pytest else sorted(each for each in folders if f"{each}/__init__.py" not in files.paths)
    path = f'PYTHONPATH="$PYTHONPATH":{shlex.quote(":".join(loose))} ' if loose else ""
    return Layout(f"{path}python3 -m {runner} {shlex.join(tests)}", prepare)


def _has_dependencies(files: Files, tools: list[str]) -> bool:
    """Tell whether the Python on `PATH` has what the project needs, as it does in its development environment."""
    if "pyproject.toml" in files.paths and _GENERATES_VERSION.search(files.text("pyproject.toml")):
        return False
    needed = [*tools, *files.document("pyproject.toml").get("project", {}).get("dependencies", ())]
    if "requirements.txt" in files.paths:
        needed += files.text("requirements.txt").splitlines()
    on_every_platform = "\n".join(line for line in needed if ";" not in line)
    names = dependencies("requirements.txt", on_every_platform)
    return set(map(canonicalize_name, names)) <= _installed_distributions()


def _with_uv(files: Files) -> str | None:
    if "uv.lock" not in files.paths or not shutil.which("uv"):
        return None
    groups = files.document("pyproject.toml").get("dependency-groups", {})
    return " ".join(["uv sync --frozen", *(f"--group {name}" for name in groups if name in (*_FOR_TESTING, "dev"))])


def _with_pip(files: Files, tools: list[str]) -> str:
    document, words = files.document("pyproject.toml"), [*tools]
    project, groups = document.get("project", {}), document.get("dependency-groups", {})
    if project or "build-system" in document or "setup.py" in files.paths:
        extras = [name for name in project.get("optional-dependencies", {}) if name in _FOR_TESTING]
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    words += [each for name in _FOR_TESTING for each in groups.get(name, ()) if isinstance(each, str)]
    for path in sorted(filter(is_requirements, files.paths)):
        is_at_the_top = "/" not in path.removeprefix("requirements/")
        if is_at_the_top and re.search(r"^requirements\.txt$|test|dev", path):
            words += ["-r", path]
    return f"python3 -m venv .venv && .venv/bin/python -m pip install -q {shlex.join(words)}"


@cache
def _installed_distributions() -> set[str]:
    program = "import json, importlib.metadata as m; print(json.dumps([d.metadata['Name'] for d in m.distributions()]))"
    python = shutil.which("python3") or "python"
    try:
        done = subprocess.run([python, "-c", program], capture_output=True, check=True, cwd="/")
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {canonicalize_name(name) for name in json.loads(done.stdout) if name}


def node_layout(tests: list[str], files: Files) -> Layout | None:
    """Take the runner's line from the nearest package that has one, without flags such as --watch and --coverage."""
    folder = files.nearest("package.json", tests[0])
    while folder is not None:
        manifest = files.document(posixpath.join(folder, "package.json"))
        if start := _runner_line(manifest.get("scripts", {}), folder):
            if start.endswith("node --test") and tests[0].endswith("ts"):  # Its script builds the tests first.
                return Layout(f"{_cd_prefix(folder)}npm test", _prepare(files, folder))
            own = [posixpath.relpath(path, folder or ".") for path in tests if path.startswith(folder)]
            return Layout(f"{_cd_prefix(folder)}{start} {shlex.join(own)}", _prepare(files, folder))
        folder = files.nearest("package.json", folder)
    return None


def _runner_line(scripts: dict[str, str], folder: str) -> str | None:
    names = sorted((name for name in scripts if "test" in name), key=lambda name: (name != "test", "unit" not in name))
    for step in (step.strip() for name in names for step in re.split(r"&&|;|\|\|", scripts[name])):
        if not (match := _RUNS_TESTS.fullmatch(step.removeprefix("cross-env "))):
            continue
        variables, runner, words = match["variables"], match["runner"], _flags(match["words"].split())
        if runner in ("node", "tsx") and "--test" not in words:
            continue
        if runner == "vitest":
            words.insert(0, "run")
        elif runner == "mocha":
            words += ["--no-bail", "--reporter", "xunit", "--reporter-option", "output=junit.xml"]
        program = runner if runner == "node" else f"npx --no -- {runner}" if folder else f"node_modules/.bin/{runner}"
        return " ".join([variables + program, *words])
    return None


def _flags(words: Iterable[str]) -> list[str]:
    """Keep a runner's flags, and drop its paths, in whose place the commit's tests go."""
    kept: list[str] = []
    for word in words:
        if (word.startswith("-") and not _NOT_FOR_GRADING.match(word)) or (kept and kept[-1] in _TAKES_A_VALUE):
            kept.append(word)
    return kept


def _prepare(files: Files, folder: str) -> str | None:
    installs = {
        "package-lock.json": "npm ci",
        "npm-shrinkwrap.json": "npm ci",
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
    }
    manifests = {"package.json", posixpath.join(folder, "package.json")} & files.paths
    if not any(dependencies(path, files.text(path)) for path in manifests):
        return None
    for lock, line in installs.items():
        if (top := files.nearest(lock, posixpath.join(folder, lock))) is not None:
            return f"{_cd_prefix(top)}{line}"
    return f"{_cd_prefix(folder)}npm install --no-package-lock"


def go_layout(tests: list[str], files: Files) -> Layout | None:
    """Run the tests' packages without vet, whose newer checks would fail older code."""
    if (folder := files.nearest("go.mod", tests[0])) is None:
        return None
    packages = {posixpath.relpath(posixpath.dirname(path) or ".", folder or ".") for path in tests}
    names = sorted(name if name == "." else f"./{name}" for name in packages if not name.startswith(".."))
    prepare = f"{_cd_prefix(folder)}go test -vet=off -run '^$' ./... || go mod download"
    return Layout(f"{_cd_prefix(folder)}go test -vet=off {shlex.join(names)}", prepare)


def rust_layout(tests: list[str], files: Files) -> Layout | None:
    """Run the crate's tests without doc tests, which the agent writes along with the code."""
    if (folder := files.nearest("Cargo.toml", tests[0])) is None:
        return None
    test = f"{_cd_prefix(folder)}cargo test --tests"
    return Layout(test, f"{test} --no-run || cargo fetch")
