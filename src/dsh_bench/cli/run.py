"""`bench run`."""

from dataclasses import replace
from typing import Annotated

import typer
from typer import Option

from dsh_bench.cli import completion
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
)
from dsh_bench.cli.tui import Tui, open_tui
from dsh_bench.i18n import _


def run(
    suites: Suites = None,
    case: Cases = None,
    tag: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help=_("Only cases with this tag. Repeatable."))
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            autocompletion=completion.targets,
            help=_("A target of bench.yaml, or scripted, scripted-sloppy or scripted-idle. Give two to compare them."),
        ),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help=_("The model. `scripted` plays the solutions."))] = None,
    effort: Annotated[str | None, Option(metavar="LEVEL", help=_("The reasoning effort, such as low or high."))] = None,
    system_prompt: Annotated[
        str | None, Option(metavar="FILE", help=_("Text for the start of the system prompt (DSH's persona)."))
    ] = None,
    patch: Annotated[list[str] | None, Option(metavar="FILE", help=_("A DSH patch. Repeatable."))] = None,
    plugin: Plugins = None,
    home: Home = None,
    profile: Profile = None,
    dsh: Dsh = None,
    agent_cmd: Annotated[str | None, Option(metavar="CMD", help=_("Test this program in place of DSH."))] = None,
    repeat: Annotated[int, Option(metavar="N", min=1, help=_("Trials for each case. One by default."))] = 1,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", min=0.001, help=_("The agent's time for each trial."))
    ] = None,
    keep: Annotated[bool, Option("--keep", help=_("Keep each trial's workspace."))] = False,
    no_judge: NoJudge = False,
    budget: Budget = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help=_("Only part I of N. `bench merge` joins the parts."))
    ] = None,
    junit: Junit = None,
    tui: Tui = False,
    resume: Annotated[
        bool, Option("--resume", help=_("Go on with the latest incomplete run, and retry its errors."))
    ] = False,
    gate: Annotated[
        bool, Option("--gate", help=_("Compare with the baseline, and rerun until there is a verdict."))
    ] = False,
    baseline: Baseline = None,
    max_cost_increase: MaxCostIncrease = None,
    trust_baseline: TrustBaseline = False,
    as_json: Json = False,
) -> None:
    from dsh_bench.cases.selection import parse_shard
    from dsh_bench.cli.ci import require_writable
    from dsh_bench.cli.consent import consent
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.cli.ending import present
    from dsh_bench.cli.opening import make_mounts_cheap, open_project
    from dsh_bench.cli.own_agent import with_agent_chosen
    from dsh_bench.cli.progress import Progress
    from dsh_bench.documents.schema import validate
    from dsh_bench.runner.request import RunRequest
    from dsh_bench.settings.model import TargetSpec
    from dsh_bench.workflows.run import run as run_suites

    project = open_project(cluster=cluster).with_cost_limit(max_cost_increase)
    flags = {"model": model, "effort": effort, "systemPrompt": system_prompt, "patches": patch, "dsh": dsh}
    progress = Progress()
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
        consent=consent(trust_baseline, progress),
        timeout_s=timeout,
        keep=keep,
        jobs=jobs,
        judge=not no_judge,
    )
    if junit:
        require_writable(junit)
    if not as_json:
        project = with_agent_chosen(project, request)
    if tui:
        open_tui(project, replace(request, consent=lambda _powers: trust_baseline), as_json=as_json or bool(junit))
    make_mounts_cheap(project)
    with stop_on_signal() as stop, progress:
        result = run_suites(project, request, progress, stop)
    present(project, result, as_json, junit, suites)
    raise typer.Exit(result.exit_code)


def regrade(run: RunName, no_judge: NoJudge = False, as_json: Json = False) -> None:
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.cli.ending import present
    from dsh_bench.cli.opening import make_mounts_cheap, open_project
    from dsh_bench.cli.progress import Progress
    from dsh_bench.workflows import regrade as workflow

    project = open_project()
    make_mounts_cheap(project)
    with stop_on_signal() as stop, Progress() as progress:
        result = workflow.regrade(project, run, progress, stop, judge=not no_judge)
    present(project, result, as_json)
    raise typer.Exit(result.exit_code)


def merge(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help=_("The scorecard of each part."))],
    junit: Junit = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli.ci import require_writable
    from dsh_bench.cli.ending import present
    from dsh_bench.cli.opening import open_project
    from dsh_bench.workflows import merge as workflow

    project = open_project()
    if junit:
        require_writable(junit)
    result = workflow.merge(project, files)
    present(project, result, as_json, junit)
    raise typer.Exit(result.exit_code)
