"""Implements `bench report`."""

import webbrowser

from dsh_bench.cli import ci, output
from dsh_bench.cli.arguments import ReportArgs
from dsh_bench.cli.startup import open_project
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.workflows import report as report_workflow


def report(args: ReportArgs) -> None:
    if args.to:
        ci.require_writable(args.to)
    path = report_workflow.report(
        open_project(), args.run, args.baseline, args.to, transcripts=args.transcripts
    ).absolute()
    if args.as_json:
        output.print_json({"path": path})
    else:
        output.print_blocks([Line(str(path))])
    if not (args.open_it and webbrowser.open(path.as_uri())):
        output.print_next_step(path.as_uri(), _("open this in a browser"))
