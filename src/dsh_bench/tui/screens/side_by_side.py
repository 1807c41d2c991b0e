"""Shows the baseline's trial of a case beside the candidate's, at the step where they part."""

from dataclasses import dataclass
from typing import ClassVar, Self

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from dsh_bench.compare.model import CaseChange
from dsh_bench.compare.setups import JOBS
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Heading, Line, Table, one_line
from dsh_bench.reports.comparison import change_cell
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.transcript import Transcript
from dsh_bench.workflows.compare import Compared

_MAX_VALUE_CHARS = 24


@dataclass(frozen=True)
class SideName:
    """Tells one run of a comparison from the other, even where they have the same target."""

    role: str
    target: str
    pinned: str
    when: str
    value: str
    """Its value of the first setting that differs."""
    brief: str
    """Only what differs from the other side, the most telling first."""


def side_names(compared: Compared) -> list[SideName]:
    cards = compared.baseline.card, compared.candidate.card
    changes = [each for each in compared.comparison.setup_changes if each.field != JOBS]
    same_target = cards[0].setup.target == cards[1].setup.target
    same_day = cards[0].started_at[:10] == cards[1].started_at[:10]
    same_minute = phrases.when(cards[0].started_at) == phrases.when(cards[1].started_at)
    values = ["", ""]
    if same_target and (setting := next((each for each in changes if each.change == "set"), None)):
        name = "" if setting.field == "model" else f"{phrases.change_name(setting.field)}: "
        values = [name + one_line(value or _("none"), _MAX_VALUE_CHARS) for value in (setting.before, setting.after)]
    if values[0] == values[1]:  # They differ only in what was cut off.
        values = ["", ""]
    names = []
    for role, card, value in zip((_("baseline"), _("candidate")), cards, values, strict=True):
        setup, pinned = card.setup, _("pinned") if card.is_pin else ""
        when = phrases.when(card.started_at) + (card.started_at[16:19] if same_minute else "")
        target = phrases.short_target_of(setup)
        telling = [pinned, value, when[11:] if same_day else when[5:]] if same_target else [setup.target, pinned]
        names.append(SideName(role, target, pinned, when, value, " · ".join(filter(None, telling))))
    return names


def names_table(compared: Compared, *, with_ids: bool) -> Table:
    rows: list[list[str | Line]] = []
    for name, run in zip(side_names(compared), (compared.baseline, compared.candidate), strict=True):
        notes = [name.pinned, "" if run.card.complete else _("incomplete"), name.value]
        note = Line(" · ".join(filter(None, notes)), "plain" if run.card.complete else "warn")
        run_id = Line(run.card.run_id if with_ids else "", "quiet")
        rows.append([Line(name.role, "quiet"), name.target, name.when, note, run_id])
    return Table([], rows)


@dataclass(frozen=True)
class TrialSide:
    """Holds the trial that stands for one side, and the entry at which it parts from the other."""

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


class TranscriptPair(Horizontal):
    def __init__(self) -> None:
        self.baseline, self.candidate = Transcript(_("baseline")), Transcript(_("candidate"))
        super().__init__(self.baseline, self.candidate)

    def show(self, sides: list[TrialSide]) -> None:
        for pane, side in zip((self.baseline, self.candidate), sides, strict=True):
            pane.set_title(side.title)
            pane.show(side.artifacts, side.parts_at)


class SideBySideScreen(Page):
    ABOUT = _("The sign ≠ marks the first step at which the two trials did something different.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "pane(1)", _("Other side")),
        Binding("t", "trial", _("Trial"), tooltip=_("Open this side's trial")),
    ]

    def __init__(self, controller: Controller, compared: Compared, case: CaseChange, sides: list[TrialSide]) -> None:
        super().__init__(controller, _("Side by side"))
        self._compared, self._case, self._trial_sides = compared, case, sides
        self._heading, self._sides = Banner(), TranscriptPair()

    def body(self) -> ComposeResult:
        yield from (self._heading, self._sides)

    def on_mount(self) -> None:
        case, change = self._case, change_cell(self._case)
        lines: list[Block] = [Heading(f"{change.text} {case.id}", 1, change.tone)]
        if case.failure:
            lines.append(Line(phrases.first_line(case.failure)))
        lines.append(names_table(self._compared, with_ids=self.is_wide))
        if parting := case.parting:
            lines.append(Line(_("The traces part at step {step}:", step=parting.step), "quiet"))
        self._heading.show(lines)
        self._sides.show(self._trial_sides)

    def action_trial(self) -> None:
        baseline, candidate = self._trial_sides
        side = candidate if self._sides.candidate.has_focus else baseline
        self.controller.open_trial(side.run, self._case.id, side.trial)
