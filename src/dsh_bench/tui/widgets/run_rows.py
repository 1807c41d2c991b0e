"""A table of past runs."""

from collections.abc import Callable, Sequence

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Line, Tone
from dsh_bench.reports.history import run_notes
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import Summary
from dsh_bench.tui.widgets.rows import Cells, Column, Rows


class RunRows(Rows[PastRun]):
    def __init__(self, title: str, *, empty: str = "") -> None:
        super().__init__(title, _columns(()), self._cells_of, _words, empty=empty)
        self.pinned_id: str | None = None

    def show(self, items: Sequence[PastRun], cursor: Callable[[PastRun], bool] | None = None) -> None:
        self.set_columns(_columns(items))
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


def _columns(runs: Sequence[PastRun]) -> list[Column]:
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


def _words(run: PastRun) -> str:
    return f"{phrases.when(run.outline.started_at)} {phrases.run_label(run.outline)} {run_notes(run)}"
