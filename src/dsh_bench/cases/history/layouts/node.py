"""The layout of a Node package."""

import posixpath
import re
import shlex
from collections.abc import Iterable

from dsh_bench.cases.history.layouts.base import Files, Layout, enter
from dsh_bench.files.manifests import dependencies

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


def node_layout(tests: list[str], files: Files) -> Layout | None:
    """The runner's own line from the nearest package that has one, without what only a person wants of it."""
    folder = files.nearest("package.json", tests[0])
    while folder is not None:
        manifest = files.document(posixpath.join(folder, "package.json"))
        if start := _runner_line(manifest.get("scripts", {}), folder):
            if start.endswith("node --test") and tests[0].endswith("ts"):  # Its script builds the tests first.
                return Layout(f"{enter(folder)}npm test", _prepare(files, folder))
            own = [posixpath.relpath(path, folder or ".") for path in tests if path.startswith(folder)]
            return Layout(f"{enter(folder)}{start} {shlex.join(own)}", _prepare(files, folder))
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
    """Without the paths, in whose place the commit's tests go."""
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
            return f"{enter(top)}{line}"
    return f"{enter(folder)}npm install --no-package-lock"
