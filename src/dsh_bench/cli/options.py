"""Declares the arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from dsh_bench.cli import completion
from dsh_bench.i18n import N_

Json = Annotated[bool, typer.Option("--json", help=N_("Print one JSON document and nothing else."))]
Suite = Annotated[
    str,
    typer.Argument(
        metavar="SUITE", autocompletion=completion.suites, help=N_("A suite's id. `bench suites` lists them.")
    ),
]
Suites = Annotated[
    list[str] | None,
    typer.Argument(metavar="SUITE", autocompletion=completion.suites, help=N_("By default all of the project's own.")),
]
RunName = Annotated[
    str,
    typer.Argument(
        metavar="RUN", autocompletion=completion.runs, help=N_("A run id, its prefix, `latest` or a scorecard file.")
    ),
]
Dsh = Annotated[
    str | None, typer.Option(metavar="VERSION|PATH", help=N_("A DSH release, latest, bundled, or a program."))
]
Home = Annotated[str | None, typer.Option(metavar="DIR", help=N_("Test the agent of this DSH home, such as ~/.dsh."))]
Profile = Annotated[str | None, typer.Option(metavar="NAME", help=N_("The DSH profile, such as web."))]
Plugins = Annotated[
    list[str] | None, typer.Option("--plugin", metavar="DIR", help=N_("Load a plugin from its checkout. Repeatable."))
]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help=N_("Trials to run side by side."))]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help=N_("Run the trials on the workers of this Dask scheduler."))
]
Budget = Annotated[float | None, typer.Option(metavar="USD", min=0, help=N_("Start no trial once this much is spent."))]
NoJudge = Annotated[bool, typer.Option("--no-judge", help=N_("Ask no judge."))]
TrustBaseline = Annotated[
    bool, typer.Option("--trust-baseline", help=N_("Let a baseline file use its own command, patches and URL."))
]
Cases = Annotated[
    list[str] | None,
    typer.Option(
        "--case", metavar="GLOB", autocompletion=completion.cases, help=N_("Only cases with this id. Repeatable.")
    ),
]
BuiltInSuites = Annotated[
    list[str] | None,
    typer.Argument(metavar="SUITE", autocompletion=completion.suites, help=N_("By default all the built-in ones.")),
]
Tui = Annotated[bool, typer.Option("--tui", help=N_("Open it in the terminal UI."))]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help=N_("Also write JUnit XML."))]
Baseline = Annotated[
    str | None,
    typer.Option(
        metavar="RUN|FILE", autocompletion=completion.runs, help=N_("Compare with this, not with the pinned baseline.")
    ),
]
MaxCostIncrease = Annotated[
    str | None, typer.Option(metavar="N%", help=N_("Call a rise in cost that is shown to be past this a regression."))
]
