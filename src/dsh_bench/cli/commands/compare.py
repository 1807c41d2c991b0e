"""Implements the commands that find regressions: `baseline`, `compare` and `why`."""

import typer

from dsh_bench.cli import ci, hints, output
from dsh_bench.cli.arguments import BaselineArgs, CompareArgs, WhyArgs
from dsh_bench.cli.hints import run_command
from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.cli.tui import open_tui
from dsh_bench.errors import Exit
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.reports.phrases import run_label, tally
from dsh_bench.reports.pin import more_trials_wanted, pin_warnings, strength_lines
from dsh_bench.reports.why import why_report
from dsh_bench.runner import dispatch
from dsh_bench.settings.project import Project
from dsh_bench.workflows import compare as compare_workflow
from dsh_bench.workflows import why as why_workflow
from dsh_bench.workflows.baseline import pin
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.confirm import ConfirmOptions, confirm


def compare(args: CompareArgs) -> None:
    project = open_project(cluster=args.cluster).with_cost_limit(args.max_cost_increase)
    compared, interrupted = compare_workflow.compare(project, args.suite, args.baseline, args.candidate), False
    if args.junit:
        ci.require_writable(args.junit)
    if args.tui:
        options = ConfirmOptions(dispatch.Budget(args.budget), args.jobs, lambda _powers: args.trust_baseline)
        open_tui(project, compared, options, confirm=args.confirm, as_json=args.as_json or bool(args.junit))
    if args.confirm:
        compared, interrupted = _confirm(project, compared, args.budget, args.jobs, args.trust_baseline)
    ci.publish([compared.comparison], args.junit)
    if args.as_json:
        output.print_json(compared.comparison.model_dump(mode="json"))
    else:
        output.print_blocks(comparison_report(compared.comparison))
    output.print_problems(compared.passed_over)
    output.print_next_step(*hints.after_comparison(compared), args.cluster)
    raise typer.Exit(Exit.INTERRUPTED if interrupted else compared.comparison.exit_code)


def _confirm(
    project: Project, compared: Compared, budget_usd: float | None, jobs: int | None, trust: bool
) -> tuple[Compared, bool]:
    """Confirm a comparison. Return the new one, and whether the user interrupted it."""
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        options = ConfirmOptions(dispatch.Budget(budget_usd), jobs, progress.consent(trust))
        return confirm(project, compared, options, progress, stop), stop.is_set()


def why(args: WhyArgs) -> None:
    project = open_project(cluster=args.cluster)
    compared = compare_workflow.compare(project, args.suite, args.baseline, args.candidate)
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        options = ConfirmOptions(dispatch.Budget(args.budget), args.jobs, progress.consent(args.trust_baseline))
        explanation = why_workflow.why(project, compared, args.case, options, progress, stop)
    if args.as_json:
        output.print_json(explanation.model_dump(mode="json"))
    else:
        output.print_blocks(why_report(explanation))
    if hint := hints.after_why(compared, args.suite, args.case, explanation):
        output.print_next_step(*hint, args.cluster)
    raise typer.Exit(explanation.exit_code)


def baseline(args: BaselineArgs) -> None:
    project = open_project()
    done, path = pin(project, args.suite, args.run), project.relative(project.pin_file(args.suite))
    card = done.run.card
    repeat = more_trials_wanted(done.strength)
    stronger = run_command(card, "--repeat", str(repeat)) if repeat else None
    if args.as_json:
        lacking = {"notCarried": done.not_carried, "notCloned": done.not_cloned}
        pooled = {"runs": done.runs, "trials": done.trials, "strengthenWith": stronger}
        strength = done.strength.model_dump() if done.strength else None
        output.print_json({"runId": card.run_id, "path": path, **pooled, "strength": strength, **lacking})
    else:
        head = Line(_("Pinned {run} ({tally}) in {path}", run=run_label(card), tally=tally(card.summary), path=path))
        output.print_blocks([head, *strength_lines(done.runs, done.trials, done.strength)])
        if stronger:
            output.print_blocks(
                [Line(_("To strengthen it, run `{command}` and pin again.", command=stronger), indent=1)]
            )
    output.print_notes(*pin_warnings(done.not_carried, done.not_cloned))
    output.print_next_step(run_command(card, "--gate"), _("commit the file, and gate changes with this"))
