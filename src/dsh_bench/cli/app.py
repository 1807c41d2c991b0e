"""The commands of `bench`."""

from typing import Annotated

import typer

from dsh_bench import __version__
from dsh_bench.cli import cases, compare, pack, project, results, run, serve, why
from dsh_bench.cli.help import Commands, add_commands
from dsh_bench.cli.tui import has_terminal, open_tui
from dsh_bench.i18n import _

app = typer.Typer(
    cls=Commands,
    help=_("Did my coding agent get worse, on which case, and why?"),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
add_commands(
    app,
    {
        cases.new: _("Write an example case, or make cases of your past fixes."),
        cases.check: _("Prove that doing nothing fails and each solution passes."),
        project.init: _("Copy the built-in suites and write bench.yaml."),
        project.suites: _("List the suites, and what is wrong with any."),
        run.run: _("Run suites on an agent, and score them."),
        results.baseline: _("Pin the run that others are compared with."),
        compare.compare: _("Tell what got worse between two runs."),
        why.why: _("Find the change that causes a regression."),
        results.show: _("Show a run, or a case's assertions, diff and transcript."),
        results.history: _("List past runs, with a grid of cases by runs."),
        results.report: _("Write a run and its comparison as one HTML file."),
        run.regrade: _("Grade a stored run again, without running the agent."),
        run.merge: _("Join the parts of a sharded run."),
        results.prune: _("Delete old runs. A pinned baseline's stays."),
        project.doctor: _("Check the runtime, credentials and confinement. Calls no model."),
        cases.schema: _("Print the JSON Schema of a kind of file."),
        serve.mcp: _("Serve the bench as MCP tools on stdio."),
    },
)
app.add_typer(pack.app, name="pack")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help=_("Print the version."))] = False,
    # For the help alone: `main` takes these options out before the commands are loaded.
    lang: Annotated[str | None, typer.Option(metavar="en|zh", help=_("The language of messages."))] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help=_("Log how a target starts, with any command."))] = False,
) -> None:
    if version:
        typer.echo(f"dsh-bench {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        if has_terminal():
            open_tui()
        typer.echo(context.get_help())
