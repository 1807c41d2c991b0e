"""The commands for writing cases."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dsh_bench.cli.options import Cases, Cluster, Jobs, Json, Suite
from dsh_bench.errors import Exit, refuse
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.results.proof import SuiteProof
    from dsh_bench.settings.project import Project


def check(suite: Suite, case: Cases = None, jobs: Jobs = None, cluster: Cluster = None, as_json: Json = False) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import make_mounts_cheap, open_project

    project = open_project(cluster=cluster)
    make_mounts_cheap(project)
    proof = _prove(project, suite, case or [], as_json, jobs)
    if as_json:
        output.show_json(proof.model_dump(mode="json"))
    if proof.exit_code == Exit.OK:
        output.next_step(f"bench run {suite}", _("add --target scripted to run without a key"), cluster)
    else:
        output.next_step(f"bench check {suite}", _("check again once that is fixed"), cluster)
    raise typer.Exit(proof.exit_code)


def new(
    name: Annotated[
        str, typer.Argument(metavar="SUITE[/CASE]", help=_("A suite with --from-history, and otherwise a case in one."))
    ],
    from_history: Annotated[
        bool, typer.Option("--from-history", help=_("Make a suite of the project's own past fixes."))
    ] = False,
    from_commit: Annotated[
        str | None, typer.Option(metavar="REV", help=_("Make it from this fix in the project's history."))
    ] = None,
    count: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=_("How many cases to add. 25 by default."))
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="CMD", help=_("The command that runs the tests, if it is not the usual one."))
    ] = None,
    prepare: Annotated[
        str | None, typer.Option(metavar="CMD", help=_("The command that installs dependencies, or '' for none."))
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help=_("Have the judge's model write each task."))] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=_("Commits to prove side by side. By default one a core."))
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.cli.harvest import harvest
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.workflows.from_history import HistoryRequest, case_from_commit
    from dsh_bench.workflows.new import new_case

    if from_history and (from_commit or "/" in name):
        raise refuse("--from-history", _("it makes a whole suite"), "bench new SUITE --from-history")
    if (count or jobs) and not from_history:
        raise refuse("--count, --jobs", _("these need --from-history"), "bench new SUITE --from-history --count 25")
    if (test or draft or prepare is not None) and not (from_history or from_commit):
        cause = _("these need --from-history or --from-commit")
        raise refuse("--test, --prepare, --draft", cause, "bench new SUITE/CASE --from-commit HEAD")
    project, request = open_project(), HistoryRequest(test, prepare, draft, count or HistoryRequest.count, jobs)
    if from_history:
        raise typer.Exit(harvest(project, name, request, as_json))
    with stop_on_signal() as stop:
        made = case_from_commit(project, name, from_commit, request, stop) if from_commit else new_case(project, name)
    path = project.relative(made.folder / "case.yaml")
    output.tell(Line(_("Wrote {path}", path=path)), *(Line(note, "warn") for note in made.notes))
    proof = _prove(project, made.suite_id, [made.case_id], as_json) if from_commit else None
    if as_json:
        output.show_json({"path": path, "notes": made.notes, "check": proof and proof.model_dump(mode="json")})
    output.next_step(f"bench check {made.suite_id}", _("edit the case, then prove it"))
    raise typer.Exit(proof.exit_code if proof else Exit.OK)


def schema(name: Annotated[str, typer.Argument(metavar="KIND", help=_("case, suite, settings or scorecard."))]) -> None:
    from dsh_bench.cli import output
    from dsh_bench.workflows.schemas import json_schema

    output.show_json(json_schema(name))


def _prove(project: "Project", suite: str, globs: list[str], as_json: bool, jobs: int | None = None) -> "SuiteProof":
    from dsh_bench.cli import output
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.reports.proof import case_proof_blocks, proof_total
    from dsh_bench.workflows import check as workflow

    stream = sys.stderr if as_json else sys.stdout
    with stop_on_signal() as stop:
        proof = workflow.check(
            project, suite, globs, lambda case: output.show(case_proof_blocks(case), stream), stop, jobs
        )
    output.show([proof_total(proof)], stream)
    output.tell_problems(proof.problems)
    return proof
