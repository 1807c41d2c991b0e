"""Two trials of a case over the whole screen, at the step where they part."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from dsh_bench.compare.model import CaseChange
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Heading, Line
from dsh_bench.reports.comparison import change_cell
from dsh_bench.tui.screens.page import Page
from dsh_bench.tui.shell import Shell
from dsh_bench.tui.side_names import names_table
from dsh_bench.tui.widgets.banner import Banner
from dsh_bench.tui.widgets.sides import Sides, TrialSide
from dsh_bench.workflows.compare import Compared


class SideBySide(Page):
    ABOUT = _("The sign ≠ marks the first step at which the two trials did something different.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "pane(1)", _("Other side")),
        Binding("t", "trial", _("Trial"), tooltip=_("Open this side's trial")),
    ]

    def __init__(self, shell: Shell, compared: Compared, case: CaseChange, sides: list[TrialSide]) -> None:
        super().__init__(shell, _("Side by side"))
        self._compared, self._case, self._both = compared, case, sides
        self._heading, self._sides = Banner(), Sides()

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
        self._sides.show(self._both)

    def action_trial(self) -> None:
        baseline, candidate = self._both
        side = candidate if self._sides.candidate.has_focus else baseline
        self.shell.open_trial(side.run, self._case.id, side.trial)
