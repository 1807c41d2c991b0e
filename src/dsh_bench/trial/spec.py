"""Defines what a trial is asked to do, and what came of it. Both are plain data, which holds no key."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_bench.agents.base import Fault, Play, RuntimeReport
from dsh_bench.cases.model import Case
from dsh_bench.judge.choice import JudgeChoice
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.snapshot import Snapshot


@dataclass(frozen=True)
class Conditions:
    """What all the trials of one run share."""

    suite_folder: Path
    target: str = ""
    snapshot: Snapshot | None = None
    """The agent. Only `RunAgent` needs one."""
    judge: JudgeChoice | None = None
    reviews: bool = False
    inherits_env: bool = True
    has_history: bool = False
    """Some cases name a commit, so every installed copy of the project is hidden."""


@dataclass(frozen=True)
class RunAgent:
    """Gives the case's task to the agent."""

    play: Play | None = None
    """What the model does, if it is the scripted one."""


@dataclass(frozen=True)
class PlaySolution:
    """Applies a case's solution, or its mistake, with no agent."""

    play: Play | None
    """None does nothing."""
    emptied: tuple[str, ...] = ()
    """Files to empty afterwards, to see whether the case notices."""


@dataclass(frozen=True)
class RestoreStored:
    """Puts an earlier trial's work back, to grade it again."""

    trial: Trial
    artifacts: Artifacts


Work = RunAgent | PlaySolution | RestoreStored


@dataclass(frozen=True)
class TrialSpec:
    case: Case
    conditions: Conditions
    work: Work
    number: int = 1
    keep_as: tuple[str, str, str] | None = None
    """The run, the suite and the name under which the workspace is kept."""

    def with_case(self, checked_out: Case) -> "TrialSpec":
        """Return the spec with its case checked out, whose solution then has files to play."""
        work = self.work
        if not isinstance(work, RestoreStored) and work.play is not None and work.play is self.case.solution:
            work = replace(work, play=checked_out.solution)
        return replace(self, case=checked_out, work=work)


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    artifacts: Artifacts | None = None
    fault: Fault | None = None
    reported: RuntimeReport = field(default_factory=RuntimeReport)
    judge_usage_missing: bool = False
