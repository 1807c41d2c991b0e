"""Handing over to the terminal UI."""

import gc
import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from dsh_bench.errors import refuse
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.runner.request import RunRequest
    from dsh_bench.settings.project import Project
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.confirm import ConfirmOptions

Tui = Annotated[bool, typer.Option("--tui", help=_("Open it in the terminal UI."))]
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""At the default of 700, full collections slow the start and stall keys for 100 ms each."""


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def open_tui(
    project: "Project | None" = None,
    start: "RunRequest | Compared | None" = None,
    options: "ConfirmOptions | None" = None,
    *,
    confirm: bool = False,
    as_json: bool = False,
) -> NoReturn:
    """On its home screen, a run or a comparison. With `confirm`, it starts to confirm that comparison."""
    if as_json or not has_terminal():
        raise refuse("--tui", _("it needs a terminal, and prints no JSON"), _("drop --tui"))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 20, 100)
    from dsh_bench.cli.opening import open_project

    project = project or open_project()  # It sets the language, which the screens need as they are imported.
    from dsh_bench.tui.app import run_app

    raise typer.Exit(run_app(project, start, options, confirm=confirm))
