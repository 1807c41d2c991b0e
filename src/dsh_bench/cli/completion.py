"""Offers suites, cases, targets and runs after a Tab in the shell. A broken project offers nothing."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import typer

from dsh_bench.cases.selection import catalog
from dsh_bench.errors import BenchError
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import target_names


def _completer(
    names: Callable[[Project, dict[str, Any]], Iterable[str]],
) -> Callable[[typer.Context, str], list[str]]:
    """Make a Typer callback of a function that lists names from the project and the arguments typed so far."""

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        with suppress(BenchError, OSError):
            found = dict.fromkeys(names(Project.open(), context.params | {"words": context.args}))
            # The shell takes what it is offered as words, so a name that it could act on is left out.
            return [name for name in found if name.startswith(incomplete) and re.fullmatch(r"[\w.-]+", name)]
        return []

    return complete


@_completer
def suites(project: Project, given: dict[str, Any]) -> Iterable[str]:
    return catalog(project).ids


@_completer
def cases(project: Project, given: dict[str, Any]) -> Iterable[str]:
    if given.get("run"):
        return [case.id for case in project.store.find(given["run"]).card.cases]
    found = catalog(project)
    named = [word for word in (*(given.get("suites") or ()), given.get("suite"), *given["words"]) if word in found.ids]
    return [case.id for suite_id in named or found.ids for case in found.find(suite_id).cases]


@_completer
def targets(project: Project, given: dict[str, Any]) -> Iterable[str]:
    return target_names(project)


@_completer
def runs(project: Project, given: dict[str, Any]) -> Iterable[str]:
    return ["latest", *(path.parent.name for path in project.store.paths(given.get("suite")))]
