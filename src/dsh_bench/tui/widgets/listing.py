"""Defines a list with a cursor, the base of the tables, the history grid and the transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from dsh_bench.i18n import _
from dsh_bench.tui.text import styled
from dsh_bench.tui.widgets.pane import FilteredPane

Item = TypeVar("Item")


class Listing(FilteredPane, Generic[Item]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select", _("Open"))]
    HEADER_LINES = 0

    @dataclass
    class Highlighted(Message):
        listing: "Listing[Any]"

    @dataclass
    class Selected(Message):
        listing: "Listing[Any]"

    def __init__(self, title: str = "", *, empty: str = "", id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.empty = empty
        self.moved_by_user = False

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def line(self, item: Item) -> Text:
        raise NotImplementedError

    def header(self) -> Text:
        return Text()

    def selectable(self, item: Item) -> bool:
        return True

    def set_items(self, items: Sequence[Item], cursor: int) -> None:
        before, self.items = self.current, items
        self.virtual_size = Size(0, len(items) + self.HEADER_LINES if items else 1)
        self._set_cursor(cursor, 1)
        self.refresh()
        if self.current is not before:
            self.post_message(self.Highlighted(self))

    def go_to(self, index: int, direction: int = 1) -> None:
        before = self.cursor
        self._set_cursor(index, direction)
        if self.cursor != before:
            for line in (before, self.cursor):
                self.refresh_line(line + self.HEADER_LINES)
            self.post_message(self.Highlighted(self))

    def action_move(self, lines: int) -> None:
        self.moved_by_user = True
        self.go_to(self.cursor + lines, 1 if lines > 0 else -1)

    def action_select(self) -> None:
        if self.items:
            self.post_message(self.Selected(self))

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def on_click(self, event: events.Click) -> None:
        """Move the cursor to the click, or open the item if the cursor is already there."""
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self.HEADER_LINES:
            return
        index = offset.y - self.HEADER_LINES + self.scroll_offset.y
        if index < len(self.items):
            self.moved_by_user = True
            self.clicked(index, offset.x)

    def clicked(self, index: int, x: int) -> None:
        if index == self.cursor:
            self.action_select()
        self.go_to(index)

    def render_line(self, y: int) -> Strip:
        index = y - self.HEADER_LINES + self.scroll_offset.y
        if not self.items:
            note = _("Nothing fits the filter.") if self.filter_text else self.empty
            return self.strip(Text(" ") + styled(note, "quiet") if y == 0 else Text())
        if y < self.HEADER_LINES:
            return self.strip(Text(" ") + self.header())
        if index >= len(self.items):
            return self.strip(Text())
        if index != self.cursor:
            return self.strip(Text(" ") + self.line(self.items[index]))
        line = Text.assemble(("▌", "blue")) + self.line(self.items[index])
        return self.strip(line, self.get_component_rich_style("pane--cursor"))

    def _set_cursor(self, index: int, direction: int) -> None:
        index = max(min(index, len(self.items) - 1), 0)
        nearest = (each for each in (index, index + direction, index - direction) if 0 <= each < len(self.items))
        self.cursor = next((each for each in nearest if self.selectable(self.items[each])), index)
        self._scroll_to_cursor()

    def _scroll_to_cursor(self) -> None:
        height = self.size.height - self.HEADER_LINES
        if height > 0:
            top = max(min(self.scroll_offset.y, self.cursor - 1), self.cursor - height + 1, 0)
            if top != self.scroll_offset.y:
                self.scroll_to(y=top, animate=False, immediate=True, force=True)
