"""Defines `bench` as a lazy group, which imports a command's module only when that command is run."""

import sys
from collections.abc import Iterable, Mapping
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, NamedTuple

import typer
from typer._click import Command as AnyCommand
from typer._click import Context
from typer.main import get_group

from dsh_bench import __version__
from dsh_bench.cli import arguments
from dsh_bench.cli.help import Command, Group
from dsh_bench.i18n import N_


class _Entry(NamedTuple):
    """Describes a command. Its module in `cli/commands/` has a function of its name, which takes its arguments."""

    module: str
    arguments: type | None
    """None for a group of commands."""
    summary: str
    takes_negative_numbers: bool = False
    """Whether an argument that starts with a dash, and is no option, is a value."""


_SECTIONS = {
    N_("Make cases"): {
        "new": _Entry("new", arguments.NewArgs, N_("Write an example case, or make cases of your past fixes.")),
        "check": _Entry("check", arguments.CheckArgs, N_("Prove that doing nothing fails and each solution passes.")),
        "init": _Entry("setup", arguments.InitArgs, N_("Copy the built-in suites and write bench.yaml.")),
        "suites": _Entry("setup", arguments.SuitesArgs, N_("List the suites, and what is wrong with any.")),
    },
    N_("Find regressions"): {
        "run": _Entry("run", arguments.RunArgs, N_("Run suites on an agent, and score them.")),
        "baseline": _Entry("compare", arguments.BaselineArgs, N_("Pin the run that others are compared with.")),
        "compare": _Entry("compare", arguments.CompareArgs, N_("Tell what got worse between two runs.")),
        "why": _Entry("compare", arguments.WhyArgs, N_("Find the change that causes a regression.")),
    },
    N_("Read results"): {
        "show": _Entry("results", arguments.ShowArgs, N_("Show a run, or a case's assertions, diff and transcript.")),
        "history": _Entry("results", arguments.HistoryArgs, N_("List past runs, with a grid of cases by runs.")),
        "report": _Entry("report", arguments.ReportArgs, N_("Write a run and its comparison as one HTML file.")),
    },
    N_("Look after stored runs"): {
        "regrade": _Entry("run", arguments.RegradeArgs, N_("Grade a stored run again, without running the agent.")),
        "merge": _Entry("run", arguments.MergeArgs, N_("Join the parts of a sharded run.")),
        "prune": _Entry("results", arguments.PruneArgs, N_("Delete old runs. A pinned baseline's stays.")),
    },
    N_("Set up and connect"): {
        "doctor": _Entry(
            "setup", arguments.DoctorArgs, N_("Check the runtime, credentials and confinement. Calls no model.")
        ),
        "schema": _Entry("setup", arguments.SchemaArgs, N_("Print the JSON Schema of a kind of file.")),
        "mcp": _Entry("setup", arguments.McpArgs, N_("Serve the bench as MCP tools on stdio.")),
        "pack": _Entry("pack", None, N_("Lint and grade eval packs. Runs no agent.")),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}


_PACK_COMMANDS = {
    "lint": _Entry("pack", arguments.PackLintArgs, N_("Check a pack's manifest.")),
    "grade": _Entry(
        "pack", arguments.PackGradeArgs, N_("Tell whether two JSON values are equal."), takes_negative_numbers=True
    ),
    "summary": _Entry("pack", arguments.PackSummaryArgs, N_("Grade a run's results against a pack.")),
    "pass-at-k": _Entry("pack", arguments.PackPassAtKArgs, N_("Work out pass@k from a run's sampling.")),
}


def load_command(name: str) -> AnyCommand:
    """Build a command from its arguments. Its module is imported only if it is then run."""
    parent, entry = typer.Typer(rich_markup_mode=None), COMMANDS[name]
    if entry.arguments:
        _add_command(parent, name, entry)
    else:
        pack = typer.Typer(cls=Group, no_args_is_help=True)
        for subcommand in _PACK_COMMANDS.items():
            _add_command(pack, *subcommand)
        parent.add_typer(pack, name=name, help=entry.summary)
    return get_group(parent).commands[name]


def _add_command(parent: typer.Typer, name: str, entry: _Entry) -> None:
    arguments_class = entry.arguments
    assert arguments_class

    @wraps(arguments_class, updated=())  # Typer then reads the dataclass's fields as this function's parameters.
    def call(**given: Any) -> None:
        module = import_module(f"dsh_bench.cli.commands.{entry.module}")
        getattr(module, name.replace("-", "_"))(arguments_class(**given))

    settings = {"ignore_unknown_options": entry.takes_negative_numbers}
    parent.command(name, cls=Command, help=entry.summary, context_settings=settings)(call)


class _LazyGroup(Group):
    """Holds a stub of each command, which is all that help, completion and "Did you mean" need."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, entry in COMMANDS.items():
            self.add_command(Command(name, help=entry.summary))

    def command_sections(self) -> Mapping[str, Iterable[str]]:
        return _SECTIONS

    def resolve_command(self, ctx: Context, args: list[str]) -> tuple[str | None, AnyCommand | None, list[str]]:
        name, _stub, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else None, rest


app = typer.Typer(
    cls=_LazyGroup,
    help=N_("Did my coding agent get worse, on which case, and why?"),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help=N_("Print the version."))] = False,
    # These two are here for the help alone: `main` has taken them out of the arguments.
    lang: Annotated[str | None, typer.Option(metavar="en|zh", help=N_("The language of messages."))] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help=N_("Log how a target starts, with any command."))] = False,
) -> None:
    if version:
        typer.echo(f"dsh-bench {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        if sys.stdin.isatty() and sys.stdout.isatty():
            from dsh_bench.cli.tui import open_tui  # It loads the engine, which help does not need.

            open_tui()
        typer.echo(context.get_help())
