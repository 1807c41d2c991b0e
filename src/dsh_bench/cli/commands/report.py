"""Implements `bench report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from dsh_bench.cli import ci, output
from dsh_bench.cli.options import Baseline, Json, RunName
from dsh_bench.cli.startup import open_project
from dsh_bench.i18n import N_, _
from dsh_bench.reports.blocks import Line
from dsh_bench.workflows import report as report_workflow


def report(
    run: RunName = "latest",
    baseline: Baseline = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help=N_("Include every transcript."))] = False,
    to: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=N_("By default beside the scorecard."))
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help=N_("Open it in the browser."))] = False,
    as_json: Json = False,
) -> None:
    if to:
        ci.require_writable(to)
    path = report_workflow.report(open_project(), run, baseline, to, transcripts=transcripts).absolute()
    if as_json:
        output.print_json({"path": path})
    else:
        output.print_blocks([Line(str(path))])
    if not (open_it and webbrowser.open(path.as_uri())):
        output.print_next_step(path.as_uri(), _("open this in a browser"))
