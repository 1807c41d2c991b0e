"""Implements `bench check`."""

import sys

import typer

from dsh_bench.cli import output
from dsh_bench.cli.options import Cases, Cluster, Jobs, Json, Suite
from dsh_bench.cli.startup import enter_shared_namespace, open_project, stop_on_signal
from dsh_bench.errors import Exit
from dsh_bench.i18n import _
from dsh_bench.reports.proof import case_proof_blocks, proof_total
from dsh_bench.results.proof import SuiteProof
from dsh_bench.settings.project import Project
from dsh_bench.workflows import check as check_workflow


def check(suite: Suite, case: Cases = None, jobs: Jobs = None, cluster: Cluster = None, as_json: Json = False) -> None:
    project = open_project(cluster=cluster)
    enter_shared_namespace(project)
    proof = prove(project, suite, case or [], as_json, jobs)
    if as_json:
        output.print_json(proof.model_dump(mode="json"))
    if proof.exit_code == Exit.OK:
        output.print_next_step(f"bench run {suite}", _("add --target scripted to run without a key"), cluster)
    else:
        output.print_next_step(f"bench check {suite}", _("check again once that is fixed"), cluster)
    raise typer.Exit(proof.exit_code)


def prove(project: Project, suite: str, globs: list[str], as_json: bool, jobs: int | None = None) -> SuiteProof:
    """Check the cases that match `globs`, and print each result as it arrives."""
    stream = sys.stderr if as_json else sys.stdout
    with stop_on_signal() as stop:
        proof = check_workflow.check(
            project, suite, globs, lambda case: output.print_blocks(case_proof_blocks(case), stream), stop, jobs
        )
    output.print_blocks([proof_total(proof)], stream)
    output.print_problems(proof.problems)
    return proof
