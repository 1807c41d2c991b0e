"""`bench compare`."""

from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

from dsh_bench.cli.options import Json, Suite
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.compare.model import Comparison


def compare(
    suite: Suite,
    baseline: Annotated[
        str | None, typer.Argument(metavar="[BASELINE]", help=_("By default the pinned run, else the last whole one."))
    ] = None,
    candidate: Annotated[
        str | None, typer.Argument(metavar="[CANDIDATE]", help=_("By default the newest run."))
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.reports.comparison import comparison_report
    from dsh_bench.settings.project import Project
    from dsh_bench.workflows import compare as workflow

    comparison = workflow.compare(Project.open(), suite, baseline, candidate).comparison
    if as_json:
        output.show_json(comparison.model_dump(mode="json"))
    else:
        output.show(comparison_report(comparison))
    output.next_step(*after_comparison(comparison))
    raise typer.Exit(comparison.exit_code)


def after_comparison(comparison: "Comparison") -> tuple[str, str]:
    suite, candidate = comparison.suite_id, comparison.candidate.run_id
    if worse := comparison.having("regressed", "unclear"):
        return f"bench show {candidate} {quote(worse[0].id)}", _("see why it failed")
    if {"errors", "incomplete"} & set(comparison.doubts):
        return f"bench run {suite} --resume", _("go on, and retry the errors")
    return f"bench history {suite}", _("see the trend")
