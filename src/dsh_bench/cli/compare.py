"""`bench compare`."""

from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

from dsh_bench.cli import completion
from dsh_bench.cli.options import Budget, Cluster, Jobs, Json, Junit, MaxCostIncrease, Suite, TrustBaseline
from dsh_bench.cli.run_line import run_line
from dsh_bench.cli.tui import Tui, open_tui
from dsh_bench.errors import Exit
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.settings.project import Project
    from dsh_bench.workflows.compare import Compared


def compare(
    suite: Suite,
    baseline: Annotated[
        str | None,
        typer.Argument(
            metavar="BASELINE",
            autocompletion=completion.runs,
            help=_("By default the pinned run, else the last whole one."),
        ),
    ] = None,
    candidate: Annotated[
        str | None,
        typer.Argument(metavar="CANDIDATE", autocompletion=completion.runs, help=_("By default the newest run.")),
    ] = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help=_("Run more trials until there is a verdict. This spends money."))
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
    from dsh_bench.cli import ci, output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.comparison import comparison_report
    from dsh_bench.workflows import compare as workflow

    project = open_project(cluster=cluster).with_cost_limit(max_cost_increase)
    compared, interrupted = workflow.compare(project, suite, baseline, candidate), False
    if junit:
        ci.require_writable(junit)
    if tui:
        from dsh_bench.runner import dispatch
        from dsh_bench.workflows.confirm import ConfirmOptions

        options = ConfirmOptions(dispatch.Budget(budget), jobs, lambda _powers: trust_baseline)
        open_tui(project, compared, options, confirm=confirm, as_json=as_json or bool(junit))
    if confirm:
        compared, interrupted = _confirmed(project, compared, budget, jobs, trust_baseline)
    ci.publish([compared.comparison], junit)
    if as_json:
        output.show_json(compared.comparison.model_dump(mode="json"))
    else:
        output.show(comparison_report(compared.comparison))
    output.tell_problems(compared.passed_over)
    output.next_step(*after_comparison(compared), cluster)
    raise typer.Exit(Exit.INTERRUPTED if interrupted else compared.comparison.exit_code)


def _confirmed(
    project: "Project", compared: "Compared", budget_usd: float | None, jobs: int | None, trust: bool
) -> tuple["Compared", bool]:
    """The comparison after confirming, and whether that was interrupted."""
    from dsh_bench.cli.consent import consent
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.cli.progress import Progress
    from dsh_bench.runner import dispatch
    from dsh_bench.workflows.confirm import ConfirmOptions, confirm

    with stop_on_signal() as stop, Progress() as progress:
        options = ConfirmOptions(dispatch.Budget(budget_usd), jobs, consent(trust, progress))
        return confirm(project, compared, options, progress, stop), stop.is_set()


def after_comparison(compared: "Compared") -> tuple[str, str]:
    comparison = compared.comparison
    suite, candidate = comparison.suite_id, compared.name_of(compared.candidate)
    recorded = all(run.card.setup.bench_version for run in (compared.baseline, compared.candidate))
    is_settled = comparison.verdict != "inconclusive" and not comparison.baseline_unchecked
    is_blocked = comparison.verdict == "regressed" and comparison.obstacles
    if recorded and comparison.can_confirm and not (is_settled or is_blocked or "incomplete" in comparison.doubts):
        runs = "" if compared.by_default else f" {quote(compared.name_of(compared.baseline))} {quote(candidate)}"
        return f"bench compare {suite}{runs} --confirm", _("run the few trials that tell a regression from noise")
    if "baseline-worse" in comparison.doubts:
        gate = run_line(compared.candidate.card, "--gate")
        return gate, _("try again once the provider or the machine has recovered")
    if (
        recorded
        and comparison.verdict == "regressed"
        and len(comparison.setup_changes) > 1
        and not comparison.too_costly
    ):
        sides = f" --baseline {quote(compared.name_of(compared.baseline))} --candidate {quote(candidate)}"
        return f"bench why {suite}{'' if compared.by_default else sides}", _("find the change that causes it")
    if worse := comparison.having("regressed", "unclear"):
        return f"bench show {quote(candidate)} {quote(worse[0].id)}", _("see why it failed")
    if {"errors", "incomplete"} & set(comparison.doubts):
        targets = [run.card.setup.target for run in (compared.baseline, compared.candidate) if run.card.can_resume]
        if not targets:
            return run_line(compared.candidate.card), _("run a suite")
        both = "".join(f" --target {quote(name)}" for name in targets) if len(set(targets)) > 1 else ""
        return f"bench run {suite}{both} --resume", _("go on, and retry the errors")
    if comparison.verdict == "improved" or "suite-changed" in comparison.doubts:
        return f"bench baseline {suite} {quote(candidate)}", _("pin this run as the baseline")
    return f"bench history {suite}", _("see the trend")
