"""Two trials of a case over the whole screen, at the step where they part."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from dsh_bench.compare.model import CaseChange
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Heading, Line
from dsh_bench.tui.screens.page import Page
from dsh_bench.tui.shell import Shell
from dsh_bench.tui.widgets.banner import Banner
from dsh_bench.tui.widgets.sides import Side, Sides


class SideBySide(Page):
    ABOUT = _("The sign ≠ marks the first step at which the two trials did something different.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "pane(1)", _("Other side")),
        Binding("t", "trial", _("Trial"), tooltip=_("Open this side's trial")),
    ]

    def __init__(self, shell: Shell, case: CaseChange, sides: list[Side]) -> None:
        super().__init__(shell, _("Side by side"))
        self._case, self._both = case, sides
        self._heading, self._sides = Banner(), Sides()

    def body(self) -> ComposeResult:
        yield from (self._heading, self._sides)

    def on_mount(self) -> None:
        case = self._case
        lines: list[Heading | Line] = [Heading(f"{phrases.word(case.change)} {case.id}", 1, TONES[case.change])]
        if case.failure:
            lines.append(Line(case.failure.partition("\n")[0]))
        if parting := case.parting:
            lines.append(Line(_("The traces part at step {step}:", step=parting.step), "quiet"))
        self._heading.show(lines)
        self._sides.show(self._both)

    def action_trial(self) -> None:
        baseline, candidate = self._both
        side = candidate if self._sides.candidate.has_focus else baseline
        self.shell.open_trial(side.run, self._case.id, side.trial)
