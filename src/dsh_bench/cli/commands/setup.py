"""Implements the commands that inspect or set up a project: `suites`, `init`, `doctor`, `mcp` and `schema`."""

from dataclasses import asdict
from importlib.util import find_spec
from shlex import join
from typing import Annotated

import typer

from dsh_bench.cases.selection import list_suites
from dsh_bench.cli import completion, output
from dsh_bench.cli.hints import target_flags
from dsh_bench.cli.options import BuiltInSuites, Dsh, Home, Json, Plugins, Profile
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.documents.schema import validate
from dsh_bench.errors import Exit, refuse
from dsh_bench.i18n import N_, _
from dsh_bench.mcp.patch import mount_patch
from dsh_bench.reports.blocks import Line, Table
from dsh_bench.reports.phrases import status_cell
from dsh_bench.settings.model import TargetSpec
from dsh_bench.workflows import doctor as doctor_workflow
from dsh_bench.workflows import init as init_workflow
from dsh_bench.workflows.schemas import json_schema


def suites(as_json: Json = False) -> None:
    project = open_project()
    found = list_suites(project)
    if as_json:
        output.print_json({"suites": [suite.document() for suite in found]})
    else:
        rows: list[list[str | Line]] = [
            [
                suite.id,
                Line(_("broken"), "bad") if suite.problems else str(len(suite.cases)),
                _("built in") if suite.built_in else project.relative(suite.folder),
                suite.title,
            ]
            for suite in found
        ]
        output.print_blocks([Table([_("suite"), _("cases"), _("from"), _("title")], rows, (1,))])
    output.print_problems(problem for suite in found for problem in suite.problems)
    valid = sorted((suite for suite in found if not suite.problems), key=lambda suite: suite.built_in)
    if valid:
        output.print_next_step(f"bench run {valid[0].id}", _("add --target scripted to run without a key"))
    raise typer.Exit(Exit.OK if len(valid) == len(found) else Exit.USAGE)


def init(suites: BuiltInSuites = None, as_json: Json = False) -> None:
    project = open_project()
    done = init_workflow.init(project, suites or ())
    if as_json:
        output.print_json(asdict(done))
    else:
        states = [(Line(_("created"), "good"), done.created), (Line(_("kept"), "quiet"), done.kept)]
        output.print_blocks(
            [Table(["", ""], [[state, project.relative(path)] for state, paths in states for path in paths])]
        )
    output.print_next_step(
        f"bench run {suites[0] if suites else 'core'}", _("add --target scripted to run without a key")
    )


def doctor(
    target: Annotated[
        str | None, typer.Option(metavar="NAME", autocompletion=completion.targets, help=N_("The target to check."))
    ] = None,
    plugin: Plugins = None,
    home: Home = None,
    profile: Profile = None,
    dsh: Dsh = None,
    as_json: Json = False,
) -> None:
    flags = {"dsh": dsh or None, "plugins": plugin, "home": home, "profile": profile}
    findings = doctor_workflow.doctor(open_project(), target, validate(TargetSpec, flags, _("the command line")))
    topics = {
        "credentials": _("credentials"),
        "runtime": _("runtime"),
        "loaded": _("loaded"),
        "confinement": _("confinement"),
        "suites": _("suites"),
    }
    if as_json:
        output.print_json({"findings": list(map(asdict, findings))})
    else:
        rows: list[list[str | Line]] = [
            [status_cell("ok" if each.ok else "fail"), topics[each.topic], each.detail] for each in findings
        ]
        output.print_blocks([Table(["", "", ""], rows)])
    failed = {finding.topic for finding in findings if not finding.ok}
    if failed - {"credentials"}:
        output.print_next_step(
            join(["bench", "doctor", *target_flags(target, flags)]), _("check again once that is fixed")
        )
    else:
        agent = target_flags("scripted" if failed else target, flags)
        output.print_next_step(join(["bench", "run", "core", *agent]), _("run a suite"))
    raise typer.Exit(Exit.USAGE if failed else Exit.OK)


def mcp(
    print_patch: Annotated[
        bool, typer.Option("--print-patch", help=N_("Print the DSH patch that mounts this server."))
    ] = False,
    project: Annotated[
        str, typer.Option(metavar="FOLDER", help=N_("The project to serve. By default this one."))
    ] = ".",
) -> None:
    if not find_spec("mcp"):
        raise refuse(
            "mcp", _("the MCP SDK is not installed"), _('install dsh-bench with its extra: pip install ".[mcp]"')
        )
    opened = open_project(project)
    if print_patch:
        typer.echo(mount_patch(opened), nl=False)
        return
    from dsh_bench.mcp.server import serve  # It needs the optional MCP SDK.

    with stop_on_signal() as stop:
        serve(opened.root, stop)


def schema(
    name: Annotated[str, typer.Argument(metavar="KIND", help=N_("case, suite, settings or scorecard."))],
) -> None:
    output.print_json(json_schema(name))
