"""Arguments and options that several commands share."""

from typing import Annotated

import typer

from dsh_bench.i18n import _

Json = Annotated[bool, typer.Option("--json", help=_("Print one JSON document and nothing else."))]
Suite = Annotated[str, typer.Argument(metavar="SUITE")]
Suites = Annotated[list[str] | None, typer.Argument(metavar="[SUITE]...")]
RunName = Annotated[str, typer.Argument(metavar="RUN", help=_("A run id, its prefix, `latest` or a scorecard file."))]
Dsh = Annotated[str | None, typer.Option(metavar="VERSION|PATH", help=_("The DSH release or program to run."))]
