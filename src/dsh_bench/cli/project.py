"""The commands that look at a project or set it up."""

from dataclasses import asdict
from shlex import join
from typing import Annotated

import typer

from dsh_bench.cli import completion
from dsh_bench.cli.options import BuiltInSuites, Dsh, Home, Json, Plugins, Profile
from dsh_bench.cli.run_line import target_words
from dsh_bench.errors import Exit
from dsh_bench.i18n import _


def suites(as_json: Json = False) -> None:
    from dsh_bench.cases.selection import list_suites
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line, Table

    project = open_project()
    found = list_suites(project)
    if as_json:
        output.show_json({"suites": [suite.document() for suite in found]})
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
        output.show([Table([_("suite"), _("cases"), _("from"), _("title")], rows, (1,))])
    output.tell_problems(problem for suite in found for problem in suite.problems)
    sound = sorted((suite for suite in found if not suite.problems), key=lambda suite: suite.built_in)
    if sound:
        output.next_step(f"bench run {sound[0].id}", _("add --target scripted to run without a key"))
    raise typer.Exit(Exit.OK if len(sound) == len(found) else Exit.USAGE)


def init(suites: BuiltInSuites = None, as_json: Json = False) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line, Table
    from dsh_bench.workflows import init as workflow

    project = open_project()
    done = workflow.init(project, suites or ())
    if as_json:
        output.show_json(asdict(done))
    else:
        states = [(Line(_("created"), "good"), done.created), (Line(_("kept"), "quiet"), done.kept)]
        output.show([Table(["", ""], [[state, project.relative(path)] for state, paths in states for path in paths])])
    output.next_step(f"bench run {suites[0] if suites else 'core'}", _("add --target scripted to run without a key"))


def doctor(
    target: Annotated[
        str | None, typer.Option(metavar="NAME", autocompletion=completion.targets, help=_("The target to check."))
    ] = None,
    plugin: Plugins = None,
    home: Home = None,
    profile: Profile = None,
    dsh: Dsh = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.documents.schema import validate
    from dsh_bench.reports.blocks import Table
    from dsh_bench.reports.phrases import status_cell
    from dsh_bench.settings.model import TargetSpec
    from dsh_bench.workflows import doctor as workflow

    flags = {"dsh": dsh or None, "plugins": plugin, "home": home, "profile": profile}
    findings = workflow.doctor(open_project(), target, validate(TargetSpec, flags, _("the command line")))
    topics = {
        "credentials": _("credentials"),
        "runtime": _("runtime"),
        "loaded": _("loaded"),
        "confinement": _("confinement"),
        "suites": _("suites"),
    }
    if as_json:
        output.show_json({"findings": list(map(asdict, findings))})
    else:
        output.show(
            [
                Table(
                    ["", "", ""], [[status_cell("ok" if f.ok else "fail"), topics[f.topic], f.detail] for f in findings]
                )
            ]
        )
    failed = {finding.topic for finding in findings if not finding.ok}
    if failed - {"credentials"}:
        output.next_step(join(["bench", "doctor", *target_words(target, flags)]), _("check again once that is fixed"))
    else:
        agent = target_words("scripted" if failed else target, flags)
        output.next_step(join(["bench", "run", "core", *agent]), _("run a suite"))
    raise typer.Exit(Exit.USAGE if failed else Exit.OK)
