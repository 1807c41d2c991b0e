"""Implements the commands that work on stored runs: `show`, `history`, `baseline` and `prune`."""

from shlex import quote
from typing import Annotated

import typer

from dsh_bench.cli import completion, output
from dsh_bench.cli.hints import run_command
from dsh_bench.cli.options import Json, RunName, Suite
from dsh_bench.cli.startup import open_project
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import N_, _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.history import history_report
from dsh_bench.reports.phrases import run_label, tally
from dsh_bench.reports.pin import more_trials_wanted, pin_warnings, strength_lines
from dsh_bench.reports.run import run_report
from dsh_bench.reports.trial import trial_report
from dsh_bench.workflows import history as history_workflow
from dsh_bench.workflows import prune as prune_workflow
from dsh_bench.workflows.baseline import pin


def show(
    run: RunName = "latest",
    case: Annotated[
        str | None,
        typer.Argument(metavar="CASE", autocompletion=completion.cases, help=N_("Without one, the whole run.")),
    ] = None,
    trial: Annotated[
        int | None, typer.Option(metavar="N", help=N_("Which repeat. By default the first that did not pass."))
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help=N_("Show tool calls as the model wrote and read them."))] = False,
    as_json: Json = False,
) -> None:
    found = open_project().store.find(run, case_id=case)
    card = found.card
    if case is None:
        if as_json:
            output.print_json(card.model_dump(mode="json"))
        else:
            output.print_blocks(run_report(card))
        example = next((each for each in card.cases if each.outcome != "pass"), card.cases[0] if card.cases else None)
        if example:
            output.print_next_step(f"bench show {quote(run)} {quote(example.id)}", _("see its diff and transcript"))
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
        output.print_json(
            {"runId": card.run_id, "id": case, "trial": chosen.model_dump(mode="json"), "artifacts": kept}
        )
    else:
        output.print_blocks(
            [Line(f"{card.suite_id} · {run_label(card)}", "quiet"), *trial_report(case, chosen, artifacts, raw=raw)]
        )
    again = run_command(card, "--case", case, "--keep")
    output.print_next_step(again, _("try it again, and keep the workspace"))


def history(
    suite: Annotated[
        str | None,
        typer.Argument(metavar="SUITE", autocompletion=completion.suites, help=N_("By default every suite.")),
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help=N_("How many runs of each suite. By default 20, or all with --json.")),
    ] = None,
    as_json: Json = False,
) -> None:
    past = history_workflow.history(open_project(), suite, last or (None if as_json else 20))
    if as_json:
        output.print_json(past.document())
    else:
        output.print_blocks(block for suite_id, runs in past.suites.items() for block in history_report(suite_id, runs))
    if past.left_out:
        output.print_notes(
            Line(_("{count} older runs are not shown. --last shows more.", count=past.left_out), "quiet")
        )
    output.print_problems(past.unreadable)
    if comparable := next((suite_id for suite_id, runs in past.suites.items() if len(runs) > 1), None):
        output.print_next_step(f"bench compare {comparable}", _("see what changed against the baseline"))
    elif past.suites:
        newest = next(iter(past.suites.values()))[-1].outline
        output.print_next_step(run_command(newest), _("make another run to compare with"))
    else:
        output.print_next_step(f"bench run {suite or 'core'}", _("there are no runs yet"))


def baseline(suite: Suite, run: RunName = "latest", as_json: Json = False) -> None:
    project = open_project()
    done, path = pin(project, suite, run), project.relative(project.pin_file(suite))
    card = done.run.card
    repeat = more_trials_wanted(done.strength)
    stronger = run_command(card, "--repeat", str(repeat)) if repeat else None
    if as_json:
        lacking = {"notCarried": done.not_carried, "notCloned": done.not_cloned}
        pooled = {"runs": done.runs, "trials": done.trials, "strengthenWith": stronger}
        strength = done.strength.model_dump() if done.strength else None
        output.print_json({"runId": card.run_id, "path": path, **pooled, "strength": strength, **lacking})
    else:
        head = Line(_("Pinned {run} ({tally}) in {path}", run=run_label(card), tally=tally(card.summary), path=path))
        output.print_blocks([head, *strength_lines(done.runs, done.trials, done.strength)])
        if stronger:
            output.print_blocks(
                [Line(_("To strengthen it, run `{command}` and pin again.", command=stronger), indent=1)]
            )
    output.print_notes(*pin_warnings(done.not_carried, done.not_cloned))
    output.print_next_step(run_command(card, "--gate"), _("commit the file, and gate changes with this"))


def prune(
    keep: Annotated[
        int, typer.Option(metavar="N", min=0, help=N_("How many of each suite's newest runs stay. 20 by default."))
    ] = 20,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=N_("Only list what would go."))] = False,
    as_json: Json = False,
) -> None:
    done = prune_workflow.prune(open_project(), keep, dry_run=dry_run)
    if as_json:
        runs = [{"runId": run_id, "suiteId": suite_id} for run_id, suite_id in done.runs]
        output.print_json({"dryRun": dry_run, "runs": runs, "freedBytes": done.freed_bytes})
    else:
        total = (
            N_("Would delete {count} runs, {size:.1f} MB.") if dry_run else N_("Deleted {count} runs, {size:.1f} MB.")
        )
        output.print_blocks(
            [
                *(Line(" ".join(run)) for run in done.runs),
                Line(_(total, count=len(done.runs), size=done.freed_bytes / 1e6)),
            ]
        )
    if dry_run and done.runs:
        output.print_next_step(f"bench prune --keep {keep}", _("delete them"))
    else:
        output.print_next_step("bench history", _("see the trend"))
