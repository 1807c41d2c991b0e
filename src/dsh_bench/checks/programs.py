"""Reads from a command's output which program or library the machine lacks."""

import os
import re
import shutil
from typing import NamedTuple

from dsh_bench.files.manifests import dependencies, is_manifest
from dsh_bench.files.tree import Tree
from dsh_bench.reasons import Reason

_NOT_STARTED = re.compile(
    r"(?:sh|\d|exec): ([\w.+/-]+): (?:(?:command )?not found|(Permission denied))$"
    r"|(?:env|make\S*): ['‘]?([\w.+-]+)['’]?: No such file or directory$",
    re.MULTILINE,
)
_FINDS_OWN_PROGRAMS = re.compile(r"PATH=|(^|[;&|]\s*)(\.|source)\s")
_NO_MODULE = re.compile(r"python[\d.]*(?:\.exe)?: No module named (\w+)$", re.M)
# Any other module may be the one that the agent was to write.
_PYTHON_TOOLS = set("pytest nose nose2 tox nox coverage mypy pyright ruff flake8 pylint black isort pip".split())
_NO_LIBRARY = re.compile(
    r"ModuleNotFoundError: No module named '(\w+)'|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)'"
)


class MissingDependency(NamedTuple):
    """Something that a command needs and the machine does not provide."""

    name: str
    reason: Reason


def missing_program(run: str, output: str, path: str) -> MissingDependency | None:
    """Find a program from outside the workspace that could not be started."""
    not_started = [] if _FINDS_OWN_PROGRAMS.search(run) else _NOT_STARTED.findall(output)
    for by_shell, refused, by_launcher in not_started:
        name = by_shell or by_launcher
        if "/" in name and not os.path.isabs(name):
            continue
        if not shutil.which(name, path=path):
            if not refused:
                return MissingDependency(name, Reason("program-missing", name=name))
        elif refused or os.path.isabs(name):
            return MissingDependency(name, Reason("program-unreadable", name=name))
    tools = (name for name in _NO_MODULE.findall(output) if name in _PYTHON_TOOLS)
    return next((MissingDependency(name, Reason("python-tool-missing", name=name)) for name in tools), None)


def missing_library(output: str, task: str, fixture: Tree | None) -> MissingDependency | None:
    """Find a module that could not be imported, and that was not the agent's to write.

    Either the project lists it as a dependency, or nothing that the agent was given mentions it.
    """
    texts: dict[str, str] = {}
    for name in (by_python or by_node for by_python, by_node in _NO_LIBRARY.findall(output)):
        texts = texts or ({member.path: fixture.text(member) for member in fixture.files} if fixture else {})
        listed = (each for path in filter(is_manifest, texts) for each in dependencies(path, texts[path]))
        # As `yaml` comes from PyYAML, and `dotenv` from python-dotenv.
        package = re.compile(rf"(py|python[-_])?{re.escape(name).replace('_', '[-_]')}([-_]?(python|py|binary))?", re.I)
        mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", re.IGNORECASE)
        if any(map(package.fullmatch, listed)) or not any(map(mention.search, [task, *texts, *texts.values()])):
            return MissingDependency(name, Reason("library-missing", name=name))
    return None
