"""Implements `bench check`."""

import sys
from collections import Counter
from collections.abc import Iterator

import typer

from dsh_bench.cli import output
from dsh_bench.cli.arguments import CheckArgs
from dsh_bench.cli.namespace import enter_shared_namespace
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.errors import Exit
from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line
from dsh_bench.results.proof import CaseProof, SuiteProof
from dsh_bench.settings.project import Project
from dsh_bench.workflows import check as check_workflow


def check(args: CheckArgs) -> None:
    project = open_project(cluster=args.cluster)
    enter_shared_namespace(project)
    proof = prove(project, args.suite, args.case or [], args.as_json, args.jobs)
    if args.as_json:
        output.print_json(proof.model_dump(mode="json"))
    if proof.exit_code == Exit.OK:
        output.print_next_step(f"bench run {args.suite}", _("add --target scripted to run without a key"), args.cluster)
    else:
        output.print_next_step(f"bench check {args.suite}", _("check again once that is fixed"), args.cluster)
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


def case_proof_blocks(proof: CaseProof) -> Iterator[Block]:
    yield Line(f"{phrases.word(proof.status):>10}  {proof.id}", TONES[proof.status])
    for remark in proof.remarks:
        message = _("warning: {message}", message=_(remark.message)) if remark.kind == "warning" else _(remark.message)
        yield Line(message, "warn" if remark.kind == "warning" else "plain", 6)
        if remark.detail:
            yield Code(worded(remark.detail), indent=6)


def proof_total(proof: SuiteProof) -> Heading:
    statuses = Counter(case.status for case in proof.cases)
    counts = ", ".join(f"{count} {phrases.word(status).lower()}" for status, count in statuses.items())
    return Heading(f"{proof.suite_id}: {counts or _('broken')}", 2, "good" if proof.exit_code == Exit.OK else "bad")
