"""Implements `bench compare`."""

from typing import Annotated

import typer

from dsh_bench.cli import ci, completion, hints, output
from dsh_bench.cli.options import (
    Budget,
    Cluster,
    Jobs,
    Json,
    Junit,
    MaxCostIncrease,
    Suite,
    TrustBaseline,
    Tui,
)
from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.cli.tui import open_tui
from dsh_bench.errors import Exit
from dsh_bench.i18n import N_
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.runner import dispatch
from dsh_bench.settings.project import Project
from dsh_bench.workflows import compare as compare_workflow
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.confirm import ConfirmOptions, confirm


def compare(
    suite: Suite,
    baseline: Annotated[
        str | None,
        typer.Argument(
            metavar="BASELINE",
            autocompletion=completion.runs,
            help=N_("By default the pinned run, else the last whole one."),
        ),
    ] = None,
    candidate: Annotated[
        str | None,
        typer.Argument(metavar="CANDIDATE", autocompletion=completion.runs, help=N_("By default the newest run.")),
    ] = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help=N_("Run more trials until there is a verdict. This spends money."))
    ] = False,
    junit: Junit = None,
    tui: Tui = False,
    budget: Budget = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    max_cost_increase: MaxCostIncrease = None,
    trust_baseline: TrustBaseline = False,
    as_json: Json = False,
) -> None:
    project = open_project(cluster=cluster).with_cost_limit(max_cost_increase)
    compared, interrupted = compare_workflow.compare(project, suite, baseline, candidate), False
    if junit:
        ci.require_writable(junit)
    if tui:
        options = ConfirmOptions(dispatch.Budget(budget), jobs, lambda _powers: trust_baseline)
        open_tui(project, compared, options, confirm=confirm, as_json=as_json or bool(junit))
    if confirm:
        compared, interrupted = _confirm(project, compared, budget, jobs, trust_baseline)
    ci.publish([compared.comparison], junit)
    if as_json:
        output.print_json(compared.comparison.model_dump(mode="json"))
    else:
        output.print_blocks(comparison_report(compared.comparison))
    output.print_problems(compared.passed_over)
    output.print_next_step(*hints.after_comparison(compared), cluster)
    raise typer.Exit(Exit.INTERRUPTED if interrupted else compared.comparison.exit_code)


def _confirm(
    project: Project, compared: Compared, budget_usd: float | None, jobs: int | None, trust: bool
) -> tuple[Compared, bool]:
    """Confirm a comparison. Return the new one, and whether the user interrupted it."""
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        options = ConfirmOptions(dispatch.Budget(budget_usd), jobs, progress.consent(trust))
        return confirm(project, compared, options, progress, stop), stop.is_set()
