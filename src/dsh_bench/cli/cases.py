"""The commands for writing cases."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dsh_bench.cli.options import Cases, Json, Suite
from dsh_bench.errors import Exit, refuse
from dsh_bench.i18n import _

if TYPE_CHECKING:
    from dsh_bench.results.proof import SuiteProof
    from dsh_bench.settings.project import Project


def check(suite: Suite, case: Cases = None, as_json: Json = False) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project

    proof = _prove(open_project(), suite, case or [], as_json)
    if as_json:
        output.show_json(proof.model_dump(mode="json"))
    if proof.exit_code == Exit.OK:
        output.next_step(f"bench run {suite}", _("add --target scripted to run without a key"))
    else:
        output.next_step(f"bench check {suite}", _("check again once that is fixed"))
    raise typer.Exit(proof.exit_code)


def new(
    name: Annotated[str, typer.Argument(metavar="SUITE/CASE")],
    from_commit: Annotated[
        str | None, typer.Option(metavar="REV", help=_("Make it from this fix in the project's history."))
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="CMD", help=_("The command that runs that commit's tests."))
    ] = None,
    as_json: Json = False,
) -> None:
    from dsh_bench.cli import output
    from dsh_bench.cli.opening import open_project
    from dsh_bench.reports.blocks import Line
    from dsh_bench.workflows.new import case_from_commit, new_case

    if bool(from_commit) != bool(test):
        raise refuse(
            "--from-commit, --test",
            _("each needs the other"),
            'bench new SUITE/CASE --from-commit HEAD --test "pytest"',
        )
    project = open_project()
    made = case_from_commit(project, name, from_commit, test) if from_commit and test else new_case(project, name)
    path = project.relative(made.folder / "case.yaml")
    output.tell(Line(_("Wrote {path}", path=path)), *(Line(note, "warn") for note in made.notes))
    proof = _prove(project, made.suite_id, [made.case_id], as_json) if from_commit else None
    if as_json:
        output.show_json({"path": path, "notes": made.notes, "check": proof and proof.model_dump(mode="json")})
    output.next_step(f"bench check {made.suite_id}", _("edit the case, then prove it"))
    raise typer.Exit(proof.exit_code if proof else Exit.OK)


def schema(name: Annotated[str, typer.Argument(metavar="case|suite|settings|scorecard")]) -> None:
    from dsh_bench.cli import output
    from dsh_bench.workflows.schemas import json_schema

    output.show_json(json_schema(name))


def _prove(project: "Project", suite: str, globs: list[str], as_json: bool) -> "SuiteProof":
    from dsh_bench.cli import output
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.reports.proof import case_proof_blocks, proof_total
    from dsh_bench.workflows import check as workflow

    stream = sys.stderr if as_json else sys.stdout
    with stop_on_signal() as stop:
        proof = workflow.check(project, suite, globs, lambda case: output.show(case_proof_blocks(case), stream), stop)
    output.show([proof_total(proof)], stream)
    output.tell_problems(proof.problems)
    return proof
