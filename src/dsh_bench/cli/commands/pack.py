"""Implements `bench pack`, whose subcommands lint and grade eval packs."""

import os
from pathlib import Path
from typing import Any

import typer

from dsh_bench.cli import output
from dsh_bench.cli.arguments import PackGradeArgs, PackLintArgs, PackPassAtKArgs, PackSummaryArgs
from dsh_bench.compat import eval_pack_grading as packs
from dsh_bench.compat.eval_packs import manifest_of, meaning, read_tasks
from dsh_bench.documents.reading import parse_json, read_document
from dsh_bench.errors import Exit
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Line, Table


def lint(args: PackLintArgs) -> None:
    result = packs.lint(read_document(manifest_of(args.manifest)))
    lines = [Line(f"{code}: {meaning(code)}", "bad") for code in result["errors"]] or [Line(_("OK"), "good")]
    _print_and_exit(result, [*lines], args.as_json, ok=result["ok"])


def grade(args: PackGradeArgs) -> None:
    def read(text: str) -> Any:
        return read_document(Path(text)) if os.path.exists(text) or text.endswith(".json") else parse_json(text, text)

    result = packs.grade(read(args.actual), read(args.expected))
    line = Line(_("PASS"), "good") if result["pass"] else Line(f"{_('FAIL')} {result['difference']}", "bad")
    _print_and_exit(result, [line], args.as_json, ok=result["pass"])


def summary(args: PackSummaryArgs) -> None:
    expected = {task_id: task["expected"] for task_id, task in read_tasks(manifest_of(args.manifest)).items()}
    result = packs.summary(expected, _read_section(args.run, "results"), str(args.run))
    failures = [Line(f"{_('FAIL')} {task_id}", "bad") for task_id in result["failures"]]
    total = _("{passed}/{total} passed", passed=result["passed"], total=result["total"])
    _print_and_exit(result, [*failures, Line(f"{total} ({result['pass_rate']:.6f})")], args.as_json, ok=not failures)


def pass_at_k(args: PackPassAtKArgs) -> None:
    result = packs.pass_at_k(
        _read_section(args.run, "sampling"), int(args.k) if args.k.is_integer() else args.k, str(args.run)
    )
    rows: list[list[str | Line]] = [
        [t["task_id"], f"{t['c']}/{t['n']}", f"{t['pass_at_k']:.6f}"] for t in result["tasks"]
    ]
    rows.append([_("mean"), "", f"{result['mean']:.6f}"])
    _print_and_exit(
        result, [Table([_("case"), _("passed"), f"pass@{result['k']}"], rows, (1, 2))], args.as_json, ok=True
    )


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
