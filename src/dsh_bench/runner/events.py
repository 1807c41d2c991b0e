"""Defines the one stream of events that every front end follows. They arrive on the thread that started the run."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from dsh_bench.compare.model import Comparison
from dsh_bench.reasons import Reason
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.results.trace import Entry, Usage

RerunRole = Literal["baseline", "candidate", "mix"]


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Estimate:
    duration_ms: int
    cost_usd: float | None


@dataclass(frozen=True)
class RunStarted:
    run: Run
    """Its scorecard fills as trials finish."""
    trials: int
    """How many are planned. For a confirmation, 0: it decides as it goes."""
    estimate: Estimate | None = None
    role: RerunRole | None = None
    """`baseline` or `candidate`, where these are the reruns of a confirmation, and `mix` for those of `why`."""
    mix: tuple[int, ...] = ()
    """The numbers of the changes that a mix has."""


@dataclass(frozen=True)
class GateStarted:
    """A gate has compared two runs, and now confirms that comparison. It may need no rerun."""

    comparison: Comparison
    baseline: Run
    candidate: Run
    gate_on: Collection[str] | None


@dataclass(frozen=True)
class EvidenceArrived:
    """A confirmation has stored another trial, so comparing again may give a new result."""


@dataclass(frozen=True)
class TrialEvent:
    run: Run
    case_id: str
    number: int


@dataclass(frozen=True)
class TrialStarted(TrialEvent):
    pass


@dataclass(frozen=True)
class AgentActivity(TrialEvent):
    entry: Entry
    """A tool call comes twice under the same number: when it is made, and with its result."""
    usage: Usage
    cost_usd: float | None


@dataclass(frozen=True)
class TrialRetried(TrialEvent):
    reason: Reason
    pause_s: float = 0.0
    patience_s: float | None = None
    """Set in an outage: how much longer the trial will wait at most, this pause included."""


@dataclass(frozen=True)
class TrialFinished(TrialEvent):
    trial: Trial


@dataclass(frozen=True)
class RunFinished:
    run: Run


Event = (
    Notice
    | GateStarted
    | EvidenceArrived
    | RunStarted
    | TrialStarted
    | AgentActivity
    | TrialRetried
    | TrialFinished
    | RunFinished
)
Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """Drop an event, for a caller that only wants the result."""
