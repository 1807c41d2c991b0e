"""Text to read and scroll."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import block_lines, wrapped
from dsh_bench.tui.widgets.pane import Pane

_LINES_AHEAD = 120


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
