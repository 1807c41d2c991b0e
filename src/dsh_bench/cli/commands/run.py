"""Implements the commands that make a run: `run`, `regrade` and `merge`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dsh_bench.cases.selection import parse_shard
from dsh_bench.cli import completion, hints, output
from dsh_bench.cli.ci import publish, require_writable
from dsh_bench.cli.options import (
    Baseline,
    Budget,
    Cases,
    Cluster,
    Dsh,
    Home,
    Jobs,
    Json,
    Junit,
    MaxCostIncrease,
    NoJudge,
    Plugins,
    Profile,
    RunName,
    Suites,
    TrustBaseline,
    Tui,
)
from dsh_bench.cli.progress import ProgressDisplay
from dsh_bench.cli.startup import enter_shared_namespace, open_project, stop_on_signal
from dsh_bench.cli.tui import open_tui
from dsh_bench.documents.schema import validate
from dsh_bench.i18n import N_, _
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


def run(
    suites: Suites = None,
    case: Cases = None,
    tag: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help=N_("Only cases with this tag. Repeatable."))
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            autocompletion=completion.targets,
            help=N_("A target of bench.yaml, or scripted, scripted-sloppy or scripted-idle. Give two to compare them."),
        ),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help=N_("The model. `scripted` plays the solutions."))] = None,
    effort: Annotated[
        str | None, Option(metavar="LEVEL", help=N_("The reasoning effort, such as low or high."))
    ] = None,
    system_prompt: Annotated[
        str | None, Option(metavar="FILE", help=N_("Text for the start of the system prompt (DSH's persona)."))
    ] = None,
    patch: Annotated[list[str] | None, Option(metavar="FILE", help=N_("A DSH patch. Repeatable."))] = None,
    plugin: Plugins = None,
    home: Home = None,
    profile: Profile = None,
    dsh: Dsh = None,
    agent_cmd: Annotated[str | None, Option(metavar="CMD", help=N_("Test this program in place of DSH."))] = None,
    repeat: Annotated[int, Option(metavar="N", min=1, help=N_("Trials for each case. One by default."))] = 1,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", min=0.001, help=N_("The agent's time for each trial."))
    ] = None,
    keep: Annotated[bool, Option("--keep", help=N_("Keep each trial's workspace."))] = False,
    no_judge: NoJudge = False,
    budget: Budget = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help=N_("Only part I of N. `bench merge` joins the parts."))
    ] = None,
    junit: Junit = None,
    tui: Tui = False,
    resume: Annotated[
        bool, Option("--resume", help=N_("Go on with the latest incomplete run, and retry its errors."))
    ] = False,
    gate: Annotated[
        bool, Option("--gate", help=N_("Compare with the baseline, and rerun until there is a verdict."))
    ] = False,
    baseline: Baseline = None,
    max_cost_increase: MaxCostIncrease = None,
    trust_baseline: TrustBaseline = False,
    as_json: Json = False,
) -> None:
    project = open_project(cluster=cluster).with_cost_limit(max_cost_increase)
    flags = {"model": model, "effort": effort, "systemPrompt": system_prompt, "patches": patch, "dsh": dsh}
    progress = ProgressDisplay()
    request = RunRequest(
        suites=suites or (),
        targets=target or (),
        flags=validate(
            TargetSpec,
            flags | {"command": agent_cmd, "plugins": plugin, "home": home, "profile": profile},
            _("the command line"),
        ),
        cases=case or (),
        tags=tag or (),
        repeat=repeat,
        budget_usd=budget,
        shard=parse_shard(shard) if shard else None,
        resume=resume,
        gate=gate,
        baseline=baseline,
        consent=progress.consent(trust_baseline),
        timeout_s=timeout,
        keep=keep,
        jobs=jobs,
        judge=not no_judge,
    )
    if junit:
        require_writable(junit)
    if not as_json:
        project = _ask_for_agent(project, request)
    if tui:
        open_tui(project, replace(request, consent=lambda _powers: trust_baseline), as_json=as_json or bool(junit))
    enter_shared_namespace(project)
    with stop_on_signal() as stop, progress:
        result = run_suites(project, request, progress, stop)
    _report_runs(project, result, as_json, junit, suites)
    raise typer.Exit(result.exit_code)


def regrade(run: RunName, no_judge: NoJudge = False, as_json: Json = False) -> None:
    project = open_project()
    enter_shared_namespace(project)
    with stop_on_signal() as stop, ProgressDisplay() as progress:
        result = regrade_workflow.regrade(project, run, progress, stop, judge=not no_judge)
    _report_runs(project, result, as_json)
    raise typer.Exit(result.exit_code)


def merge(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help=N_("The scorecard of each part."))],
    junit: Junit = None,
    as_json: Json = False,
) -> None:
    project = open_project()
    if junit:
        require_writable(junit)
    result = merge_workflow.merge(project, files)
    _report_runs(project, result, as_json, junit)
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
