"""Choosing one of a suite's runs."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from dsh_bench.i18n import _
from dsh_bench.results.history import PastRun
from dsh_bench.tui.text import label
from dsh_bench.tui.widgets.filter_box import FilterBox
from dsh_bench.tui.widgets.run_rows import RunRows


class PickRun(ModalScreen[PastRun | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", _("Close")),
        Binding("slash", "filter", _("Filter")),
    ]

    def __init__(self, title: str, runs: Sequence[PastRun], current_id: str) -> None:
        super().__init__(classes="large")
        self._heading, self._runs, self._current_id = title, runs, current_id
        self._rows = RunRows("", empty=_("There are no runs yet."))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = label(self._heading)
            dialog.border_subtitle = label(_("enter chooses · / filters · esc closes"))
            yield self._rows

    def on_mount(self) -> None:
        self._rows.show(self._runs[::-1], lambda run: run.outline.run_id == self._current_id)

    async def action_filter(self) -> None:
        await self.query_one(".dialog").mount(box := FilterBox(self._rows))
        self.set_focus(box)

    def on_listing_selected(self) -> None:
        self.dismiss(self._rows.current)
