"""`bench pack`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dsh_bench.cli.help import Command, Commands
from dsh_bench.cli.options import Json
from dsh_bench.errors import Exit
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.reports.blocks import Block

app = typer.Typer(
    cls=Commands, help=_("Lint and grade eval packs. Runs no agent."), no_args_is_help=True, rich_markup_mode=None
)

Pack = Annotated[Path, typer.Argument(metavar="PACK", help=_("A pack's folder, or its pack.json."))]
RunFile = Annotated[Path, typer.Argument(metavar="RUN.json", help=_("The file with the results or the sampling."))]
Samples = Annotated[float, typer.Option("--k", metavar="K", help=_("How many samples are drawn. Required."))]
Value = Annotated[str, typer.Argument(help=_("A JSON file, or JSON text."))]


@app.command(cls=Command, help=_("Check a pack's manifest."))
def lint(pack: Pack, as_json: Json = False) -> None:
    from dsh_bench.compat import eval_pack_grading as packs
    from dsh_bench.compat.eval_packs import manifest_of, meaning
    from dsh_bench.documents.reading import read_document
    from dsh_bench.reports.blocks import Line

    result = packs.lint(read_document(manifest_of(pack)))
    lines = [Line(f"{code}: {meaning(code)}", "bad") for code in result["errors"]] or [Line(_("OK"), "good")]
    _finish(result, [*lines], as_json, ok=result["ok"])


# A negative number is a value, not an option.
@app.command(
    cls=Command, help=_("Tell whether two JSON values are equal."), context_settings={"ignore_unknown_options": True}
)
def grade(actual: Value, expected: Value, as_json: Json = False) -> None:
    from dsh_bench.compat import eval_pack_grading as packs
    from dsh_bench.documents.reading import parse_json, read_document
    from dsh_bench.reports.blocks import Line

    def read(text: str) -> Any:
        return read_document(Path(text)) if os.path.exists(text) or text.endswith(".json") else parse_json(text, text)

    result = packs.grade(read(actual), read(expected))
    line = Line(_("PASS"), "good") if result["pass"] else Line(f"{_('FAIL')} {result['difference']}", "bad")
    _finish(result, [line], as_json, ok=result["pass"])


@app.command(cls=Command, help=_("Grade a run's results against a pack."))
def summary(pack: Pack, run: RunFile, as_json: Json = False) -> None:
    from dsh_bench.compat import eval_pack_grading as packs
    from dsh_bench.compat.eval_packs import manifest_of, read_tasks
    from dsh_bench.reports.blocks import Line

    expected = {task_id: task["expected"] for task_id, task in read_tasks(manifest_of(pack)).items()}
    result = packs.summary(expected, _part(run, "results"), str(run))
    failures = [Line(f"{_('FAIL')} {task_id}", "bad") for task_id in result["failures"]]
    total = _("{passed}/{total} passed", passed=result["passed"], total=result["total"])
    _finish(result, [*failures, Line(f"{total} ({result['pass_rate']:.6f})")], as_json, ok=not failures)


@app.command(cls=Command, help=_("Work out pass@k from a run's sampling."))
def pass_at_k(run: RunFile, k: Samples, as_json: Json = False) -> None:
    from dsh_bench.compat import eval_pack_grading as packs
    from dsh_bench.reports.blocks import Line, Table

    result = packs.pass_at_k(_part(run, "sampling"), int(k) if k.is_integer() else k, str(run))
    rows: list[list[str | Line]] = [
        [t["task_id"], f"{t['c']}/{t['n']}", f"{t['pass_at_k']:.6f}"] for t in result["tasks"]
    ]
    rows.append([_("mean"), "", f"{result['mean']:.6f}"])
    _finish(result, [Table([_("case"), _("passed"), f"pass@{result['k']}"], rows, (1, 2))], as_json, ok=True)


def _part(run: Path, key: str) -> Any:
    from dsh_bench.documents.reading import read_document

    data = read_document(run)
    return data.get(key) if isinstance(data, dict) else data


def _finish(result: dict[str, Any], blocks: "list[Block]", as_json: bool, *, ok: bool) -> None:
    from dsh_bench.cli import output

    output.show_json(result) if as_json else output.show(blocks)
    raise typer.Exit(Exit.OK if ok else Exit.FAILED)
