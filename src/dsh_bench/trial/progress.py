"""Defines the messages that a running trial posts."""

from dataclasses import dataclass

from dsh_bench.agents.retrying import Pause
from dsh_bench.reasons import Reason
from dsh_bench.results.trace import Entry, Usage
from dsh_bench.trial.spec import TrialResult


@dataclass(frozen=True)
class Preparing:
    """The case's `prepare` line has to run first."""


@dataclass(frozen=True)
class Started:
    pass


@dataclass(frozen=True)
class Activity:
    entry: Entry
    usage: Usage
    cost_usd: float | None


@dataclass(frozen=True)
class Retried:
    reason: Reason
    pause: Pause


@dataclass(frozen=True)
class Graded:
    """The result without its review, so that a stop during the review loses nothing."""

    result: TrialResult


TrialProgress = Preparing | Started | Activity | Retried | Graded


@dataclass(frozen=True)
class Ended:
    """A trial's last message. Nothing of it is left running."""

    error: BaseException | None = None


Message = TrialProgress | TrialResult | Ended
