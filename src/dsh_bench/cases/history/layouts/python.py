"""The layout of a Python project."""

import json
import posixpath
import re
import shlex
import shutil
import subprocess
from functools import cache

from packaging.utils import canonicalize_name

from dsh_bench.cases.history.layouts.base import Files, Layout
from dsh_bench.files.manifests import dependencies, is_requirements

_FOR_TESTING = ("test", "tests", "testing")
_GENERATES_VERSION = re.compile(r"\b(version[_-]file|write_to)\s*=")


def python_layout(tests: list[str], files: Files) -> Layout:
    settings = [path for path in files.paths if is_requirements(path) and path.count("/") < 2]
    settings += files.paths & {"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"}
    uses_pytest = any("pytest" in files.text(path) for path in (*settings, *tests))
    uses_pytest |= any(re.search(r"^(async )?def test", files.text(path), re.MULTILINE) for path in tests)
    runner = "pytest -q" if uses_pytest else "unittest"
    tools = ["pytest"] if uses_pytest else []
    prepare = None if _is_ready(files, tools) else _with_uv(files) or _with_pip(files, tools)
    # As `unittest discover -s tests` would, let the tests import what lies beside them.
    folders = {posixpath.dirname(path) for path in tests} - {""}
    loose = [] if uses_pytest else sorted(each for each in folders if f"{each}/__init__.py" not in files.paths)
    path = f'PYTHONPATH="$PYTHONPATH":{shlex.quote(":".join(loose))} ' if loose else ""
    return Layout(f"{path}python3 -m {runner} {shlex.join(tests)}", prepare)


def _is_ready(files: Files, tools: list[str]) -> bool:
    """Whether the Python on `PATH` has what the project needs, as it does in its development environment."""
    if "pyproject.toml" in files.paths and _GENERATES_VERSION.search(files.text("pyproject.toml")):
        return False
    needed = [*tools, *files.document("pyproject.toml").get("project", {}).get("dependencies", ())]
    if "requirements.txt" in files.paths:
        needed += files.text("requirements.txt").splitlines()
    on_every_platform = "\n".join(line for line in needed if ";" not in line)
    return set(map(canonicalize_name, dependencies("requirements.txt", on_every_platform))) <= _installed()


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
def _installed() -> set[str]:
    program = "import json, importlib.metadata as m; print(json.dumps([d.metadata['Name'] for d in m.distributions()]))"
    python = shutil.which("python3") or "python"
    try:
        done = subprocess.run([python, "-c", program], capture_output=True, check=True, cwd="/")
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {canonicalize_name(name) for name in json.loads(done.stdout) if name}
