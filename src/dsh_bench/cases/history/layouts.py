"""The test command and the `prepare` line of a repository with one of the usual layouts."""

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

from dsh_bench.files.manifests import dependencies, is_requirements, parsed

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_NODE_RUNNER = re.compile(
    r"((?:\w+=\S+\s+)*)(?:\S+\s+)*?(?:\S*/)?(vitest|jest|mocha|node|tsx)(?:\.js)?((?:\s+\S+)*)\s*"
)
_NOT_FOR_GRADING = re.compile(
    r"--(no-)?(coverage|watch|bail|experimental-test-coverage|test-reporter|reporter|ui$)|-[bR]$"
)
_TAKES_A_VALUE = {"--require", "-r", "--import", "--loader", "--config", "-c", "--timeout", "-t", "--env", "--ui", "-u"}
_FOR_TESTING = ("test", "tests", "testing", "dev")
_GENERATES_VERSION = re.compile(r"\b(version[_-]file|write_to)\s*=")


@dataclass(frozen=True)
class Layout:
    test: str
    prepare: str | None


@dataclass(frozen=True)
class Files:
    """A commit's files."""

    paths: frozenset[str]
    text: Callable[[str], str]

    def document(self, path: str) -> dict[str, Any]:
        return parsed(path, self.text(path)) if path in self.paths else {}

    def nearest(self, name: str, path: str) -> str | None:
        """The folder at or above this path's that holds such a file. The top is ""."""
        while path:
            path = posixpath.dirname(path)
            if posixpath.join(path, name) in self.paths:
                return path
        return None


def layout_for(tests: Sequence[str], files: Files) -> Layout | None:
    """For the language that most of these test files are in."""
    choices = [
        ([path for path in tests if path.endswith(".py")], _python),
        ([path for path in tests if _SCRIPT.search(path) and not path.endswith("-d.ts")], _node),
        ([path for path in tests if path.endswith(".go")], _go),
        ([path for path in tests if path.endswith(".rs")], _rust),
    ]
    own, layout = max(choices, key=lambda choice: len(choice[0]))
    return layout(own, files) if own else None


def _python(tests: list[str], files: Files) -> Layout:
    settings = [path for path in files.paths if is_requirements(path) and path.count("/") < 2]
    settings += files.paths & {"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"}
    uses_pytest = any("pytest" in files.text(path) for path in (*settings, *tests))
    uses_pytest |= any(re.search(r"^(async )?def test", files.text(path), re.MULTILINE) for path in tests)
    runner = "pytest -q" if uses_pytest else "unittest"
    return Layout(f"python3 -m {runner} {shlex.join(tests)}", _python_prepare(files, uses_pytest))


def _python_prepare(files: Files, uses_pytest: bool) -> str | None:
    """None if the Python on `PATH` has what the project needs, as it does in its development environment."""
    document = files.document("pyproject.toml")
    project = document.get("project", {})
    lists = sorted(
        path for path in files.paths if is_requirements(path) and re.search(r"^requirements\.txt$|test|dev", path)
    )
    lists = [path for path in lists if "/" not in path.removeprefix("requirements/")]
    needed = [each for each in project.get("dependencies", ()) if ";" not in each] + (["pytest"] if uses_pytest else [])
    needed += (
        [line for line in files.text("requirements.txt").splitlines() if ";" not in line]
        if "requirements.txt" in lists
        else []
    )
    generates = "pyproject.toml" in files.paths and _GENERATES_VERSION.search(files.text("pyproject.toml"))
    if not generates and set(map(_normal, dependencies("requirements.txt", "\n".join(needed)))) <= _installed():
        return None
    if "uv.lock" in files.paths and shutil.which("uv"):
        groups = [name for name in document.get("dependency-groups", {}) if name in _FOR_TESTING]
        return " ".join(["uv sync --frozen", *(f"--group {name}" for name in groups)])
    words = ["pytest"] if uses_pytest else []
    extras = [name for name in project.get("optional-dependencies", {}) if name in _FOR_TESTING[:3]]
    if project or "build-system" in document or "setup.py" in files.paths:
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    groups = document.get("dependency-groups", {})
    words += [each for name in _FOR_TESTING[:3] for each in groups.get(name, ()) if isinstance(each, str)]
    words += [word for path in lists for word in ("-r", path)]
    return f"python3 -m venv .venv && .venv/bin/python -m pip install -q {shlex.join(words)}"


