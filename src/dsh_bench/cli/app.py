"""The commands of `bench`."""

from typing import Annotated

import typer

from dsh_bench import __version__
from dsh_bench.cli import cases, compare, pack, project, results, run, serve, why
from dsh_bench.cli.tui import has_terminal, open_tui
from dsh_bench.i18n import _

app = typer.Typer(
    help=_("Did my coding agent get worse, on which case, and why? Start with: bench run core --target scripted"),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command(help=_("Run suites on a target, and score them."))(run.run)
app.command(help=_("Tell what got worse between two runs."))(compare.compare)
app.command(help=_("Find the change that causes a regression, by running mixes of the two sides."))(why.why)
app.command(help=_("Show a run, or a case's assertions, diff and transcript."))(results.show)
app.command(help=_("List past runs, with a grid of cases by runs."))(results.history)
app.command(help=_("Pin the run that others are compared with."))(results.baseline)
app.command(help=_("Apply today's assertions and judge to a stored run. Calls no agent."))(run.regrade)
app.command(help=_("Write a run and its comparison as one HTML file."))(results.report)
app.command(help=_("Join the parts of a sharded run."))(run.merge)
app.command(help=_("Delete old runs. A pinned baseline's stays."))(results.prune)
app.command(help=_("List the suites, and what is wrong with any."))(project.suites)
app.command(help=_("Copy the built-in suites and write bench.yaml. Never overwrites."))(project.init)
app.command(help=_("Write cases: a small example, one real fix, or a suite of past fixes."))(cases.new)
app.command(help=_("Prove a suite: doing nothing fails, and each solution passes. Calls no model."))(cases.check)
app.command(help=_("Print the JSON Schema of a kind of file."))(cases.schema)
app.command(help=_("Check the runtime, credentials and confinement. Calls no model."))(project.doctor)
app.command(help=_("Serve the bench as MCP tools on stdio."))(serve.mcp)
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
