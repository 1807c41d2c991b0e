"""The line that `/` opens."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from dsh_bench.i18n import _
from dsh_bench.tui.widgets.pane import FilteredPane


class FilterBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep", _("Keep the filter")),
        Binding("down,up", "keep", show=False),
        Binding("escape", "drop", _("Clear")),
    ]

    def __init__(self, pane: FilteredPane) -> None:
        super().__init__(
            pane.filter_text, placeholder=_("Type to filter. Enter keeps the filter, and Esc clears it."), compact=True
        )
        self.cursor_blink = False
        self._pane = pane

    def on_input_changed(self, event: Input.Changed) -> None:
        self._pane.filter(self.value)

    def on_blur(self) -> None:
        self.remove()

    def action_keep(self) -> None:
        self._pane.filter(self.value)
        self.screen.set_focus(self._pane)

    def action_drop(self) -> None:
        self.value = ""
        self.action_keep()
