"""Defines a table that drops columns as it narrows, and the table of past runs.

Textual's DataTable cannot drop columns, and measures every cell: 2.3 s to show 10,000 rows, against 0.03 s here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rich.cells import cell_len
from rich.text import Text

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Heading, Line, Tone, one_line
from dsh_bench.reports.history import run_notes
from dsh_bench.reports.terminal import STYLES
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import Summary
from dsh_bench.tui.text import fit, join_styled
from dsh_bench.tui.widgets.listing import Listing

Item = TypeVar("Item")
Cells = Sequence[str | Line | Text]
_GAP = 2


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    """0 hides the column."""
    right: bool = False
    grow: int = 0
    """Its share of the spare width."""
    drop: int = 0
    """Its turn to be dropped as the table narrows: the highest goes first, and 0 always stays."""


class ListTable(Listing[Item]):
    """Shows a row for each item, and a section for each `Heading`. `cells` is called only for rows in view."""

    HEADER_LINES = 1

    def __init__(
        self,
        title: str,
        columns: Sequence[Column],
        cells: Callable[[Item], Cells],
        search_text: Callable[[Item], str],
        *,
        empty: str = "",
        id: str | None = None,
    ) -> None:
        """`search_text` gives the text of an item that the filter searches."""
        super().__init__(title, empty=empty, id=id)
        self._columns, self._cells, self._search_text = columns, cells, search_text
        self._all_items: Sequence[Item] = ()
        self._widths: tuple[int, dict[int, int]] = (-1, {})

    def show(self, items: Sequence[Item], cursor: Callable[[Item], bool] | None = None) -> None:
        """Show the items, with the cursor on the first that `cursor` accepts. Without one, it stays on its line."""
        self._all_items = items
        if self.filter_text:
            items = [
                item
                for item in items
                if self.selectable(item) and self.filter_text in self._search_text(item).casefold()
            ]
        index = self.cursor
        if cursor:
            index = next((i for i, item in enumerate(items) if cursor(item)), 0)
        self.set_items(items, index)

    def set_columns(self, columns: Sequence[Column]) -> None:
        self._columns, self._widths = columns, (-1, {})

    def refilter(self) -> None:
        current = self.current
        self.show(self._all_items, lambda item: item is current)

    def selectable(self, item: Item) -> bool:
        return not isinstance(item, Heading)

    def header(self) -> Text:
        return self._row([Line(column.title, "quiet") for column in self._columns])

    def line(self, item: Item) -> Text:
        if isinstance(item, Heading):
            title = f"── {one_line(item.text)} "
            return Text.assemble((title, f"bold {STYLES[item.tone]}"), ("─" * self.line_width, "dim"))
        return self._row(self._cells(item))

    def _row(self, cells: Cells) -> Text:
        row, pieces = Text(), list[tuple[str, str]]()
        for index, width in self._column_widths().items():
            cell = cells[index]
            if isinstance(cell, Text):
                cell = cell.copy()
                cell.truncate(width, overflow="ellipsis", pad=True)
                row, pieces = row + join_styled(pieces) + cell, [(" " * _GAP, "")]
                continue
            text, style = (cell, "") if isinstance(cell, str) else (cell.text, STYLES[cell.tone])
            pieces.append((fit(one_line(text), width, right=self._columns[index].right) + " " * _GAP, style))
        return row + join_styled(pieces) if row else join_styled(pieces)

    def _column_widths(self) -> dict[int, int]:
        """Return the width of each column that there is room for."""
        room, columns = self.line_width, self._columns
        if self._widths[0] != room:
            widths = {i: max(each.width, cell_len(each.title)) for i, each in enumerate(columns) if each.width}
            for index in sorted((i for i in widths if columns[i].drop), key=lambda i: -columns[i].drop):
                if sum(widths.values()) + _GAP * len(widths) > room:
                    del widths[index]
            left = room - sum(widths.values()) - _GAP * len(widths)
            shares = sum(columns[index].grow for index in widths) or 1
            self._widths = room, {i: max(width + left * columns[i].grow // shares, 1) for i, width in widths.items()}
        return self._widths[1]


class RunTable(ListTable[PastRun]):
    def __init__(self, title: str, *, empty: str = "") -> None:
        super().__init__(title, _run_columns(()), self._cells_of, _run_search_text, empty=empty)
        self.pinned_id: str | None = None

    def show(self, items: Sequence[PastRun], cursor: Callable[[PastRun], bool] | None = None) -> None:
        self.set_columns(_run_columns(items))
        super().show(items, cursor)

    def _cells_of(self, run: PastRun) -> Cells:
        card, summary = run.outline, run.outline.summary
        notes = [_("pinned") if card.run_id == self.pinned_id else "", run_notes(run)]
        return [
            phrases.when(card.started_at),
            phrases.short_target_of(card.setup),
            Line(f"{summary.passed}/{summary.total}", summary_tone(summary)),
            phrases.duration(summary.duration_ms),
            phrases.run_cost(card),
            Line("; ".join(filter(None, notes)), "quiet" if card.complete else "warn"),
        ]


def _run_columns(runs: Sequence[PastRun]) -> list[Column]:
    return [
        Column(_("started (UTC)"), 16),
        Column(_("target"), 19, grow=1),
        Column(_("passed"), 7, right=True),
        Column(_("time"), 6, right=True, drop=3),
        Column(_("cost"), 10 if any(run.outline.setup.scripted for run in runs) else 7, right=True, drop=2),
        Column(" ", 16, grow=1, drop=1),
    ]


def summary_tone(summary: Summary) -> Tone:
    if summary.failed:
        return "bad"
    return "good" if summary.passed == summary.total else "warn"


def _run_search_text(run: PastRun) -> str:
    return f"{phrases.when(run.outline.started_at)} {phrases.run_label(run.outline)} {run_notes(run)}"
