"""What the event stream has said so far, in the shape that screens draw."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Line
from dsh_bench.results.store import Run
from dsh_bench.results.trace import Entry
from dsh_bench.runner import events


@dataclass
class LiveTrial:
    run: Run
    case_id: str
    number: int
    since: float
    entries: dict[int, Entry] = field(default_factory=dict)
    tokens: int = 0
    cost_usd: float | None = None
    revision: int = 0
    waits_until: float | None = None
    """While it waits out an outage, when it will try again."""
    gives_up_at: float = 0.0


@dataclass
class Progress:
    clock: Callable[[], float] = time.monotonic
    runs: list[Run] = field(default_factory=list)
    roles: dict[int, str] = field(default_factory=dict)
    """The side that each rerun of a confirmation stands for, or `mix`, by `id(run)`."""
    mixes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """The changes that each mix of `why` has, by `id(run)`."""
    gates: list[events.GateStarted] = field(default_factory=list)
    rerunning: events.GateStarted | None = None
    """The latest gate that needed a rerun."""
    explains: str | None = None
    """The case that `why` looks into."""
    live: dict[tuple[int, str, int], LiveTrial] = field(default_factory=dict)
    notices: list[Line] = field(default_factory=list)
    planned: int = 0
    done: int = 0
    rounds: int = 0
    """How often a confirmation has stored more evidence."""
    _done_before_reruns: int = 0
    _since: float | None = None
    _last_finish: float = 0.0
    _estimate_s: float = 0.0

    @property
    def first_runs(self) -> list[Run]:
        """The runs that are not a confirmation's reruns."""
        return [run for run in self.runs if id(run) not in self.roles]

    @property
    def case_count(self) -> int:
        """It grows during a confirmation, which chooses its cases as it goes."""
        return sum(len(run.card.cases) for run in self.runs)

    @property
    def rerun_sentence(self) -> str:
        if self.explains:
            return _("Finding out why {case} got worse. Trials done: {count}.", case=self.explains, count=self.done)
        return _("Confirming. Reruns done: {count}.", count=self.done - self._done_before_reruns)

    @property
    def seconds_left(self) -> float | None:
        """The time left at the pace so far. Until a trial has ended, the last run like this one sets the pace."""
        if self._since is None or self.done >= self.planned:
            return None
        if self.done:
            end = self._last_finish + (self._last_finish - self._since) / self.done * (self.planned - self.done)
        else:
            end = self._since + self._estimate_s
        return left if (left := end - self.clock()) > 0 else None

    @property
    def wait(self) -> tuple[float, float] | None:
        """In an outage, the whole seconds until the next try, and until that trial gives up."""
        waits = [(trial.waits_until, trial.gives_up_at) for trial in self.live.values() if trial.waits_until]
        if not waits:
            return None
        (next_try, give_up), now = min(waits), self.clock()
        return max(round(next_try - now), 0), max(round(give_up - now), 0)

    def take(self, event: events.Event) -> None:
        match event:
            case events.Notice():
                self.notices.append(Line(event.text, "quiet"))
            case events.GateStarted():
                self.gates.append(event)
                self._done_before_reruns = self.done
            case events.EvidenceArrived():
                self.rounds += 1
            case events.RunStarted():
                self.runs.append(event.run)
                self.planned += event.trials
                if self._since is None:
                    self._since = self.clock()
                if event.estimate:
                    self._estimate_s += event.estimate.duration_ms / 1000
                if event.role:
                    self.roles[id(event.run)] = event.role
                if event.role == "mix":
                    self.mixes[id(event.run)] = event.mix
                elif event.role and self.gates:
                    self.rerunning = self.gates[-1]
            case events.RunFinished():
                self.live = {key: trial for key, trial in self.live.items() if trial.run is not event.run}
            case events.TrialStarted():
                self.live[_key(event)] = LiveTrial(event.run, event.case_id, event.number, self.clock())
            case events.AgentActivity() if trial := self.live.get(_key(event)):
                trial.entries[event.entry.number] = event.entry
                trial.tokens, trial.cost_usd = event.usage.total, event.cost_usd
                trial.revision += 1
            case events.TrialRetried():
                reason = phrases.first_line(event.reason)
                self.notices.append(Line(_("Retrying {case}: {reason}", case=event.case_id, reason=reason), "warn"))
                if event.patience_s is not None and (trial := self.live.get(_key(event))):
                    now = self.clock()
                    trial.waits_until, trial.gives_up_at = now + event.pause_s, now + event.patience_s
            case events.TrialFinished():
                self.live.pop(_key(event), None)
                self.done += 1
                self._last_finish = self.clock()

    def working_on(self, run: Run, case_id: str) -> list[LiveTrial]:
        return [trial for trial in self.live.values() if trial.run is run and trial.case_id == case_id]

    def reruns_in_hand(self, run: Run, role: str, case_id: str) -> int:
        """How many trials a confirmation is running now for this side."""
        wanted = role, run.card.run_id, run.card.suite_id, case_id
        return sum(
            (self.roles.get(id(each.run)), each.run.card.run_id, each.run.card.suite_id, each.case_id) == wanted
            for each in self.live.values()
        )

    def label(self, run: Run) -> str:
        """What tells this run from the others."""
        if id(run) in self.mixes:
            return phrases.mix_label(self.mixes[id(run)])
        roles = {"baseline": _("baseline rerun"), "candidate": _("candidate rerun")}
        if role := self.roles.get(id(run)):
            return roles[role]
        several_suites = len({each.card.suite_id for each in self.runs}) > 1
        return f"{run.card.suite_id} {run.card.setup.target}" if several_suites else run.card.setup.target


def _key(event: events.TrialEvent) -> tuple[int, str, int]:
    return id(event.run), event.case_id, event.number
