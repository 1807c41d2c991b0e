"""Implements `bench report`."""

import webbrowser
from contextlib import nullcontext, suppress
from pathlib import Path

from dsh_bench.cli import ci, output
from dsh_bench.cli.arguments import ReportArgs
from dsh_bench.cli.startup import open_project
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.html import html
from dsh_bench.reports.html_cases import Sources
from dsh_bench.results.confirmation import ConfirmationFolder
from dsh_bench.settings.project import Project
from dsh_bench.workflows.baseline import read_pin
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.history import history

_TREND_RUNS = 60


def report(args: ReportArgs) -> None:
    if args.to:
        ci.require_writable(args.to)
    path = _write_report(open_project(), args.run, args.baseline, args.to, transcripts=args.transcripts).absolute()
    if args.as_json:
        output.print_json({"path": path})
    else:
        output.print_blocks([Line(str(path))])
    if not (args.open_it and webbrowser.open(path.as_uri())):
        output.print_next_step(path.as_uri(), _("open this in a browser"))


def _write_report(
    project: Project, run_name: str, baseline: str | None = None, to: Path | None = None, *, transcripts: bool = False
) -> Path:
    """Write the report, and return its path. Without a `baseline`, the default one is used if there is one."""
    run = project.store.find(run_name)
    suite_id, comparison, trend = run.card.suite_id, None, []
    sources = Sources(run)
    if not baseline:
        read_pin(project, suite_id)  # A damaged pin is an error, and must not pass for there being no baseline.
    with nullcontext() if baseline else suppress(BenchError):
        compared = compare(project, suite_id, baseline, str(run.files.scorecard))
        reruns = ConfirmationFolder.of(project.store, compared.baseline.card, run.card).reruns("baseline")
        comparison, sources = compared.comparison, Sources(run, compared.baseline, reruns)
    if project.store.paths(suite_id):
        trend = history(project, suite_id, _TREND_RUNS).suites.get(suite_id, [])
    alike = [
        past for past in trend if past.outline.setup.scripted == run.card.setup.scripted and not past.outline.filtered
    ]
    path = to or run.files.html
    write_atomically(path, html(sources, comparison, alike, transcripts=transcripts))
    return path
