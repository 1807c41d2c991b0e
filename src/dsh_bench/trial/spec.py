"""What a trial is asked to do, and what came of it. Both are plain data, which holds no key."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_bench.agents.base import Fault, Play, Reported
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
    """Without one no agent runs, and the work is a trial's `play` or its `stored` work."""
    judge: JudgeChoice | None = None
    reviews: bool = False
    inherits_env: bool = True
    has_history: bool = False
    """Some cases name a commit, so every installed copy of the project is hidden."""


@dataclass(frozen=True)
class StoredWork:
    """An earlier trial, to be graded again."""

    trial: Trial
    artifacts: Artifacts


@dataclass(frozen=True)
class TrialSpec:
    case: Case
    conditions: Conditions
    number: int = 1
    play: Play | None = None
    """What the scripted model does, or what is done in place of an agent."""
    emptied: tuple[str, ...] = ()
    """Files to empty after such a play, to see whether the case notices."""
    stored: StoredWork | None = None
    keep_as: tuple[str, str, str] | None = None
    """The run, the suite and the name under which the workspace is kept."""

    def with_case(self, whole: Case) -> "TrialSpec":
        """With its case checked out, whose solution then has files to play."""
        plays_solution = self.play is not None and self.play is self.case.solution
        return replace(self, case=whole, play=whole.solution if plays_solution else self.play)


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    artifacts: Artifacts | None = None
    fault: Fault | None = None
    reported: Reported = field(default_factory=Reported)
    judge_lost_count: bool = False
