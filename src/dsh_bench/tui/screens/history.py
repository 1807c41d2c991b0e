"""Shows a grid of a suite's cases by its runs, under plots of its pass rate and cost."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line
from dsh_bench.reports.history import run_notes
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import RunHead
from dsh_bench.results.store import read_run
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.text import label, styled
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.history import HistoryGrid, Plot
from dsh_bench.tui.widgets.table import summary_tone
from dsh_bench.workflows.history import history


class HistoryScreen(Page):
    ABOUT = _("Each column is a run, with the newest on the right. Enter opens the trial under the cursor.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run", _("Run"), tooltip=_("Open this column's run")),
        Binding("c", "compare", _("Compare"), tooltip=_("Compare this run with its baseline")),
        Binding("p", "pin", _("Pin"), tooltip=_("Pin this run as the baseline")),
    ]

    def __init__(self, controller: Controller, suite_id: str) -> None:
        super().__init__(controller, _("History of {suite}", suite=suite_id))
        self._suite_id = suite_id
        legend = [f"{symbol} {phrases.word(outcome).lower()}" for outcome, symbol in phrases.SYMBOLS.items()]
        self._grid = HistoryGrid(" · ".join([*legend[:-1], _("* the setup changed")]), empty=_("Reading…"))
        self._plots = [
            Plot(self._grid, _("pass rate"), lambda run: run.summary.pass_rate, phrases.percent, 1),
            Plot(self._grid, _("cost"), _billed, phrases.dollars),
            Plot(self._grid, _("time"), lambda run: run.summary.duration_ms, phrases.duration),
        ]
        self._plots[-1].add_class("extra")
        self._caption = Banner()
        self._plotted: object = None

    def body(self) -> ComposeResult:
        yield self._caption
        with Vertical(id="plots") as plots:
            plots.border_title = label(_("Over time"))
            yield from self._plots
        yield self._grid

    def on_mount(self) -> None:
        project, suite_id = self.controller.project, self._suite_id

        def read() -> tuple[list[PastRun], list[str], list[Problem]]:
            past = history(project, suite_id)
            runs = past.suites.get(suite_id, [])
            ids = dict.fromkeys(cell.id for run in reversed(runs) for cell in run.outline.cases)
            return runs, list(ids), past.unreadable

        self.fetch(read, self._show, "history")

    def on_listing_highlighted(self) -> None:
        self._caption.show(self._caption_lines())
        plotted = (self._grid.column, self._grid.in_view, self._grid.cell_width)
        if plotted != self._plotted:
            self._plotted = plotted
            for plot in self._plots:
                plot.refresh()

    def on_listing_selected(self) -> None:
        if (run := self._run) and (case_id := self._grid.current):
            self.fetch(lambda: read_run(run.path), lambda stored: self.controller.open_trial(stored, case_id))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self._run) if action in ("run", "compare", "pin") else super().check_action(action, parameters)

    def action_run(self) -> None:
        if run := self._run:
            self.fetch(lambda: read_run(run.path), self.controller.open_run)

    def action_compare(self) -> None:
        if run := self._run:
            self.compare_with_baseline(self._suite_id, run.path)

    def action_pin(self) -> None:
        if run := self._run:
            self.pin(run.outline, run.path)

    @property
    def _run(self) -> PastRun | None:
        return self._grid.runs[self._grid.column] if self._grid.runs else None

    def _show(self, found: tuple[list[PastRun], list[str], list[Problem]]) -> None:
        runs, case_ids, problems = found
        self._grid.empty = _("There are no runs yet.")
        if runs and all(run.outline.setup.scripted and not run.outline.setup.judge for run in runs):
            self._plots[1].title = f"{_('cost')}: {_('not billed')}"
        self._grid.show(runs, case_ids)
        self.refresh_bindings()
        if problems:
            self.toast(str(BenchError(*problems[:3])), warning=True)

    def _caption_lines(self) -> Iterator[Block | Text]:
        if run := self._run:
            card, count = run.outline, len(self._grid.runs)
            place = _("Run {number} of {count}", number=self._grid.column + 1, count=count)
            target = phrases.target_of(card.setup)
            yield styled(f"{place} · {phrases.when(card.started_at)} UTC · {target}", bold=True)
            tally = styled(phrases.tally(card.summary), summary_tone(card.summary))
            yield tally + Text(" · ") + styled(phrases.spending(card), "quiet")
            yield Line(" ".join(run_notes(run).split()) or " ", "warn")


def _billed(run: RunHead) -> float | None:
    return None if run.setup.scripted else run.summary.cost_usd