@cache
def _installed() -> set[str]:
    program = "import json, importlib.metadata as m; print(json.dumps([d.metadata['Name'] for d in m.distributions()]))"
    python = shutil.which("python3") or "python"
    try:
        done = subprocess.run([python, "-c", program], capture_output=True, check=True, cwd="/")
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {_normal(name) for name in json.loads(done.stdout) if name}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _node(tests: list[str], files: Files) -> Layout | None:
    """The runner's own line from the nearest package that has one, without what only a person wants of it."""
    folder = files.nearest("package.json", tests[0])
    while folder is not None:
        manifest = files.document(posixpath.join(folder, "package.json"))
        if start := _node_runner(manifest.get("scripts", {}), files, folder):
            own = [posixpath.relpath(path, folder or ".") for path in tests if path.startswith(folder)]
            return Layout(f"{_enter(folder)}{start} {shlex.join(own)}", _node_prepare(files, folder))
        folder = files.nearest("package.json", folder)
    return None


def _node_runner(scripts: dict[str, str], files: Files, folder: str) -> str | None:
    names = sorted((name for name in scripts if "test" in name), key=lambda name: (name != "test", "unit" not in name))
    for step in (step.strip() for name in names for step in re.split(r"&&|;|\|\|", scripts[name])):
        if not (match := _NODE_RUNNER.fullmatch(step.removeprefix("cross-env "))):
            continue
        variables, runner, words = match[1], match[2], _flags(match[3].split())
        if runner in ("node", "tsx") and "--test" not in words:
            continue
        if runner == "vitest":
            words.insert(0, "run")
        elif runner == "mocha":
            words += ["--reporter", "xunit", "--reporter-option", "output=junit.xml"]
        program = runner if runner == "node" else f"npx --no -- {runner}" if folder else f"node_modules/.bin/{runner}"
        return " ".join([variables + program, *words])
    return None


def _flags(words: Iterable[str]) -> list[str]:
    """Without the paths, in whose place the commit's tests go."""
    kept: list[str] = []
    for word in words:
        if (word.startswith("-") and not _NOT_FOR_GRADING.match(word)) or (kept and kept[-1] in _TAKES_A_VALUE):
            kept.append(word)
    return kept


def _node_prepare(files: Files, folder: str) -> str | None:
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
            return f"{_enter(top)}{line}"
    return f"{_enter(folder)}npm install --no-package-lock"


def _go(tests: list[str], files: Files) -> Layout | None:
    """Without vet, whose newer checks would fail older code."""
    if (folder := files.nearest("go.mod", tests[0])) is None:
        return None
    packages = {posixpath.relpath(posixpath.dirname(path) or ".", folder or ".") for path in tests}
    names = sorted(name if name == "." else f"./{name}" for name in packages if not name.startswith(".."))
    prepare = f"{_enter(folder)}go test -vet=off -run '^$' ./... || go mod download"
    return Layout(f"{_enter(folder)}go test -vet=off {shlex.join(names)}", prepare)


def _rust(tests: list[str], files: Files) -> Layout | None:
    """Without doc tests, which the agent writes along with the code."""
    if (folder := files.nearest("Cargo.toml", tests[0])) is None:
        return None
    return Layout(f"{_enter(folder)}cargo test --tests", f"{_enter(folder)}cargo test --tests --no-run || cargo fetch")


def _enter(folder: str) -> str:
    return f"cd {shlex.quote(folder)} && " if folder else ""
