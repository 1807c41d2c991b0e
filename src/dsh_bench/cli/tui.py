"""Handing over to the terminal UI."""

import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from dsh_bench.errors import refuse
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.confirm import ConfirmOptions
    from dsh_bench.workflows.run import RunRequest

Tui = Annotated[bool, typer.Option("--tui", help=_("Open it in the terminal UI."))]


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def open_tui(
    start: "RunRequest | Compared | None" = None, confirm: "ConfirmOptions | None" = None, *, as_json: bool = False
) -> NoReturn:
    """On its home screen, a run or a comparison. With `confirm`, it starts to confirm that comparison."""
    if as_json or not has_terminal():
        raise refuse("--tui", _("it needs a terminal, and prints no JSON"), _("drop --tui"))
    from dsh_bench.settings.project import Project
    from dsh_bench.tui.app import run_app

    raise typer.Exit(run_app(Project.open(), start, confirm))
