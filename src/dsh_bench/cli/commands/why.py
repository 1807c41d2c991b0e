"""Implements `bench why`."""

from typing import Annotated

import typer

from dsh_bench.cli import completion, hints, output
from dsh_bench.cli.options import (
    Baseline,
    Budget,
    Cluster,
    Jobs,
    Json,
    Suite,
    TrustBaseline,
)
from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.i18n import N_
from dsh_bench.reports.why import why_report
from dsh_bench.runner import dispatch
from dsh_bench.workflows import compare as compare_workflow
from dsh_bench.workflows import why as why_workflow
from dsh_bench.workflows.confirm import ConfirmOptions


def why(
    suite: Suite,
    case: Annotated[
        str | None,
        typer.Argument(
            metavar="CASE", autocompletion=completion.cases, help=N_("By default the three that got worst.")
        ),
    ] = None,
    baseline: Baseline = None,
    candidate: Annotated[
        str | None,
        typer.Option(metavar="RUN|FILE", autocompletion=completion.runs, help=N_("By default the newest run.")),
    ] = None,
    budget: Budget = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    trust_baseline: TrustBaseline = False,
    as_json: Json = False,
) -> None:
    project = open_project(cluster=cluster)
    compared = compare_workflow.compare(project, suite, baseline, candidate)
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        options = ConfirmOptions(dispatch.Budget(budget), jobs, progress.consent(trust_baseline))
        explanation = why_workflow.why(project, compared, case, options, progress, stop)
    if as_json:
        output.print_json(explanation.model_dump(mode="json"))
    else:
        output.print_blocks(why_report(explanation))
    if hint := hints.after_why(compared, suite, case, explanation):
        output.print_next_step(*hint, cluster)
    raise typer.Exit(explanation.exit_code)
