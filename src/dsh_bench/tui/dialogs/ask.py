"""A question to answer with yes or no."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import label
from dsh_bench.tui.widgets.pager import Pager


class Ask(ModalScreen[bool]):
    """No has the focus, so that one Enter too many spends nothing."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", _("Yes")),
        Binding("n,escape", "dismiss(False)", _("No")),
        Binding("left,right,h,l", "other", show=False),
    ]

    def __init__(self, question: str, details: Iterable[Block]) -> None:
        super().__init__()
        self._question, self._details = question, details

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = label(self._question)
            yield Pager(blocks=self._details)
            with Horizontal(classes="buttons"):
                yield Button(label(_("Yes (y)")), id="yes", compact=True)
                yield Button(label(_("No (n)")), id="no", compact=True)

    def action_other(self) -> None:
        self.focus_next(Button)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")
