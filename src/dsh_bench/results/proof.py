"""Defines what `bench check` finds out about a suite."""

from typing import Literal

from pydantic import Field

from dsh_bench.errors import Exit, Problem
from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.record import Record


class Remark(Record):
    kind: Literal["vacuous", "unpassable", "unproven", "warning"]
    message: str
    """In English. It is translated where it is shown."""
    detail: Reason = NO_REASON


class CaseProof(Record):
    id: str
    status: Literal["proven", "unproven", "vacuous", "unpassable"]
    remarks: list[Remark] = Field(default_factory=list)


class SuiteProof(Record):
    suite_id: str
    cases: list[CaseProof]
    problems: list[Problem]
    """Of the files that could not be read."""

    @property
    def exit_code(self) -> Exit:
        if self.problems:
            return Exit.USAGE
        return Exit.FAILED if any(case.status in ("vacuous", "unpassable") for case in self.cases) else Exit.OK
