"""Something to read and close: help, a report, or what went wrong."""

from collections.abc import Iterable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import label
from dsh_bench.tui.widgets.pager import Pager


class Reader(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q,question_mark", "dismiss", _("Close"))]

    def __init__(self, title: str, blocks: Iterable[Block], *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._heading, self._blocks = title, blocks

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = label(self._heading), label(_("esc closes"))
            yield Pager(blocks=self._blocks)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()
