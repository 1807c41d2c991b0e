"""Hands the terminal over to the terminal UI."""

import gc
import sys
from typing import NoReturn

import typer

from dsh_bench.cli.startup import open_project
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.confirm import ConfirmOptions

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""At the default of 700, full collections slow the start and stall keys for 100 ms each."""


def open_tui(
    project: Project | None = None,
    start: RunRequest | Compared | None = None,
    options: ConfirmOptions | None = None,
    *,
    confirm: bool = False,
    as_json: bool = False,
) -> NoReturn:
    """Open the UI on its home screen, a run or a comparison. With `confirm`, it starts to confirm that comparison."""
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise refuse("--tui", _("it needs a terminal, and prints no JSON"), _("drop --tui"))
    project = project or open_project()
    # Textual is heavy. And its key bindings are worded on import, so the project must have set the language by now.
    from dsh_bench.tui.app import run_app

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 20, 100)
    raise typer.Exit(run_app(project, start, options, confirm=confirm))
