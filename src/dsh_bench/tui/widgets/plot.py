"""A bar for each run, in line with the grid's columns."""

from collections.abc import Callable

from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.results.scorecard import RunHead
from dsh_bench.tui.text import BARS, fit, joined
from dsh_bench.tui.widgets.grid import Grid


class Plot(Widget):
    ALLOW_SELECT = False

    def __init__(
        self,
        grid: Grid,
        title: str,
        value: Callable[[RunHead], float | None],
        phrase: Callable[[float], str],
        top: float | None = None,
    ) -> None:
        """Without a `top`, the scale ends at the highest bar in view."""
        super().__init__()
        self._grid, self.title, self._value, self._phrase, self._top = grid, title, value, phrase, top

    def render_line(self, y: int) -> Strip:
        grid, height = self._grid, self.size.height
        values = {column: self._value(grid.runs[column].outline) for column in grid.in_view}
        top = self._top or max((value or 0 for value in values.values()), default=0)
        scale = ""
        if y == 0 and top:
            scale = self._phrase(top)
        elif y == height - 1 and top:
            scale = self._phrase(0)
        title = fit(self.title if y == 0 else "", max(grid.label_width - len(scale) - 1, 0))
        pieces, width = [(f" {title}", "bold"), (f"{scale}{'┤' if scale else '│'}", "dim")], grid.cell_width
        for column, value in values.items():
            eighths = round((value or 0) / (top or 1) * height * len(BARS)) - (height - 1 - y) * len(BARS)
            if eighths > 0:
                symbol = BARS[min(eighths, len(BARS)) - 1]
            elif y < height - 1:
                symbol = " "
            else:
                symbol = "·" if value is None else "_"
            bar = symbol * max(width * 2 // 3, 1)
            pieces.append((bar.center(width), "magenta" if column == grid.column else "blue"))
        line = joined(pieces)
        return Strip(line.render(self.app.console)).adjust_cell_length(self.size.width).apply_style(self.rich_style)
