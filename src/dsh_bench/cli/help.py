"""The layout of `--help`. Typer can group entries only in its Rich layout, which would double the time it takes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from dsh_bench.cli.help_topics import COMMANDS_BY_JOB, EXAMPLES, RUN_OPTIONS_BY_JOB
from dsh_bench.i18n import N_, _

if TYPE_CHECKING:
    from typer._click import Command as AnyCommand
    from typer._click import Context, HelpFormatter

Row = tuple[str, str]
_TYPERS_OWN = {
    "--help": N_("Show this help."),
    "--install-completion": N_("Install Tab completion for your shell."),
    "--show-completion": N_("Print the script for Tab completion."),
}


class Command(TyperCommand):
    def format_usage(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        _write_usage(ctx, formatter, [*map(_in_usage, _arguments(self)), "[OPTIONS]"])

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        arguments = [(_name_of(argument), argument.help or "") for argument in _arguments(self)]
        options = _options(self, ctx)
        by_job = RUN_OPTIONS_BY_JOB if self.name == "run" else {N_("Options"): list(options)}
        sections = {N_("Arguments"): arguments} | {job: [options[flag] for flag in by_job[job]] for job in by_job}
        _write_sections(formatter, sections)

    def format_epilog(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        _write_examples(ctx, formatter)


class Commands(TyperGroup):
    def format_usage(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        _write_usage(ctx, formatter, self.collect_usage_pieces(ctx))

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        summaries = {name: (name, command.help or "") for name, command in self.commands.items()}
        by_job = {N_("Commands"): list(summaries)} if ctx.parent else COMMANDS_BY_JOB
        _write_sections(formatter, {job: [summaries[name] for name in names] for job, names in by_job.items()})
        _write_sections(formatter, {N_("Options"): list(_options(self, ctx).values())})

    def format_epilog(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        _write_examples(ctx, formatter)


def add_commands(app: typer.Typer, summaries: dict[Callable[..., None], str]) -> None:
    for function, summary in summaries.items():
        app.command(cls=Command, help=summary)(function)


def _arguments(command: "AnyCommand") -> list[TyperArgument]:
    return [each for each in command.params if isinstance(each, TyperArgument)]


def _name_of(argument: TyperArgument) -> str:
    return argument.metavar or str(argument.name).upper()


def _in_usage(argument: TyperArgument) -> str:
    name = _name_of(argument) if argument.required else f"[{_name_of(argument)}]"
    return name if argument.nargs == 1 else f"{name}..."


def _options(command: "AnyCommand", context: "Context") -> dict[str, Row]:
    """By the longest flag of each."""
    rows = {}
    for option in command.get_params(context):
        if isinstance(option, TyperOption):
            flags = sorted(option.opts, key=len)
            spelling = f"{', '.join(flags)} {option.metavar or ''}".rstrip()
            rows[flags[-1]] = spelling, _(_TYPERS_OWN[flags[-1]]) if flags[-1] in _TYPERS_OWN else option.help or ""
    return rows


def _write_usage(context: "Context", formatter: "HelpFormatter", pieces: list[str]) -> None:
    formatter.write_usage(context.command_path, " ".join(pieces), f"{_('Usage')}: ")


def _write_sections(formatter: "HelpFormatter", sections: dict[str, list[Row]]) -> None:
    """Their second columns line up."""
    width = max(len(name) for rows in sections.values() for name, _text in rows)
    for title, rows in sections.items():
        if rows:
            with formatter.section(_(title)):
                formatter.write_dl([(name.ljust(width) if text else name, text) for name, text in rows])


def _write_examples(context: "Context", formatter: "HelpFormatter") -> None:
    with formatter.section(_("Examples")):
        for line, purpose in EXAMPLES[context.command_path]:  # Not wrapped, so that a line can be copied.
            formatter.write(f"  # {_(purpose)}\n  {line}\n")
