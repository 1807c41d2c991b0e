"""`bench why`."""

from shlex import join
from typing import Annotated

import typer

from dsh_bench.cli import completion
from dsh_bench.cli.options import Baseline, Budget, Cluster, Jobs, Json, Suite, TrustBaseline
from dsh_bench.cli.run_line import run_line
from dsh_bench.i18n import _


def why(
    suite: Suite,
    case: Annotated[
        str | None,
        typer.Argument(metavar="CASE", autocompletion=completion.cases, help=_("By default the three that got worst.")),
    ] = None,
    baseline: Baseline = None,
    candidate: Annotated[
        str | None,
        typer.Option(metavar="RUN|FILE", autocompletion=completion.runs, help=_("By default the newest run.")),
    ] = None,
    budget: Budget = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    trust_baseline: TrustBaseline = False,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.consent import consent
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.cli.opening import open_project
    from dsh_bench.cli.progress import Progress
    from dsh_bench.reports.why import why_report
    from dsh_bench.runner import dispatch
    from dsh_bench.workflows import why as workflow
    from dsh_bench.workflows.compare import compare
    from dsh_bench.workflows.confirm import ConfirmOptions

    project = open_project(cluster=cluster)
    compared = compare(project, suite, baseline, candidate)
    with stop_on_signal() as stop, Progress() as progress:
        options = ConfirmOptions(dispatch.Budget(budget), jobs, consent(trust_baseline, progress))
        explanation = workflow.why(project, compared, case, options, progress, stop)
    if as_json:
        output.show_json(explanation.model_dump(mode="json"))
    else:
        output.show(why_report(explanation))
    if any(finding.result == "undecided" for finding in explanation.findings):
        words = ["bench", "why", suite, *filter(None, [case])]
        if not compared.by_default:
            words += [
                "--baseline",
                compared.name_of(compared.baseline),
                "--candidate",
                compared.name_of(compared.candidate),
            ]
        output.next_step(join(words), _("go on from the trials so far"), cluster)
    elif explanation.causes:
        gate = ["--gate"] if compared.baseline.card.is_pin else []
        output.next_step(run_line(compared.candidate.card, *gate), _("check again once that is fixed"), cluster)
    raise typer.Exit(explanation.exit_code)
