"""Implements `bench new`."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator

import typer
from rich.console import Console

from dsh_bench.cli import output
from dsh_bench.cli.arguments import NewArgs
from dsh_bench.cli.commands.check import prove
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.errors import Exit, refuse
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Code, Heading, Line, one_line
from dsh_bench.reports.terminal import terminal
from dsh_bench.settings.project import Project
from dsh_bench.workflows.from_history import (
    HistoryRequest,
    HistoryResult,
    TriedCommit,
    case_from_commit,
    cases_from_history,
)
from dsh_bench.workflows.new import new_case

_DETAIL_LINES = 4


def new(args: NewArgs) -> None:
    if args.from_history and (args.from_commit or "/" in args.name):
        raise refuse("--from-history", _("it makes a whole suite"), "bench new SUITE --from-history")
    if (args.count or args.jobs) and not args.from_history:
        raise refuse("--count, --jobs", _("these need --from-history"), "bench new SUITE --from-history --count 25")
    if (args.test or args.draft or args.prepare is not None) and not (args.from_history or args.from_commit):
        cause = _("these need --from-history or --from-commit")
        raise refuse("--test, --prepare, --draft", cause, "bench new SUITE/CASE --from-commit HEAD")
    project, request = (
        open_project(),
        HistoryRequest(args.test, args.prepare, args.draft, args.count or HistoryRequest.count, args.jobs),
    )
    if args.from_history:
        raise typer.Exit(_new_from_history(project, args.name, request, args.as_json))
    with stop_on_signal() as stop:
        made = (
            case_from_commit(project, args.name, args.from_commit, request, stop)
            if args.from_commit
            else new_case(project, args.name)
        )
    path = project.relative(made.folder / "case.yaml")
    output.print_notes(Line(_("Wrote {path}", path=path)), *(Line(note, "warn") for note in made.notes))
    proof = prove(project, made.suite_id, [made.case_id], args.as_json) if args.from_commit else None
    if args.as_json:
        output.print_json({"path": path, "notes": made.notes, "check": proof and proof.model_dump(mode="json")})
    output.print_next_step(f"bench check {made.suite_id}", _("edit the case, then prove it"))
    raise typer.Exit(proof.exit_code if proof else Exit.OK)


def _new_from_history(project: Project, suite_id: str, request: HistoryRequest, as_json: bool) -> Exit:
    """Make a suite of past fixes, and print each commit as it is tried."""
    console, counts = Console(stderr=True), Counter[bool]()

    def progress() -> str:
        return _(
            "{kept} of {count} cases, from {tried} commits",
            kept=counts[True],
            count=request.count,
            tried=counts.total(),
        )

    status = console.status(progress())

    def print_commit(tried: TriedCommit) -> None:
        counts[tried.case_id is not None] += 1
        status.update(progress())
        if sys.stderr.isatty():
            console.print(terminal(_commit_blocks(tried)), soft_wrap=True, end="")
        else:
            output.print_notes(*_commit_blocks(tried))

    with stop_on_signal() as stop, status if sys.stderr.isatty() else contextlib.nullcontext():
        result = cases_from_history(project, suite_id, request, print_commit, stop)
    output.print_blocks(_total_blocks(result, request), sys.stderr if as_json else sys.stdout)
    if as_json:
        output.print_json(result.model_dump(mode="json"))
    if result.interrupted:
        return Exit.INTERRUPTED
    if not result.kept:
        return Exit.FAILED
    output.print_next_step(
        f"bench run {suite_id}", _("read the tasks first; add --target scripted to run without a key")
    )
    return Exit.OK


def _commit_blocks(tried: TriedCommit) -> Iterator[Block]:
    title = f"{tried.commit[:8]}  {one_line(tried.subject, 70)}"
    if tried.case_id:
        tests = _("tests to mend: {fixed}, to keep: {kept}", fixed=tried.fixed_tests, kept=tried.kept_tests)
        yield Line(f"{_('KEPT'):>7}  {title}  ({tests})", "good")
        if tried.detail:
            yield Line(_("The task was not drafted: {reason}", reason=tried.detail), "warn", 5)
        return
    yield Line(f"{_('NO'):>7}  {title}", "quiet")
    yield Line(_(tried.reason), "quiet", 5)
    if tried.detail:
        yield Code("\n".join(one_line(line, 160) for line in tried.detail.splitlines()[:_DETAIL_LINES]), indent=5)


def _total_blocks(result: HistoryResult, request: HistoryRequest) -> Iterator[Block]:
    values = {"suite": result.suite_id, "kept": result.kept, "tried": len(result.commits)}
    yield Heading(
        _("{suite}: {kept} proven cases added, from {tried} commits", **values), 2, "good" if result.kept else "bad"
    )
    for reason, count in Counter(each.reason for each in result.commits if each.reason).most_common():
        yield Line(_("{count} turned down: {reason}", count=count, reason=_(reason)), "quiet", 1)
    if result.interrupted:
        yield Line(_("It was stopped. The same command adds more cases."), "warn")
    elif result.gave_up:
        yield Line(_("It stopped, since commit after commit could not be run here."), "warn")
    elif result.kept < request.count:
        yield Line(_("No other commit in this clone changes both source and tests."), "quiet")
        if result.shallow:
            yield Line(_("The clone is shallow. `git fetch --unshallow` gets the older commits."), "warn")
    if result.gave_up or (not result.kept and any(each.by_machine for each in result.commits)):
        yield Line(_("Activate the project's environment, or give --test and --prepare."), "warn")
