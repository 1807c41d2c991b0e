"""Lists the suites and their recent runs, and starts a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical

from dsh_bench.cases.model import Suite
from dsh_bench.cases.selection import list_suites
from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Heading, Line, Table
from dsh_bench.reports.run import case_table, run_recap
from dsh_bench.results.history import PastRun
from dsh_bench.results.store import read_run
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import DEFAULT, SCRIPTED, is_scripted, resolve_target, target_names
from dsh_bench.tui.cost_warnings import new_run_question
from dsh_bench.tui.new_run import NewRunForm
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.text import problem_blocks, sparkline
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.listing import Listing
from dsh_bench.tui.widgets.pane import Pager
from dsh_bench.tui.widgets.table import Cells, Column, ListTable, RunTable
from dsh_bench.workflows.baseline import read_pin
from dsh_bench.workflows.history import history

_RECENT_RUNS = 50
_TREND_RUNS = 12
_PREVIEWED_CASES = 40
_PREVIEWED_COLUMNS, _COLUMNS_BESIDE_LONG_IDS = 6, 4
_LONG_ID_CHARS = 33  # Beside a longer id, the figures would wrap in 80 columns.


@dataclass
class SuiteRow:
    """Holds a suite and its recent runs, oldest first. The runs may have outlived the suite."""

    id: str
    suite: Suite | None
    runs: list[PastRun]
    pinned_id: str | None = None


@dataclass
class Overview:
    rows: list[SuiteRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    target_problem: Problem | None = None
    """Why the default target cannot run."""

    @staticmethod
    def read(project: Project) -> "Overview":
        past, suites = history(project, last=_RECENT_RUNS), {suite.id: suite for suite in list_suites(project)}
        overview = Overview(problems=past.unreadable)
        for name in sorted({*suites, *past.suites}):
            row = SuiteRow(name, suites.get(name), past.suites.get(name, []))
            overview.rows.append(row)
            try:
                row.pinned_id = pin.card.run_id if (pin := read_pin(project, name)) else None
            except BenchError as error:
                overview.problems += error.problems
        overview.rows.sort(key=lambda row: not row.suite or row.suite.built_in)
        overview.rows.sort(key=lambda row: row.runs[-1].outline.run_id if row.runs else "", reverse=True)
        try:
            resolve_target(project)
        except BenchError as error:
            overview.target_problem = error.problems[0]
        return overview


class HomeScreen(Page):
    ABOUT = _("Choose a suite to see its recent runs. A trend has one bar for each run's pass rate, oldest first.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "new_run", _("New run"), tooltip=_("Start a run")),
        Binding("d", "demo", _("Demo"), tooltip=_("Try two scripted runs and compare them, with no key")),
        Binding("c", "compare", _("Compare"), tooltip=_("Compare this run with its baseline")),
        Binding("H", "history", _("History"), tooltip=_("See cases by runs")),
        Binding("p", "pin", _("Pin"), tooltip=_("Pin this run as the baseline")),
        Binding("exclamation_mark", "problems", _("Problems"), tooltip=_("See what could not be read")),
        Binding("ctrl+r", "reload", _("Read the suites and runs again"), show=False),
        Binding("escape", "back", _("Clear the filter"), show=False),
        Binding("q", "app.quit", _("Quit")),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, _("Home"))
        columns = [
            Column(_("suite"), 14, grow=1),
            Column(_("title"), 20, grow=3, drop=1),
            Column(_("cases"), 6, right=True),
            Column(_("trend"), _TREND_RUNS),
            Column(_("latest"), 6, right=True),
        ]
        self._suites = ListTable(_("Suites"), columns, _cells, _search_text, empty=_("Reading…"), id="suites")
        self._runs = RunTable(_("Recent runs"))
        self._hints, self._preview = Banner(wrap=True), Pager(id="preview")
        self._overview = Overview()
        self._shown_revision: int | None = None

    def body(self) -> ComposeResult:
        yield self._hints
        with Container(id="panes"):
            yield Vertical(self._suites, self._runs, id="lists")
            yield self._preview

    def update_from_work(self) -> None:
        super().update_from_work()
        if self._shown_revision != self.controller.store_revision:
            self._shown_revision = self.controller.store_revision
            self.call_after_refresh(self.action_reload)

    def leave(self) -> None:
        self._suites.focus()

    def on_listing_highlighted(self, event: Listing.Highlighted) -> None:
        if event.listing is self._suites:
            row = self._suites.current
            self._runs.pinned_id = row.pinned_id if row else None
            self._runs.empty = _("No runs yet. Press n to start one.")
            if row and row.suite and row.suite.problems:
                self._runs.empty = _("This suite cannot run. Press ! to see why.")
            self._runs.set_title(_("Recent runs of {suite}", suite=row.id) if row else _("Recent runs"))
            self._runs.show(row.runs[::-1] if row else [], lambda _run: True)
        self._show_preview()
        self.refresh_bindings()

    def on_listing_selected(self, event: Listing.Selected) -> None:
        if not (run := self._runs.current):
            self.action_new_run()
        elif event.listing is self._suites:
            self._runs.focus()
        else:
            self.fetch(lambda: read_run(run.path), self.controller.open_run)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        can_start = bool(self._overview.rows) and not self.controller.busy
        match action:
            case "compare" | "history" | "pin":
                return self._runs.current is not None
            case "new_run":
                return can_start
            case "demo":
                return can_start and self._offers_demo
            case "problems":
                return bool(self._problems)
        return super().check_action(action, parameters)

    def action_reload(self) -> None:
        project = self.controller.project
        self.fetch(lambda: Overview.read(project), self._show, "overview")

    def action_new_run(self) -> None:
        suites = [row.suite for row in self._overview.rows if row.suite]
        if suites and not self.controller.busy:
            row, targets = self._suites.current, target_names(self.controller.project)
            target = targets[1] if self._overview.target_problem else DEFAULT
            if (run := self._runs.current) and run.outline.setup.target in set(targets) - {DEFAULT, *SCRIPTED}:
                target = run.outline.setup.target
            suite_id = row.id if row and row.suite else suites[0].id
            project = self.controller.project
            own = project.settings.targets.get(DEFAULT)
            is_stock = not (own and (own.home or own.command))
            labels = {name: phrases.target_label(name, is_scripted(project, name), is_stock) for name in targets}
            self.app.push_screen(NewRunForm(suites, suite_id, labels, target), self._choose_agent)

    def action_demo(self) -> None:
        targets = ["scripted", "scripted-sloppy"]
        self.controller.start_run(RunRequest(suites=["core"], targets=targets, judge=False))

    def action_compare(self) -> None:
        if run := self._runs.current:
            self.compare_with_baseline(run.outline.suite_id, run.path)

    def action_history(self) -> None:
        if row := self._suites.current:
            self.controller.open_history(row.id)

    def action_pin(self) -> None:
        if run := self._runs.current:
            self.pin(run.outline, run.path)

    def action_problems(self) -> None:
        self.show_problems(BenchError(*self._problems))

    @property
    def _offers_demo(self) -> bool:
        return bool(self._overview.target_problem) or not any(row.runs for row in self._overview.rows)

    @property
    def _problems(self) -> list[Problem]:
        row = self._suites.current
        if row and row.suite:
            return [*row.suite.problems, *self._overview.problems]
        return self._overview.problems

    def _choose_agent(self, choice: tuple[RunRequest, int] | None) -> None:
        if choice:
            self.controller.choose_agent(choice[0], lambda: self._start(*choice))

    def _start(self, request: RunRequest, trials: int) -> None:
        project = self.controller.project
        self.fetch(
            lambda: new_run_question(project, request, trials),
            lambda details: self.ask(_("Start this run?"), details, lambda: self.controller.start_run(request)),
        )

    def _show(self, overview: Overview) -> None:
        self._overview = overview
        current = self._suites.current if self._suites.moved_by_user else None
        self._suites.show(overview.rows, lambda row: current is not None and row.id == current.id)
        self._hints.show(self._hint_blocks())

    def _hint_blocks(self) -> Iterator[Block]:
        if not any(row.runs for row in self._overview.rows):
            yield Heading(_("Did my coding agent get worse, on which case, and why?"))
        if problem := self._overview.target_problem:
            yield Line(str(problem), "warn")
        if self._offers_demo:
            yield Line(_("Press d for a free demo: a scripted model makes a good run and a worse one."), "good")
        if self._overview.problems:
            yield Line(_("Some stored runs could not be read. Press ! to see why."), "warn")

    def _show_preview(self) -> None:
        row, run = self._suites.current, self._runs.current
        if run:
            self._preview.set_title(f"{run.outline.run_id} · {phrases.tally(run.outline.summary)}")
            self.fetch(lambda: _run_blocks(run), self._preview.show, "preview")
        else:
            self.workers.cancel_group(self, "preview")
            self._preview.set_title(_("Cases of {suite}", suite=row.id) if row else "")
            self._preview.show(_suite_blocks(row.suite) if row and row.suite else ())


def _run_blocks(run: PastRun) -> list[Block]:
    """Preview a run. A long one gets no table, which would be slow to lay out and would hide the failures."""
    card = read_run(run.path).card
    if len(card.cases) > _PREVIEWED_CASES:
        return list(run_recap(card))
    table = case_table(card)
    has_long_ids = any(len(case.id) > _LONG_ID_CHARS for case in card.cases)
    columns = _COLUMNS_BESIDE_LONG_IDS if has_long_ids else _PREVIEWED_COLUMNS
    rows = [cells[:columns] for cells in table.rows]
    return [Table(table.header[:columns], rows, table.right), *run_recap(card)]


def _suite_blocks(suite: Suite) -> Iterator[Block]:
    yield from problem_blocks(suite.problems)
    yield Table([_("case"), _("title")], [[case.id, case.title] for case in suite.cases[:_PREVIEWED_CASES]])
    if len(suite.cases) > _PREVIEWED_CASES:
        yield Line(_("and {count} more", count=len(suite.cases) - _PREVIEWED_CASES), "quiet", 1)


def _cells(row: SuiteRow) -> Cells:
    suite, rates = row.suite, [run.outline.summary.pass_rate for run in row.runs[-_TREND_RUNS:]]
    return [
        row.id,
        Line(suite.title if suite else _("no longer in the project"), "quiet"),
        _case_count(suite) if suite else "-",
        sparkline(rates),
        phrases.percent(rates[-1] if rates else None),
    ]


def _case_count(suite: Suite) -> str | Line:
    return Line(_("broken"), "warn") if suite.problems else str(len(suite.cases))


def _search_text(row: SuiteRow) -> str:
    return f"{row.id} {row.suite.title if row.suite else ''}"
