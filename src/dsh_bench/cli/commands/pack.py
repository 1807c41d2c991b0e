"""Implements `bench pack`, whose subcommands lint and grade eval packs."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from dsh_bench.cli import output
from dsh_bench.cli.help import Command, Group
from dsh_bench.cli.options import Json
from dsh_bench.compat import eval_pack_grading as packs
from dsh_bench.compat.eval_packs import manifest_of, meaning, read_tasks
from dsh_bench.documents.reading import parse_json, read_document
from dsh_bench.errors import Exit
from dsh_bench.i18n import N_, _
from dsh_bench.reports.blocks import Block, Line, Table

pack = typer.Typer(cls=Group, no_args_is_help=True)

Pack = Annotated[Path, typer.Argument(metavar="PACK", help=N_("A pack's folder, or its pack.json."))]
RunFile = Annotated[Path, typer.Argument(metavar="RUN.json", help=N_("The file with the results or the sampling."))]
Samples = Annotated[float, typer.Option("--k", metavar="K", help=N_("How many samples are drawn. Required."))]
Value = Annotated[str, typer.Argument(help=N_("A JSON file, or JSON text."))]


@pack.command(cls=Command, help=N_("Check a pack's manifest."))
def lint(manifest: Pack, as_json: Json = False) -> None:
    result = packs.lint(read_document(manifest_of(manifest)))
    lines = [Line(f"{code}: {meaning(code)}", "bad") for code in result["errors"]] or [Line(_("OK"), "good")]
    _print_and_exit(result, [*lines], as_json, ok=result["ok"])


# A negative number is a value, not an option.
@pack.command(
    cls=Command, help=N_("Tell whether two JSON values are equal."), context_settings={"ignore_unknown_options": True}
)
def grade(actual: Value, expected: Value, as_json: Json = False) -> None:
    def read(text: str) -> Any:
        return read_document(Path(text)) if os.path.exists(text) or text.endswith(".json") else parse_json(text, text)

    result = packs.grade(read(actual), read(expected))
    line = Line(_("PASS"), "good") if result["pass"] else Line(f"{_('FAIL')} {result['difference']}", "bad")
    _print_and_exit(result, [line], as_json, ok=result["pass"])


@pack.command(cls=Command, help=N_("Grade a run's results against a pack."))
def summary(manifest: Pack, run: RunFile, as_json: Json = False) -> None:
    expected = {task_id: task["expected"] for task_id, task in read_tasks(manifest_of(manifest)).items()}
    result = packs.summary(expected, _read_section(run, "results"), str(run))
    failures = [Line(f"{_('FAIL')} {task_id}", "bad") for task_id in result["failures"]]
    total = _("{passed}/{total} passed", passed=result["passed"], total=result["total"])
    _print_and_exit(result, [*failures, Line(f"{total} ({result['pass_rate']:.6f})")], as_json, ok=not failures)


@pack.command(cls=Command, help=N_("Work out pass@k from a run's sampling."))
def pass_at_k(run: RunFile, k: Samples, as_json: Json = False) -> None:
    result = packs.pass_at_k(_read_section(run, "sampling"), int(k) if k.is_integer() else k, str(run))
    rows: list[list[str | Line]] = [
        [t["task_id"], f"{t['c']}/{t['n']}", f"{t['pass_at_k']:.6f}"] for t in result["tasks"]
    ]
    rows.append([_("mean"), "", f"{result['mean']:.6f}"])
    _print_and_exit(result, [Table([_("case"), _("passed"), f"pass@{result['k']}"], rows, (1, 2))], as_json, ok=True)


def _read_section(run: Path, key: str) -> Any:
    """Read one key of a run file, or the whole file if it is not an object."""
    data = read_document(run)
    return data.get(key) if isinstance(data, dict) else data


def _print_and_exit(result: dict[str, Any], blocks: list[Block], as_json: bool, *, ok: bool) -> None:
    if as_json:
        output.print_json(result)
    else:
        output.print_blocks(blocks)
    raise typer.Exit(Exit.OK if ok else Exit.FAILED)
