"""Reads stored runs in outline: their totals, and each case's outcome without its trials."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import from_json

from dsh_bench.results.migrations import DAMAGE, upgrade_head
from dsh_bench.results.record import VERSION, Record
from dsh_bench.results.scorecard import CaseOutcome, RunHead
from dsh_bench.results.store import read_run


class Cell(Record):
    id: str
    outcome: CaseOutcome


class RunOutline(RunHead):
    cases: list[Cell]


@dataclass
class PastRun:
    outline: RunOutline
    path: Path
    setup_changes: list[str]
    """The fields that differ from the suite's run before it."""

    def document(self, *, with_cases: bool) -> dict[str, object]:
        card = self.outline
        head = card.model_dump(
            mode="json", include={"run_id", "suite_id", "started_at", "complete", "filtered", "summary"}
        )
        setup = {"target": card.setup.target, "scripted": card.setup.scripted, "setupChanges": self.setup_changes}
        return head | setup | ({"cases": {cell.id: cell.outcome for cell in card.cases}} if with_cases else {})


def read_outline(path: Path) -> RunOutline:
    with suppress(OSError, *DAMAGE):
        data = path.read_bytes()
        outline = RunOutline.model_validate_json(data)
        if outline.finished_at and outline.version == VERSION:
            return outline
        if outline.finished_at and outline.version in range(1, VERSION):
            head = from_json(data) | {"cases": outline.cases}
            return RunOutline.model_validate(upgrade_head(head))
    # Unfinished, of another tool or a newer release, or damaged: the full reader knows what to do, or what to say.
    return RunOutline.model_validate_json(read_run(path).card.model_dump_json())
