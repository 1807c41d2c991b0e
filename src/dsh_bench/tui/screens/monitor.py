"""Shows a run's cases: live while it goes, and afterwards as they were stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Heading, Line
from dsh_bench.reports.run import case_figures, trial_problems
from dsh_bench.reports.trial import assertion_blocks
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.results.store import Run
from dsh_bench.runner.progress import LiveTrial, Progress
from dsh_bench.runner.request import RunRequest
from dsh_bench.tui.cost_warnings import rerun_question
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.text import outcome_cell
from dsh_bench.tui.widgets.listing import Listing
from dsh_bench.tui.widgets.pane import Pager
from dsh_bench.tui.widgets.progress import ProgressPanel, run_name
from dsh_bench.tui.widgets.table import Cells, Column, ListTable
from dsh_bench.tui.widgets.transcript import Transcript
from dsh_bench.tui.work import Work
from dsh_bench.workflows.run import RunResult


class CaseRow(NamedTuple):
    run: Run
    case: CaseResult


class MonitorScreen(Page):
    ABOUT = _("The cursor follows the run until you move it. A finished case can be opened while the others go on.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "compare", _("Compare"), tooltip=_("Compare this run with its baseline")),
        Binding("s", "stop", _("Stop"), tooltip=_("Stop the run, and save what is done")),
        Binding("r", "resume", _("Resume"), tooltip=_("Go on with the run, and retry its errors")),
        Binding("f", "follow", _("Follow"), tooltip=_("Follow the current trial again")),
        Binding("H", "history", _("History"), tooltip=_("See cases by runs")),
        Binding("p", "pin", _("Pin"), tooltip=_("Pin this run as the baseline")),
    ]

    def __init__(self, controller: Controller, subject: Work | Run) -> None:
        super().__init__(controller, _("Run"))
        self.watched = subject if isinstance(subject, Work) else None
        self._progress = subject.progress if isinstance(subject, Work) else Progress(stored=[subject])
        self._progress_panel = ProgressPanel(self._progress, self.watched)
        self._cases = ListTable(_("Cases"), self._columns(), self._cells, self._search_text, id="cases")
        self._result = Pager(_("Result"), id="result")
        self._transcript = Transcript(_("Transcript"))
        self._transcript.empty = _("Waiting for the agent…") if self.watched else ""
        self._listed = 0
        self._state: object = None
        self._shown_case: object = None
        self._followed: LiveTrial | None = None
        self._revision = -1

    def body(self) -> ComposeResult:
        yield self._progress_panel
        yield Container(Vertical(self._cases, self._result, id="lists"), self._transcript, id="panes")

    @property
    def _active(self) -> bool:
        return self.watched is not None and self.watched.active

    def update_from_work(self) -> None:
        progress, active = self._progress, self._active
        if progress.case_count != self._listed:
            self._list_cases()
        super().update_from_work()
        self.set_class(active, "-live")
        self._progress_panel.update()
        state = (active, progress.done, tuple(progress.live), self._listed, self.work_status)
        if state != self._state:
            self._state = state
            self._place_cursor()
            self.refresh_bindings()
        self._cases.refresh()
        self._show_current_case()

    def on_resize(self) -> None:
        self._shown_case = None
        self.update_from_work()

    def on_listing_highlighted(self, event: Listing.Highlighted) -> None:
        if event.listing is self._cases:
            self._show_current_case()
            self.refresh_bindings()

    def on_listing_selected(self) -> None:
        if (row := self._cases.current) and row.case.trials:
            self.controller.open_trial(row.run, row.case.id)
        elif row and self._progress.live_trials_of(row.run, row.case.id):
            self._transcript.focus()
        else:
            self.toast(_("This case has no finished trial yet."))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "stop":
                return self.watched is not None and self.watched.active and not self.watched.stop.is_set()
            case "follow":
                return self._active and self._cases.moved_by_user
            case "resume":
                return not self.controller.busy and any(run.card.can_resume for run in self._progress.first_runs)
            case "compare" if self._active:
                return self.watched is not None and self.watched.compared is not None
            case "compare" | "history" | "pin":
                return not self._active and self._chosen_run() is not None
        return super().check_action(action, parameters)

    def action_follow(self) -> None:
        self._cases.moved_by_user, self._followed = False, None
        self._place_cursor()
        self._show_current_case()
        self.refresh_bindings()

    def action_resume(self) -> None:
        cards = [run.card for run in self._progress.first_runs if run.card.can_resume]
        suite, target = cards[0].suite_id, cards[0].setup.target
        own = self.watched.request if self.watched else None
        request = replace(own or RunRequest(suites=[suite], targets=[target]), resume=True)
        what = _("This goes on with the latest incomplete run of {suite} on {target}.", suite=suite, target=target)
        details = rerun_question(what, *(card.setup for card in cards))
        self.ask(_("Resume?"), details, lambda: self.controller.start_run(request))

    def action_compare(self) -> None:
        if self._active and self.watched and self.watched.compared:
            self.controller.open_comparison(self.watched.compared)
            return
        if not (run := self._chosen_run()):
            return
        result = self.watched.result if self.watched else None
        made = result.comparisons if isinstance(result, RunResult) else []
        own = [each for each in made if each.candidate is run] or [each for each in made if each.baseline is run]
        if own:
            self.controller.open_comparison(own[0])
        else:
            self.compare_with_baseline(run.card.suite_id, run.files.scorecard)

    def action_history(self) -> None:
        if run := self._chosen_run():
            self.controller.open_history(run.card.suite_id)

    def action_pin(self) -> None:
        if run := self._chosen_run():
            self.pin(run.card, run.files.scorecard)

    def _chosen_run(self) -> Run | None:
        runs, row = self._progress.first_runs, self._cases.current
        if row and any(run is row.run for run in runs):
            return row.run
        return runs[-1] if runs else None

    def _list_cases(self) -> None:
        runs = self._progress.runs
        self._listed = self._progress.case_count
        suites = ", ".join(dict.fromkeys(run.card.suite_id for run in runs))
        self.location = _("Run of {suite}", suite=suites)
        if len(runs) == 1:
            self.location += f" · {runs[0].card.run_id}"
        self._cases.set_columns(self._columns())
        alike: defaultdict[tuple[bool, str, str], list[CaseRow]] = defaultdict(list)
        for run in runs:  # A case's runs are listed together, and a confirmation's after the others.
            for case in run.card.cases:
                alike[bool(self._progress.of(run).role), run.card.suite_id, case.id].append(CaseRow(run, case))
        self._cases.show([row for rows in alike.values() for row in rows])

    def _place_cursor(self) -> None:
        """Put the cursor on the current trial, and at the end on the first case that did not pass."""
        if self._cases.moved_by_user:
            return
        rows = enumerate(self._cases.items)
        if live := next(iter(self._progress.live), None):
            wanted = (index for index, (run, case) in rows if run is live.run and case.id == live.case_id)
        else:
            wanted = (index for index, (_run, case) in rows if not self._active and case.first("fail", "error"))
        self._cases.go_to(next(wanted, self._cases.cursor))

    def _show_current_case(self) -> None:
        row, progress = self._cases.current, self._progress
        own = progress.live_trials_of(row.run, row.case.id) if row else []
        if live := next(iter(own or progress.live), None):
            self._follow(live)
        described = None
        if row:  # A case with no trial yet shows the failures of the others, so it changes as they finish.
            others_done = None if row.case.trials else progress.done
            described = (id(row.case), len(row.case.trials), others_done, self._active)
        if described == self._shown_case:
            return
        self._shown_case = described
        self._result.set_title(row.case.id if row else _("Result"))
        self._result.show(self._result_blocks(row) if row else ())
        if row and not self._active and self.is_wide:
            trial = row.case.first("fail", "error", "pass")
            self._transcript.set_title(_("Transcript of {case}", case=row.case.id))
            self.fetch(
                lambda: row.run.artifacts(row.case.id, trial.number) if trial else None,
                self._transcript.show,
                "transcript",
            )

    def _follow(self, live: LiveTrial) -> None:
        if live is not self._followed:
            self._followed, self._revision = live, -1
            self._transcript.reset(_("Waiting for the agent…"))
            title = _("Live: {case}, trial {number}", case=live.case_id, number=live.number)
            if len(self._progress.runs) > 1:
                title += f" · {run_name(self._progress, live.run)}"
            self._transcript.set_title(title)
        if live.revision != self._revision:
            self._revision = live.revision
            self._transcript.follow(list(live.entries.values()))

    def _result_blocks(self, row: CaseRow) -> Iterator[Block]:
        if row.case.title and row.case.title != row.case.id:
            yield Line(row.case.title, "quiet")
        if trial := row.case.first("fail", "error", "pass"):
            title = _("trial {number}", number=trial.number)
            yield Line(f"{phrases.word(trial.outcome)} {title}", TONES[trial.outcome])
            yield from assertion_blocks(trial)
        else:
            yield Line(_("This case has no finished trial yet."), "quiet")
            yield from self._failures_so_far()

    def _failures_so_far(self) -> Iterator[Block]:
        for run in self._progress.first_runs:
            for case in run.card.cases:
                if trial := case.first("fail", "error"):
                    title = f"{phrases.word(trial.outcome)} {case.id} · {run_name(self._progress, run)}"
                    yield Heading(title, 2, TONES[trial.outcome])
                    yield from trial_problems(trial)

    def _columns(self) -> list[Column]:
        return [
            Column(_("state"), 9),
            Column(_("case"), 20, grow=1),
            Column(_("run"), 15 if len(self._progress.runs) > 1 else 0),
            Column(_("passed"), 6, right=True, drop=1),
            Column(_("time"), 6, right=True, drop=2),
            Column(_("steps"), 5, right=True, drop=5),
            Column(_("tokens"), 6, right=True, drop=4),
            Column(
                _("cost"), 10 if any(run.card.setup.scripted for run in self._progress.runs) else 7, right=True, drop=3
            ),
        ]

    def _state_cell(self, row: CaseRow) -> Line:
        if live := self._progress.live_trials_of(row.run, row.case.id):
            if all(trial.wait for trial in live):
                return Line("· " + _("WAITING"), "warn")
            return Line("▶ " + _("RUNNING"))
        if self._active and not row.case.trials:
            return Line("· " + _("WAITING"), "quiet")
        return outcome_cell(row.case.outcome)

    def _cells(self, row: CaseRow) -> Cells:
        scripted = row.run.card.setup.scripted
        passed, time, steps, tokens, _cached, cost, _review = case_figures(row.case, scripted=scripted)
        if live := self._progress.live_trials_of(row.run, row.case.id):
            trials = row.case.trials
            seconds = sum(int(self._progress.clock() - each.since) for each in live)
            time = phrases.duration(seconds * 1000 + sum(trial.duration_ms for trial in trials))
            count = sum(each.tokens for each in live) + sum(trial.usage.total for trial in trials if trial.usage)
            spent = sum(each.cost_usd or 0 for each in live) + sum(trial.spent_usd for trial in trials)
            if count:
                tokens = phrases.tokens(count)
            if spent:
                cost = phrases.cost(spent, scripted=scripted, judge_usd=sum(trial.judge_cost_usd for trial in trials))
        return [
            self._state_cell(row),
            row.case.id,
            run_name(self._progress, row.run),
            passed,
            time,
            steps,
            tokens,
            cost,
        ]

    def _search_text(self, row: CaseRow) -> str:
        return f"{self._state_cell(row).text} {row.case.id} {row.case.title} {row.run.card.setup.target}"
