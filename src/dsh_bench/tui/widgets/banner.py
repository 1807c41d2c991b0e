"""A few lines that never scroll."""

from collections.abc import Iterable

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import block_lines


class Banner(Widget):
    """As high as its lines. One that is too long ends in an ellipsis."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Text] = []

    def show(self, blocks: Iterable[Block | Text]) -> None:
        before, self._lines = self._lines, list(block_lines(blocks))
        if before != self._lines:
            self.refresh(layout=len(before) != len(self._lines))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y].copy() if y < len(self._lines) else Text()
        line.truncate(self.size.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)
