"""A scorecard from elsewhere is data. What it would run or reach is used only if this project has the same."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from dsh_bench.agents.command import CommandAgent
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.results.record import digest
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project, is_path
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.target import CommandTarget, DshTarget, Target, resolve_target, target_names

Consent = Callable[[list[str]], bool]
"""Shown what a scorecard would use that the local settings lack, the user says whether to go on."""


def never(_powers: list[str]) -> bool:
    return False


def require_trust(project: Project, run: Run, other: Run, consent: Consent) -> None:
    if is_local(project, run):
        return
    known = set(_recorded_powers(project, other.card.setup)) if is_local(project, other) else set()
    for name in target_names(project):
        with suppress(BenchError):
            known.update(_local_powers(project, resolve_target(project, name)))
    unknown = [power for power in _recorded_powers(project, run.card.setup) if power not in known]
    if unknown and not consent([" ".join(power) for power in unknown]):
        cause = _(
            "it comes from a file and uses what no local target has: {powers}",
            powers="; ".join(" ".join(p) for p in unknown),
        )
        raise refuse(run.files.scorecard.name, cause, _("read the file, then allow it with --trust-baseline"))


def is_local(project: Project, run: Run) -> bool:
    return not run.card.imported and run.files == project.store.files(run.card.run_id, run.card.suite_id)


def recorded_program(project: Project, setup: Setup) -> Path | None:
    """The user's own DSH that a run recorded, if this machine has a file there. Else its release stands in."""
    if not setup.runtime or setup.runtime == "bundled" or not is_path(setup.runtime):
        return None
    return path if os.path.isfile(path := project.path(setup.runtime)) else None


def _recorded_powers(project: Project, setup: Setup) -> Iterator[tuple[str, ...]]:
    if setup.command:
        yield "command", setup.command
    if setup.route == "target":  # Every other route is taken from the local environment.
        yield "endpoint", setup.base_url or setup.provider or "", setup.api_key_env or ""
    if program := recorded_program(project, setup):
        yield "dsh", project.relative(program)
    if setup.home:
        yield "home", setup.home
    yield from (("patch", patch.path, patch.hash) for patch in setup.patches)
    yield from (("readable", path) for path in setup.readable)
    yield from (("writable", path) for path in setup.writable)


def _local_powers(project: Project, target: Target) -> Iterator[tuple[str, ...]]:
    yield from (("readable", project.relative(path)) for path in target.readable)
    yield from (("writable", project.relative(path)) for path in target.writable)
    if isinstance(target, CommandTarget):
        yield "command", CommandAgent(project, target, redactor(project, target.secrets)).setup.command or ""
    elif isinstance(target, DshTarget):
        yield "endpoint", target.route.base_url or target.route.provider, target.route.key_env or ""
        yield from (("home", project.relative(home)) for home in filter(None, [target.home]))
        yield from (("dsh", project.relative(project.path(dsh))) for dsh in filter(None, [target.dsh]))
        yield from (("patch", project.relative(patch.path), digest(patch.text)) for patch in target.patches)
