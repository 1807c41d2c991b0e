"""Draws the grid of cases by runs, and the bar plots that line up with its columns."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, one_line
from dsh_bench.reports.terminal import STYLES
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import RunHead
from dsh_bench.tui.text import BARS, fit, join_styled
from dsh_bench.tui.widgets.listing import Listing

_MAX_CELL_WIDTH = 24
_MIN_LABEL_WIDTH = 20
"""The least width of the case ids' column, since the plots above put their titles and scales there."""


class HistoryGrid(Listing[str]):
    """Shows a row for each case id, and a column for each run. The cursor moves both ways."""

    HEADER_LINES = 1
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", _("Older run"), show=False),
        Binding("right,l", "step(1)", _("Newer run"), show=False),
        Binding("shift+left,H", "step_pages(-1)", _("A page of older runs"), show=False),
        Binding("shift+right,L", "step_pages(1)", _("A page of newer runs"), show=False),
    ]

    def __init__(self, title: str, *, empty: str) -> None:
        super().__init__(title, empty=empty)
        self.runs: Sequence[PastRun] = ()
        self.column = 0
        self._first = 0
        self._ids: list[str] = []
        self._longest_id = 0
        self._outcomes: dict[int, dict[str, str]] = {}

    @property
    def label_width(self) -> int:
        return min(max(self._longest_id + 2, _MIN_LABEL_WIDTH), self.line_width // 3)

    @property
    def cell_width(self) -> int:
        return max(min((self.line_width - self.label_width - 1) // max(len(self.runs), 1), _MAX_CELL_WIDTH), 2)

    @property
    def in_view(self) -> range:
        """The columns that fit, moved as little as keeps the cursor among them."""
        count = max((self.line_width - self.label_width - 1) // self.cell_width, 1)
        self._first = max(min(self._first, self.column, len(self.runs) - count), self.column - count + 1, 0)
        return range(self._first, min(self._first + count, len(self.runs)))

    def show(self, runs: Sequence[PastRun], case_ids: list[str]) -> None:
        self.runs, self._ids, self._outcomes, self.column = runs, case_ids, {}, max(len(runs) - 1, 0)
        self._longest_id = max(map(cell_len, case_ids), default=0)
        self.refilter()
        self.post_message(self.Highlighted(self))

    def outcome(self, column: int, case_id: str) -> str | None:
        if column not in self._outcomes:
            self._outcomes[column] = {cell.id: cell.outcome for cell in self.runs[column].outline.cases}
        return self._outcomes[column].get(case_id)

    def refilter(self) -> None:
        ids = [each for each in self._ids if self.filter_text in each.casefold()]
        self.set_items(ids, ids.index(self.current) if self.current in ids else 0)

    def action_step(self, columns: int) -> None:
        self.column = max(min(self.column + columns, len(self.runs) - 1), 0)
        self.refresh()
        self.post_message(self.Highlighted(self))

    def action_step_pages(self, pages: int) -> None:
        self.action_step(pages * len(self.in_view))

    def on_resize(self) -> None:
        self.post_message(self.Highlighted(self))

    def clicked(self, index: int, x: int) -> None:
        column = self.in_view.start + (x - 1 - self.label_width) // self.cell_width
        if column in self.in_view and column != self.column:
            self.action_step(column - self.column)
            self.go_to(index)
        else:
            super().clicked(index, x)

    def header(self) -> Text:
        pieces, width = [(fit(_("case"), self.label_width), "dim")], self.cell_width
        numbered = width > len(str(len(self.runs))) + 1
        for column in self.in_view:
            title = "*" if self.runs[column].setup_changes else ""
            if numbered:
                title += str(column + 1)
            elif column == self.column:
                title = "▼"
            pieces.append((title.center(width), "bold" if column == self.column else "dim"))
        return join_styled(pieces)

    def line(self, item: str) -> Text:
        pieces, width = [(fit(one_line(item), self.label_width - 1) + " ", "")], self.cell_width
        cursor = self.column if item == self.current else None
        for column in self.in_view:
            outcome = self.outcome(column, item)
            symbol, style = (phrases.SYMBOLS[outcome], STYLES[TONES[outcome]]) if outcome else (" ", "")
            if outcome and width > 11:
                symbol = f"{symbol} {phrases.word(outcome)}"
            chosen = column == cursor
            cell = f"[{symbol}]" if chosen and width > 2 else symbol
            gap = width - cell_len(cell)
            left, right = " " * (gap // 2), " " * (gap - gap // 2)
            if chosen:
                pieces += [(left, ""), (cell, f"{style} reverse bold"), (right, "")]
            else:
                pieces.append((left + cell + right, style))
        return join_styled(pieces)


class Plot(Widget):
    """Draws a bar for each run that the grid has in view."""

    ALLOW_SELECT = False

    def __init__(
        self,
        grid: HistoryGrid,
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
        line = join_styled(pieces)
        return Strip(line.render(self.app.console)).adjust_cell_length(self.size.width).apply_style(self.rich_style)
