"""Builds the report of `bench check`."""

from collections import Counter
from collections.abc import Iterator

from dsh_bench.errors import Exit
from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line
from dsh_bench.results.proof import CaseProof, SuiteProof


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
