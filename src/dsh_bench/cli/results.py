"""The commands that read stored runs."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from dsh_bench.cli import completion
from dsh_bench.cli.options import Baseline, Json, RunName, Suite
from dsh_bench.cli.run_line import run_line
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import N_, _


def show(
    run: RunName = "latest",
    case: Annotated[
        str | None,
        typer.Argument(metavar="CASE", autocompletion=completion.cases, help=_("Without one, the whole run.")),
    ] = None,
    trial: Annotated[
        int | None, typer.Option(metavar="N", help=_("Which repeat. By default the first that did not pass."))
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help=_("Show tool calls as the model wrote and read them."))] = False,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.phrases import run_label
    from dsh_bench.reports.run import run_report
    from dsh_bench.reports.trial import trial_report

    found = open_project().store.find(run, case_id=case)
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
        output.show(
            [Line(f"{card.suite_id} · {run_label(card)}", "quiet"), *trial_report(case, chosen, artifacts, raw=raw)]
        )
    again = run_line(card, "--case", case, "--keep")
    output.next_step(again, _("try it again, and keep the workspace"))


def history(
    suite: Annotated[
        str | None, typer.Argument(metavar="SUITE", autocompletion=completion.suites, help=_("By default every suite."))
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help=_("How many runs of each suite. By default 20, or all with --json.")),
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.history import history_report
    from dsh_bench.workflows import history as workflow

    past = workflow.history(open_project(), suite, last or (None if as_json else 20))
    if as_json:
        output.show_json(past.document())
    else:
        output.show(block for suite_id, runs in past.suites.items() for block in history_report(suite_id, runs))
    if past.left_out:
        output.tell(Line(_("{count} older runs are not shown. --last shows more.", count=past.left_out), "quiet"))
    output.tell_problems(past.unreadable)
    if comparable := next((suite_id for suite_id, runs in past.suites.items() if len(runs) > 1), None):
        output.next_step(f"bench compare {comparable}", _("see what changed against the baseline"))
    elif past.suites:
        newest = next(iter(past.suites.values()))[-1].outline
        output.next_step(run_line(newest), _("make another run to compare with"))
    else:
        output.next_step(f"bench run {suite or 'core'}", _("there are no runs yet"))


def baseline(suite: Suite, run: RunName = "latest", as_json: Json = False) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.reports.phrases import run_label, tally
    from dsh_bench.reports.pin import more_trials_wanted, pin_warnings, strength_lines
    from dsh_bench.workflows.baseline import pin

    project = open_project()
    done, path = pin(project, suite, run), project.relative(project.pin_file(suite))
    card = done.run.card
    repeat = more_trials_wanted(done.strength)
    stronger = run_line(card, "--repeat", str(repeat)) if repeat else None
    if as_json:
        lacking = {"notCarried": done.not_carried, "notCloned": done.not_cloned}
        pooled = {"runs": done.runs, "trials": done.trials, "strengthenWith": stronger}
        strength = done.strength.model_dump() if done.strength else None
        output.show_json({"runId": card.run_id, "path": path, **pooled, "strength": strength, **lacking})
    else:
        head = Line(_("Pinned {run} ({tally}) in {path}", run=run_label(card), tally=tally(card.summary), path=path))
        output.show([head, *strength_lines(done.runs, done.trials, done.strength)])
        if stronger:
            output.show([Line(_("To strengthen it, run `{command}` and pin again.", command=stronger), indent=1)])
    output.tell(*pin_warnings(done.not_carried, done.not_cloned))
    output.next_step(run_line(card, "--gate"), _("commit the file, and gate changes with this"))


def report(
    run: RunName = "latest",
    baseline: Baseline = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help=_("Include every transcript."))] = False,
    to: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=_("By default beside the scorecard."))
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help=_("Open it in the browser."))] = False,
    as_json: Json = False,
) -> None:
    import webbrowser

    from dsh_bench.cli import ci, output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.workflows import report as workflow

    if to:
        ci.require_writable(to)
    path = workflow.report(open_project(), run, baseline, to, transcripts=transcripts).absolute()
    output.show_json({"path": path}) if as_json else output.show([Line(str(path))])
    if not (open_it and webbrowser.open(path.as_uri())):
        output.next_step(path.as_uri(), _("open this in a browser"))


def prune(
    keep: Annotated[
        int, typer.Option(metavar="N", min=0, help=_("How many of each suite's newest runs stay. 20 by default."))
    ] = 20,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=_("Only list what would go."))] = False,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.workflows import prune as workflow

    done = workflow.prune(open_project(), keep, dry_run=dry_run)
    if as_json:
        runs = [{"runId": run_id, "suiteId": suite_id} for run_id, suite_id in done.runs]
        output.show_json({"dryRun": dry_run, "runs": runs, "freedBytes": done.freed_bytes})
    else:
        total = (
            N_("Would delete {count} runs, {size:.1f} MB.") if dry_run else N_("Deleted {count} runs, {size:.1f} MB.")
        )
        output.show(
            [
                *(Line(" ".join(run)) for run in done.runs),
                Line(_(total, count=len(done.runs), size=done.freed_bytes / 1e6)),
            ]
        )
    if dry_run and done.runs:
        output.next_step(f"bench prune --keep {keep}", _("delete them"))
    else:
        output.next_step("bench history", _("see the trend"))
