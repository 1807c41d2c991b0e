"""Defines the scrolling panes, and the box that filters one."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Input

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import block_lines, label, wrapped

_LINES_AHEAD = 120


class Pane(ScrollView, can_focus=True, inherit_bindings=False):
    """Has the border, the title and the movement keys of every scrolling pane."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"pane--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", _("Down"), show=False),
        Binding("up,k", "move(-1)", _("Up"), show=False),
        Binding("pagedown,ctrl+d", "page(1)", _("Page down"), show=False),
        Binding("pageup,ctrl+u", "page(-1)", _("Page up"), show=False),
        Binding("home,g", "jump(False)", _("To the top"), show=False),
        Binding("end,G", "jump(True)", _("To the bottom"), show=False),
    ]

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._title = ""
        self.set_title(title)

    @property
    def line_width(self) -> int:
        return self.scrollable_content_region.width

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = label(title)

    def action_move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_jump(self, to_end: bool) -> None:
        self.action_move(self.virtual_size.height * (1 if to_end else -1))

    def strip(self, line: Text, style: Style | None = None) -> Strip:
        style = style or self.rich_style
        if not line:
            return Strip.blank(self.line_width, style)
        return Strip(line.render(self.app.console)).adjust_cell_length(self.line_width).apply_style(style)


class FilteredPane(Pane):
    """Shows only what matches the text typed after `/`."""

    filter_text = ""

    def filter(self, text: str) -> None:
        self.filter_text = text.casefold()
        self.border_subtitle = label(f"/{text}") if text else None
        self.refilter()

    def refilter(self) -> None:
        raise NotImplementedError


class Pager(Pane):
    """Shows wrapped blocks. It lays out little more than has been scrolled to, so a huge text opens at once."""

    def __init__(self, title: str = "", blocks: Iterable[Block | Text] = (), *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self._source = block_lines(blocks)
        self._pending: Iterator[Text] = iter(())
        self._lines: list[Text] = []
        self._wrapped_at = 0

    def show(self, blocks: Iterable[Block | Text]) -> None:
        self._source = block_lines(blocks)
        self.scroll_to(y=0, animate=False, immediate=True)
        self._wrap()

    def on_resize(self) -> None:
        if self.line_width != self._wrapped_at:
            self._wrap()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._lay_out(int(new_value) + _LINES_AHEAD)

    def action_jump(self, to_end: bool) -> None:
        if to_end:
            self._lay_out(sys.maxsize)
        super().action_jump(to_end)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return self.strip(self._lines[index] if index < len(self._lines) else Text())

    def _wrap(self) -> None:
        width = self._wrapped_at = self.line_width
        if width > 0:
            self._source, lines = tee(self._source)
            self._pending = (piece for line in lines for piece in wrapped(line, width))
            self._lines = []
            self._lay_out(self.scroll_offset.y + _LINES_AHEAD)
            self.refresh()

    def _lay_out(self, count: int) -> None:
        self._lines += islice(self._pending, max(count - len(self._lines), 0))
        self.virtual_size = Size(0, len(self._lines))


class FilterBox(Input):
    """Filters a pane as the user types, and removes itself when it loses the focus."""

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
