"""Folds the event stream into the state that the command line, the terminal UI and the MCP server show."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from dsh_bench.results.store import Run
from dsh_bench.results.trace import Entry
from dsh_bench.runner import events
from dsh_bench.runner.events import RerunRole


@dataclass(eq=False)
class RunProgress:
    """Counts the trials of one run. `role` and `mix` are those of its `RunStarted` event."""

    run: Run
    planned: int = 0
    role: RerunRole | None = None
    mix: tuple[int, ...] = ()
    done: int = 0
    finished: bool = False


@dataclass(frozen=True)
class WaitStatus:
    """Describes a trial's wait for the model endpoint, which began at the clock time `since`."""

    since: float
    pause_s: float
    patience_s: float


@dataclass(eq=False)
class LiveTrial:
    """Holds what a running trial has done so far. A retry starts a new one."""

    run: Run
    case_id: str
    number: int
    since: float
    entries: dict[int, Entry] = field(default_factory=dict)
    latest_entry: Entry | None = None
    revision: int = 0
    """Goes up whenever an entry is added or replaced."""
    tokens: int = 0
    cost_usd: float | None = None
    wait: WaitStatus | None = None


class Progress:
    """Tracks the runs and the running trials of one command. Pass every event to `update`."""

    def __init__(self, stored: Iterable[Run] = (), clock: Callable[[], float] = time.monotonic) -> None:
        """`stored` are runs to show that have already ended."""
        self.clock = clock
        self.batch: list[RunProgress] = []
        """The latest runs that overlapped in time, such as the two targets of a run or the sides of a confirmation."""
        self.notices: list[events.Notice | events.TrialRetried] = []
        self.gates: list[events.GateStarted] = []
        self.rerunning_gate: events.GateStarted | None = None
        """The latest gate that needed a rerun."""
        self.evidence_count = 0
        """How often a confirmation has stored more evidence."""
        self._runs = {id(run): RunProgress(run, finished=True) for run in stored}
        self._live: dict[tuple[int, str, int], LiveTrial] = {}
        self._done_before_gate = 0
        self._started_at: float | None = None
        self._last_trial_ended_at = 0.0
        self._estimate_s = 0.0

    def update(self, event: events.Event) -> None:
        match event:
            case events.Notice():
                self.notices.append(event)
            case events.GateStarted():
                self.gates.append(event)
                self._done_before_gate = self.done
            case events.EvidenceArrived():
                self.evidence_count += 1
            case events.RunStarted():
                self._start_run(event)
            case events.RunFinished():
                self.of(event.run).finished = True
                self._live = {key: trial for key, trial in self._live.items() if trial.run is not event.run}
            case events.TrialStarted():
                self._live[_key(event)] = LiveTrial(event.run, event.case_id, event.number, self.clock())
            case events.AgentActivity() if trial := self._live.get(_key(event)):
                trial.entries[event.entry.number] = trial.latest_entry = event.entry
                trial.tokens, trial.cost_usd = event.usage.total, event.cost_usd
                trial.revision += 1
            case events.TrialRetried():
                self.notices.append(event)
                if event.patience_s is not None and (trial := self._live.get(_key(event))):
                    trial.wait = WaitStatus(self.clock(), event.pause_s, event.patience_s)
            case events.TrialFinished():
                self._live.pop(_key(event), None)
                self.of(event.run).done += 1
                self._last_trial_ended_at = self.clock()

    def drop_live_trials(self) -> None:
        """Forget the running trials, for work that ended in an error and so never finished its runs."""
        self._live = {}

    def of(self, run: Run) -> RunProgress:
        return self._runs[id(run)]

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in self._runs.values()]

    @property
    def first_runs(self) -> list[Run]:
        """The runs that are not reruns of a confirmation or of `why`."""
        return [each.run for each in self._runs.values() if not each.role]

    @property
    def has_reruns(self) -> bool:
        return any(each.role for each in self._runs.values())

    @property
    def live(self) -> list[LiveTrial]:
        """The running trials, as a copy that another thread may draw from."""
        return list(self._live.values())

    @property
    def planned(self) -> int:
        return sum(each.planned for each in self._runs.values())

    @property
    def done(self) -> int:
        return sum(each.done for each in self._runs.values())

    @property
    def reruns_done(self) -> int:
        """The trials that have ended since the latest gate started, or all of them if there is no gate."""
        return self.done - self._done_before_gate

    @property
    def case_count(self) -> int:
        """The number of cases in all runs. It grows during a confirmation, which chooses its cases as it goes."""
        return sum(len(run.card.cases) for run in self.runs)

    @property
    def seconds_left(self) -> float | None:
        """The time left at the pace so far. Until a trial has ended, the last run like this one sets the pace."""
        if self._started_at is None or self.done >= self.planned:
            return None
        if self.done:
            seconds_each = (self._last_trial_ended_at - self._started_at) / self.done
            end = self._last_trial_ended_at + seconds_each * (self.planned - self.done)
        else:
            end = self._started_at + self._estimate_s
        left = end - self.clock()
        return left if left > 0 else None

    @property
    def outage_countdown(self) -> tuple[int, int] | None:
        """The whole seconds until the next try of a waiting trial, and until that trial gives up."""
        waits = [trial.wait for trial in self.live if trial.wait]
        if not waits:
            return None
        first = min(waits, key=lambda wait: wait.since + wait.pause_s)
        waited_s = self.clock() - first.since
        return max(round(first.pause_s - waited_s), 0), max(round(first.patience_s - waited_s), 0)

    def live_trials_of(self, run: Run, case_id: str) -> list[LiveTrial]:
        return [trial for trial in self.live if trial.run is run and trial.case_id == case_id]

    def count_live_reruns(self, run: Run, role: RerunRole, case_id: str) -> int:
        """Count the trials of a case that a confirmation is running now for one side of a comparison."""
        wanted = role, run.card.run_id, run.card.suite_id, case_id
        return sum(
            (self.of(trial.run).role, trial.run.card.run_id, trial.run.card.suite_id, trial.case_id) == wanted
            for trial in self.live
        )

    def _start_run(self, event: events.RunStarted) -> None:
        is_mix = event.role == "mix"
        if not is_mix and all(each.finished for each in self.batch):
            self.batch = []
        self._runs[id(event.run)] = started = RunProgress(event.run, event.trials, event.role, event.mix)
        self.batch.append(started)
        if self._started_at is None:
            self._started_at = self.clock()
        if event.estimate:
            self._estimate_s += event.estimate.duration_ms / 1000
        if event.role and not is_mix and self.gates:
            self.rerunning_gate = self.gates[-1]


def _key(event: events.TrialEvent) -> tuple[int, str, int]:
    return id(event.run), event.case_id, event.number
