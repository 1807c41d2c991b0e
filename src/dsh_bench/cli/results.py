"""The commands that read stored runs."""

from shlex import quote
from typing import Annotated

import typer

from dsh_bench.cli.options import Json, RunName, Suite
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _


def show(
    run: RunName = "latest",
    case: Annotated[str | None, typer.Argument(metavar="[CASE]")] = None,
    trial: Annotated[
        int | None, typer.Option(metavar="N", help=_("Which repeat. By default the first that did not pass."))
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.phrases import run_label
    from dsh_bench.reports.run import run_report
    from dsh_bench.reports.trial import trial_report
    from dsh_bench.settings.project import Project

    found = Project.open().store.find(run, case_id=case)
    card = found.card
    if case is None:
        output.show_json(card.model_dump(mode="json")) if as_json else output.show(run_report(card))
        example = next((each for each in card.cases if each.outcome != "pass"), card.cases[0] if card.cases else None)
        if example:
            output.next_step(f"bench show {quote(run)} {quote(example.id)}", _("see its diff and transcript"))
        return
    if not (result := card.case(case)):
        raise refuse(case, _("the run has no such case"), suggest(case, [each.id for each in card.cases]))
    chosen = (
        next((each for each in result.trials if each.number == trial), None)
        if trial
        else result.first("fail", "error", "pass")
    )
    if not chosen:
        raise refuse(case, _("this trial has not been run"), f"bench run {card.suite_id} --resume")
    artifacts = found.artifacts(case, chosen.number)
    if as_json:
        kept = artifacts.model_dump(mode="json") | {"diff": artifacts.diff()} if artifacts else None
        output.show_json({"runId": card.run_id, "id": case, "trial": chosen.model_dump(mode="json"), "artifacts": kept})
    else:
        output.show([Line(f"{card.suite_id} · {run_label(card)}", "quiet"), *trial_report(case, chosen, artifacts)])
    output.next_step(
        f"bench run {card.suite_id} --case {quote(case)} --keep", _("try it again, and keep the workspace")
    )


def history(
    suite: Annotated[str | None, typer.Argument(metavar="[SUITE]")] = None,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help=_("How many runs of each suite. By default 20, or all with --json.")),
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.history import history_report
    from dsh_bench.settings.project import Project
    from dsh_bench.workflows import history as workflow

    past = workflow.history(Project.open(), suite, last or (None if as_json else 20))
    if as_json:
        output.show_json(past.document())
    else:
        output.show(block for suite_id, runs in past.suites.items() for block in history_report(suite_id, runs))
    if past.left_out:
        output.tell(Line(_("{count} older runs are not shown. --last shows more.", count=past.left_out), "quiet"))
    output.tell_problems(past.unreadable)
    if past.suites:
        output.next_step(f"bench compare {suite or next(iter(past.suites))}", _("see what changed since the last run"))
    else:
        output.next_step(f"bench run {suite or 'core'}", _("there are no runs yet"))


def baseline(suite: Suite, run: RunName = "latest", as_json: Json = False) -> None:
    from dsh_bench.cli import output
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.phrases import run_label, tally
    from dsh_bench.settings.project import Project
    from dsh_bench.workflows.baseline import baseline_file, pin

    project = Project.open()
    card, path = pin(project, suite, run).card, project.relative(baseline_file(project, suite))
    if as_json:
        output.show_json({"runId": card.run_id, "path": path})
    else:
        output.show(
            [Line(_("Pinned {run} ({tally}) in {path}", run=run_label(card), tally=tally(card.summary), path=path))]
        )
    output.next_step(f"bench run {suite} --gate", _("commit the file, and gate changes with this"))
