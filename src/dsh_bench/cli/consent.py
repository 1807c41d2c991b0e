"""Asking whether a scorecard from a file may run what it recorded."""

import sys

import typer

from dsh_bench.cli.output import tell
from dsh_bench.cli.progress import Progress
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Code, Line
from dsh_bench.targets.trust import Consent


def consent(given: bool, progress: Progress) -> Consent:
    def ask(powers: list[str]) -> bool:
        if given or not (sys.stdin.isatty() and sys.stderr.isatty()):
            return given
        with progress.paused():
            tell(
                Line(_("This run comes from a file, and uses what no local target has:"), "warn"),
                Code("\n".join(powers)),
            )
            return typer.confirm(_("Run it?"), err=True)

    return ask
