"""Lays out `--help` in sections, in the user's language, with examples.

Typer has sections only in its Rich layout, which would double the time that help takes.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from typer._click import Command as AnyCommand
from typer._click import Context, HelpFormatter
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from dsh_bench.i18n import N_, _

Row = tuple[str, str]
_TYPER_OPTION_HELP = {
    "--help": N_("Show this help."),
    "--install-completion": N_("Install Tab completion for your shell."),
    "--show-completion": N_("Print the script for Tab completion."),
}
_RUN_OPTION_SECTIONS = {
    N_("Which cases"): "--case --tag --repeat --shard --resume".split(),
    N_("Which agent"): (
        "--target --model --effort --system-prompt --patch --plugin --home --profile --dsh --agent-cmd"
    ).split(),
    N_("Compare with a baseline"): "--gate --baseline --max-cost-increase --trust-baseline".split(),
    N_("Time and cost"): "--budget --timeout --jobs --cluster --no-judge".split(),
    N_("Output"): "--tui --json --junit --keep --help".split(),
}
_EXAMPLES = {
    "bench": [
        ("bench run core --target scripted", N_("Try it without a key.")),
        ("bench", N_("Open the terminal UI.")),
    ],
    "bench new": [
        ("bench new mine/greet", N_("Write a small case to edit.")),
        ("bench new history --from-history", N_("Turn this repository's past fixes into cases.")),
    ],
    "bench check": [("bench check mine", N_("Prove a suite before you spend anything on it."))],
    "bench init": [("bench init core", N_("Copy one built-in suite, to edit it."))],
    "bench suites": [("bench suites", N_("See which suites you can run."))],
    "bench run": [
        ("bench run core --target scripted", N_("Try it without a key.")),
        ("bench run mine --repeat 5", N_("Run each case five times, to pin the result.")),
        ("bench run mine --gate --system-prompt prompts/usual.md", N_("Find out whether a new prompt is worse.")),
    ],
    "bench baseline": [("bench baseline mine", N_("Pin the newest run. Then commit the file."))],
    "bench compare": [
        ("bench compare mine", N_("Compare the newest run with the baseline, for free.")),
        ("bench compare mine --confirm --budget 2", N_("Spend about $2 at most to tell a regression from noise.")),
    ],
    "bench why": [("bench why mine --budget 2", N_("Name the change that made the newest run worse."))],
    "bench show": [
        ("bench show", N_("See the newest run.")),
        ("bench show latest greet", N_("See what the agent did on one case.")),
    ],
    "bench history": [("bench history mine --last 5", N_("See a suite's last five runs."))],
    "bench report": [("bench report --transcripts -o report.html", N_("Write the newest run with its transcripts."))],
    "bench regrade": [("bench regrade latest", N_("Grade the newest run again, after you edit an assertion."))],
    "bench merge": [("bench merge part1/mine.json part2/mine.json", N_("Join the two parts that --shard made."))],
    "bench prune": [("bench prune --keep 5 --dry-run", N_("See what would go if each suite kept five runs."))],
    "bench doctor": [("bench doctor --home ~/.dsh --profile web", N_("See what your everyday agent loads."))],
    "bench schema": [("bench schema case", N_("Print the schema of case.yaml, for your editor."))],
    "bench mcp": [("bench mcp --print-patch", N_("Print the patch that gives DSH these tools."))],
    "bench pack": [("bench pack lint benchmarks/quiz", N_("Check a pack."))],
    "bench pack lint": [("bench pack lint benchmarks/quiz", N_("Check a pack."))],
    "bench pack grade": [("bench pack grade '[1, 2]' '[1, 2.0]'", N_("Compare two values."))],
    "bench pack summary": [("bench pack summary benchmarks/quiz run.json", N_("Count the results that are right."))],
    "bench pack pass-at-k": [
        ("bench pack pass-at-k run.json --k 2", N_("Get the chance that one of two samples passes."))
    ],
}


class Command(TyperCommand):
    """Translates its help as it is built, so that a command's module can be imported in any language."""

    def __init__(self, name: str | None, **settings: Any) -> None:
        super().__init__(name, **settings)
        _translate_help(self)

    def format_usage(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_usage(ctx, formatter, [*map(_usage_word, _arguments(self)), "[OPTIONS]"])

    def format_options(self, ctx: Context, formatter: HelpFormatter) -> None:
        arguments = [(_metavar(argument), argument.help or "") for argument in _arguments(self)]
        options = _option_rows(self, ctx)
        titles = _RUN_OPTION_SECTIONS if self.name == "run" else {N_("Options"): list(options)}
        sections = {title: [options[flag] for flag in flags] for title, flags in titles.items()}
        _write_sections(formatter, {N_("Arguments"): arguments, **sections})

    def format_epilog(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_examples(ctx, formatter)


class Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _translate_help(self)

    def command_sections(self) -> Mapping[str, Iterable[str]]:
        """Return the names of the commands under each title of the help."""
        return {N_("Commands"): self.commands}

    def format_usage(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_usage(ctx, formatter, self.collect_usage_pieces(ctx))

    def format_options(self, ctx: Context, formatter: HelpFormatter) -> None:
        summaries = {name: (name, command.help or "") for name, command in self.commands.items()}
        sections = {title: [summaries[name] for name in names] for title, names in self.command_sections().items()}
        _write_sections(formatter, sections)
        _write_sections(formatter, {N_("Options"): list(_option_rows(self, ctx).values())})

    def format_epilog(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_examples(ctx, formatter)


def _translate_help(command: AnyCommand) -> None:
    command.help = _(command.help or "")
    for parameter in command.params:
        if isinstance(parameter, TyperArgument | TyperOption) and parameter.help:
            parameter.help = _(parameter.help)


def _arguments(command: AnyCommand) -> list[TyperArgument]:
    return [each for each in command.params if isinstance(each, TyperArgument)]


def _metavar(argument: TyperArgument) -> str:
    return argument.metavar or str(argument.name).upper()


def _usage_word(argument: TyperArgument) -> str:
    name = _metavar(argument) if argument.required else f"[{_metavar(argument)}]"
    return name if argument.nargs == 1 else f"{name}..."


def _option_rows(command: AnyCommand, context: Context) -> dict[str, Row]:
    """Return the row of each option, by its longest flag."""
    rows = {}
    for option in command.get_params(context):
        if isinstance(option, TyperOption):
            flags = sorted(option.opts, key=len)
            spelling = f"{', '.join(flags)} {option.metavar or ''}".rstrip()
            rows[flags[-1]] = (
                spelling,
                _(_TYPER_OPTION_HELP[flags[-1]]) if flags[-1] in _TYPER_OPTION_HELP else option.help or "",
            )
    return rows


def _write_usage(context: Context, formatter: HelpFormatter, pieces: list[str]) -> None:
    formatter.write_usage(context.command_path, " ".join(pieces), f"{_('Usage')}: ")


def _write_sections(formatter: HelpFormatter, sections: dict[str, list[Row]]) -> None:
    """Write sections whose second columns line up."""
    width = max(len(name) for rows in sections.values() for name, _text in rows)
    for title, rows in sections.items():
        if rows:
            with formatter.section(_(title)):
                formatter.write_dl([(name.ljust(width) if text else name, text) for name, text in rows])


def _write_examples(context: Context, formatter: HelpFormatter) -> None:
    with formatter.section(_("Examples")):
        for line, purpose in _EXAMPLES[context.command_path]:  # Not wrapped, so that a line can be copied.
            formatter.write(f"  # {_(purpose)}\n  {line}\n")
