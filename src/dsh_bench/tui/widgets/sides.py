"""The baseline's trial beside the candidate's."""

from dataclasses import dataclass
from typing import Self

from textual.containers import Horizontal

from dsh_bench.compare.model import CaseChange
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.tui.side_names import SideName, side_names
from dsh_bench.tui.widgets.transcript import Transcript
from dsh_bench.workflows.compare import Compared


@dataclass(frozen=True)
class TrialSide:
    name: SideName
    run: Run
    trial: Trial | None
    artifacts: Artifacts | None
    parts_at: int | None

    @classmethod
    def read_both(cls, compared: Compared, case: CaseChange) -> list[Self]:
        parting = case.parting
        marks = (parting.before_entry, parting.after_entry) if parting else (None, None)
        names, runs = side_names(compared), (compared.baseline, compared.candidate)
        return [
            cls(name, run, trial, run.artifacts(case.id, trial.number) if trial else None, mark)
            for name, run, trial, mark in zip(names, runs, compared.telling_trials(case.id), marks, strict=True)
        ]

    @property
    def title(self) -> str:
        outcome = phrases.word(self.trial.outcome if self.trial else "not-run")
        return f"{self.name.role} · {outcome} · {self.name.brief}"


class Sides(Horizontal):
    def __init__(self) -> None:
        self.baseline, self.candidate = Transcript(_("baseline")), Transcript(_("candidate"))
        super().__init__(self.baseline, self.candidate)

    def show(self, sides: list[TrialSide]) -> None:
        for pane, side in zip((self.baseline, self.candidate), sides, strict=True):
            pane.retitle(side.title)
            pane.show(side.artifacts, side.parts_at)
