"""Defines the form that starts a run."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, Select

from dsh_bench.cases.model import Suite
from dsh_bench.cases.selection import choose_cases
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.text import label, problem_blocks
from dsh_bench.tui.widgets.pane import Pager


class NewRunForm(ModalScreen[tuple[RunRequest, int] | None]):
    """Asks what to run, and returns the request with its number of trials."""

    AUTO_FOCUS = "#start"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", _("Cancel")),
        Binding("down,j", "app.focus_next", show=False),
        Binding("up,k", "app.focus_previous", show=False),
    ]

    def __init__(self, suites: Sequence[Suite], suite_id: str, targets: Mapping[str, str], target: str) -> None:
        """`targets` maps each target's name to its label."""
        super().__init__()
        self._suites = {suite.id: suite for suite in suites}
        suite_options = [(label(" · ".join(dict.fromkeys([suite.id, suite.title]))), suite.id) for suite in suites]
        target_options = [(label(shown), name) for name, shown in targets.items()]
        self._suite = Select(suite_options, value=suite_id, allow_blank=False, compact=True, id="suite")
        self._target = Select(target_options, value=target, allow_blank=False, compact=True, id="target")
        self._cases = Input(placeholder=_("all, or ids and globs such as fix-*"), compact=True, id="cases")
        self._repeat = Input("1", restrict=r"[0-9]{0,4}", compact=True, id="repeat")
        self._preview = Pager()
        self._preview.can_focus = False

    def compose(self) -> ComposeResult:
        names = _("Suite"), _("Cases"), _("Target"), _("Repeats")
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = label(_("New run")), label(_("tab moves · esc closes"))
            with Grid():
                for name, field in zip(names, (self._suite, self._cases, self._target, self._repeat), strict=True):
                    yield from (Label(label(name)), field)
            yield self._preview
            with Horizontal(classes="buttons"):
                yield Button(label(_("Start")), id="start", variant="primary", compact=True)

    @on(Input.Changed)
    @on(Select.Changed)
    def _validate(self) -> tuple[RunRequest, int] | None:
        suite, globs = self._suites[str(self._suite.value)], self._cases.value.replace(",", " ").split()
        try:
            if suite.problems:
                raise BenchError(*suite.problems)
            if not (repeat := int(self._repeat.value or 0)):
                raise refuse(_("Repeats"), _("a case needs at least one trial"))
            cases = choose_cases([suite], globs, ())[suite.id]
        except BenchError as error:
            self._preview.show(problem_blocks(error.problems))
            return None
        count = _("Cases: {cases}. Trials: {trials}.", cases=len(cases), trials=len(cases) * repeat)
        self._preview.show([Line(count), Line(", ".join(case.id for case in cases[:30]), "quiet")])
        request = RunRequest(suites=[suite.id], targets=[str(self._target.value)], cases=globs, repeat=repeat)
        return request, len(cases) * repeat

    @on(Input.Submitted)
    @on(Button.Pressed)
    def _start(self) -> None:
        if choice := self._validate():
            self.dismiss(choice)
