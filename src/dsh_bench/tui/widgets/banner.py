"""A few lines that never scroll."""

from collections.abc import Iterable

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.reports.blocks import Block
from dsh_bench.tui.text import block_lines, wrapped


class Banner(Widget):
    """Shows lines, and is as high as they are. One that is too long ends in an ellipsis, unless they `wrap`."""

    ALLOW_SELECT = False

    def __init__(self, *, wrap: bool = False) -> None:
        super().__init__()
        self._wrap = wrap
        self._lines: list[Text] = []

    def show(self, blocks: Iterable[Block | Text]) -> None:
        before, self._lines = self._lines, list(block_lines(blocks))
        if before != self._lines:
            self.refresh(layout=self._wrap or len(before) != len(self._lines))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._fitted(width))

    def _fitted(self, width: int) -> list[Text]:
        if not self._wrap:
            return self._lines
        return [piece for line in self._lines for piece in wrapped(line, width)]

    def render_line(self, y: int) -> Strip:
        lines = self._fitted(self.size.width)
        line = lines[y].copy() if y < len(lines) else Text()
        line.truncate(self.size.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)
