"""Implements the commands that work on stored runs: `show`, `history` and `prune`."""

from shlex import quote

from dsh_bench.cli import output
from dsh_bench.cli.arguments import HistoryArgs, PruneArgs, ShowArgs
from dsh_bench.cli.hints import run_command
from dsh_bench.cli.startup import open_project
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import N_, _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.history import history_report
from dsh_bench.reports.phrases import run_label
from dsh_bench.reports.run import run_report
from dsh_bench.reports.trial import trial_report
from dsh_bench.workflows import history as history_workflow
from dsh_bench.workflows import prune as prune_workflow


def show(args: ShowArgs) -> None:
    found = open_project().store.find(args.run, case_id=args.case)
    card = found.card
    if args.case is None:
        if args.as_json:
            output.print_json(card.model_dump(mode="json"))
        else:
            output.print_blocks(run_report(card))
        example = next((each for each in card.cases if each.outcome != "pass"), card.cases[0] if card.cases else None)
        if example:
            output.print_next_step(
                f"bench show {quote(args.run)} {quote(example.id)}", _("see its diff and transcript")
            )
        return
    if not (result := card.case(args.case)):
        raise refuse(args.case, _("the run has no such case"), suggest(args.case, [each.id for each in card.cases]))
    chosen = (
        next((each for each in result.trials if each.number == args.trial), None)
        if args.trial
        else result.first("fail", "error", "pass")
    )
    if not chosen:
        raise refuse(args.case, _("this trial has not been run"), f"bench run {card.suite_id} --resume")
    artifacts = found.artifacts(args.case, chosen.number)
    if args.as_json:
        kept = artifacts.model_dump(mode="json") | {"diff": artifacts.diff()} if artifacts else None
        output.print_json(
            {"runId": card.run_id, "id": args.case, "trial": chosen.model_dump(mode="json"), "artifacts": kept}
        )
    else:
        output.print_blocks(
            [
                Line(f"{card.suite_id} · {run_label(card)}", "quiet"),
                *trial_report(args.case, chosen, artifacts, raw=args.raw),
            ]
        )
    again = run_command(card, "--case", args.case, "--keep")
    output.print_next_step(again, _("try it again, and keep the workspace"))


def history(args: HistoryArgs) -> None:
    past = history_workflow.history(open_project(), args.suite, args.last or (None if args.as_json else 20))
    if args.as_json:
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
        output.print_next_step(f"bench run {args.suite or 'core'}", _("there are no runs yet"))


def prune(args: PruneArgs) -> None:
    done = prune_workflow.prune(open_project(), args.keep, dry_run=args.dry_run)
    if args.as_json:
        runs = [{"runId": run_id, "suiteId": suite_id} for run_id, suite_id in done.runs]
        output.print_json({"dryRun": args.dry_run, "runs": runs, "freedBytes": done.freed_bytes})
    else:
        total = (
            N_("Would delete {count} runs, {size:.1f} MB.")
            if args.dry_run
            else N_("Deleted {count} runs, {size:.1f} MB.")
        )
        output.print_blocks(
            [
                *(Line(" ".join(run)) for run in done.runs),
                Line(_(total, count=len(done.runs), size=done.freed_bytes / 1e6)),
            ]
        )
    if args.dry_run and done.runs:
        output.print_next_step(f"bench prune --keep {args.keep}", _("delete them"))
    else:
        output.print_next_step("bench history", _("see the trend"))
