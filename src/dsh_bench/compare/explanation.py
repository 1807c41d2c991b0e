"""Defines the result of `bench why`."""

from typing import Literal

from pydantic import Field, computed_field

from dsh_bench.compare.model import Difference, Side
from dsh_bench.errors import Exit
from dsh_bench.reasons import Reason
from dsh_bench.results.record import Record
from dsh_bench.targets.difference import SetupChange

Result = Literal["one", "only", "both", "either", "no-drop", "baseline-worse", "unchanged", "undecided"]
"""`only` is the one change that there is. With `unchanged` there is none."""


class Cause(Record):
    part: str
    """A setting, a file or a plugin."""
    diff: str
    is_plugin: bool = False
    changes: list[SetupChange]


class Finding(Record):
    cases: list[str]
    result: Result
    causes: list[Cause] = Field(default_factory=list)
    """If it is `undecided`, those that are not ruled out."""


class CaseDifference(Difference):
    case: str


class Explanation(Record):
    schema_name: Literal["dsh-bench/why"] = Field(default="dsh-bench/why", alias="schema")
    suite_id: str
    baseline: Side
    candidate: Side
    changes: int = 0
    """How many there were to choose from."""
    findings: list[Finding] = Field(default_factory=list)
    behaviour: list[CaseDifference] = Field(default_factory=list)
    other_cases: list[str] = Field(default_factory=list)
    """They got worse too, and were not looked into."""
    trials: int = 0
    spent_usd: float = 0.0
    unstartable: list[Reason] = Field(default_factory=list)
    """Why some mixes could not be run."""
    obstacles: list[Reason] = Field(default_factory=list)
    interrupted: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def causes(self) -> list[Cause]:
        named = (cause for finding in self.findings if finding.result != "undecided" for cause in finding.causes)
        return list({(cause.part, cause.diff): cause for cause in named}.values())

    @property
    def exit_code(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return (
            Exit.OK
            if all(finding.causes and finding.result != "undecided" for finding in self.findings)
            else Exit.NO_VERDICT
        )
