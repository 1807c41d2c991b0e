"""Implements the commands that make a run: `run`, `regrade` and `merge`."""

import sys
from dataclasses import replace
from pathlib import Path

import typer

from dsh_bench.cases.selection import parse_shard
from dsh_bench.cli import hints, output
from dsh_bench.cli.arguments import MergeArgs, RegradeArgs, RunArgs
from dsh_bench.cli.ci import publish, require_writable
from dsh_bench.cli.namespace import enter_shared_namespace
from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.cli.tui import open_tui
from dsh_bench.documents.schema import validate
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.reports.run import run_recap, run_totals
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.workflows import merge as merge_workflow
from dsh_bench.workflows import regrade as regrade_workflow
from dsh_bench.workflows.own_agent import question_lines, save_choice, unchosen_agent
from dsh_bench.workflows.run import RunResult
from dsh_bench.workflows.run import run as run_suites


def run(args: RunArgs) -> None:
    project = open_project(cluster=args.cluster).with_cost_limit(args.max_cost_increase)
    flags = {
        "model": args.model,
        "effort": args.effort,
        "systemPrompt": args.system_prompt,
        "patches": args.patch,
        "dsh": args.dsh,
    }
    progress = ProgressDisplay()
    request = RunRequest(
        suites=args.suites or (),
        targets=args.target or (),
        flags=validate(
            TargetSpec,
            flags | {"command": args.agent_cmd, "plugins": args.plugin, "home": args.home, "profile": args.profile},
            _("the command line"),
        ),
        cases=args.case or (),
        tags=args.tag or (),
        repeat=args.repeat,
        budget_usd=args.budget,
        shard=parse_shard(args.shard) if args.shard else None,
        resume=args.resume,
        gate=args.gate,
        baseline=args.baseline,
        consent=progress.consent(args.trust_baseline),
        timeout_s=args.timeout,
        keep=args.keep,
        jobs=args.jobs,
        judge=not args.no_judge,
    )
    if args.junit:
        require_writable(args.junit)
    if not args.as_json:
        project = _ask_for_agent(project, request)
    if args.tui:
        open_tui(
            project,
            replace(request, consent=lambda _powers: args.trust_baseline),
            as_json=args.as_json or bool(args.junit),
        )
    enter_shared_namespace(project)
    with stop_on_signal() as stop, progress:
        result = run_suites(project, request, progress, stop)
    _report_runs(project, result, args.as_json, args.junit, args.suites)
    raise typer.Exit(result.exit_code)


def regrade(args: RegradeArgs) -> None:
    project = open_project()
    enter_shared_namespace(project)
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        result = regrade_workflow.regrade(project, args.run, progress, stop, judge=not args.no_judge)
    _report_runs(project, result, args.as_json)
    raise typer.Exit(result.exit_code)


def merge(args: MergeArgs) -> None:
    project = open_project()
    if args.junit:
        require_writable(args.junit)
    result = merge_workflow.merge(project, args.files)
    _report_runs(project, result, args.as_json, args.junit)
    raise typer.Exit(result.exit_code)


def _report_runs(
    project: Project, result: RunResult, as_json: bool, junit: Path | None = None, asked_for: list[str] | None = None
) -> None:
    """Print the runs and their comparisons, where they are saved, and the next step."""
    publish(result.deciding, junit)
    if as_json:
        output.print_json(result.document())
    for run in result.runs:
        if not as_json:
            output.print_blocks(
                [Line(""), *(run_totals(run.card, name_target=True) if result.comparisons else run_recap(run.card))]
            )
        output.print_notes(Line(_("Saved {path} and .md", path=project.relative(run.files.scorecard)), "quiet"))
        trials = (trial for case in run.card.cases for trial in case.trials)
        for kept in {Path(trial.sandbox_dir).parent for trial in trials if trial.sandbox_dir}:
            output.print_notes(Line(_("Workspace kept in {path}", path=kept), "quiet"))
    if not as_json:
        for compared in result.comparisons:
            output.print_blocks([Line(""), *comparison_report(compared.comparison)])
    output.print_problems(result.problems)
    if result.runs:
        output.print_next_step(*hints.after_run(project, result, asked_for), project.cluster)


def _ask_for_agent(project: Project, request: RunRequest) -> Project:
    """Ask whether to test stock DSH or the user's own agent, if that is still open and there is a terminal."""
    if not (sys.stdin.isatty() and sys.stderr.isatty() and (agent := unchosen_agent(project, request))):
        return project
    output.print_notes(*map(Line, question_lines(project, agent)))
    is_own = typer.confirm(_("Test your own agent, and not stock DSH?"), err=True)
    return save_choice(project, agent if is_own else None)
