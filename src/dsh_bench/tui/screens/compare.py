"""Shows a comparison: the verdict, the cases that changed, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical

from dsh_bench.compare.model import CaseChange, Comparison, Counts, Drift
from dsh_bench.i18n import _
from dsh_bench.reports import comparison as report
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Heading, Line
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.terminal import STYLES
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.results.store import read_run
from dsh_bench.runner.events import RerunRole
from dsh_bench.tui.cost_warnings import rerun_question
from dsh_bench.tui.dialogs import RunPicker, TextDialog
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.screens.side_by_side import SideBySideScreen, TranscriptPair, TrialSide, names_table
from dsh_bench.tui.text import join_styled, styled
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.listing import Listing
from dsh_bench.tui.widgets.pane import Pager
from dsh_bench.tui.widgets.progress import run_name
from dsh_bench.tui.widgets.table import Cells, Column, ListTable
from dsh_bench.tui.work import Work
from dsh_bench.workflows.compare import Compared, compare_pair
from dsh_bench.workflows.history import history

Finding = CaseChange | Drift | Heading
_MARKS_WIDTH = 19
_BEFORE_RERUNS = "│"


class CompareScreen(Page):
    ABOUT = (
        _(
            "Regressions come first. Judge drift is listed apart: there the judge changed its mind, "
            "while the deterministic assertions did not."
        )
        + "\n\n"
        + _(
            "Each mark is a trial: ✓ passed, ✗ failed, ! measured nothing, ▶ is running. "
            "+7/8 counts the passes in other runs of the same setup. Reruns come after │."
        )
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "confirm", _("Confirm"), tooltip=_("Run more trials until there is a verdict")),
        Binding("w", "why", _("Why"), tooltip=_("Find the change that made this case worse")),
        Binding("s", "stop", _("Stop"), tooltip=_("Stop running trials, and keep the evidence")),
        Binding("v", "sides", _("Side by side"), tooltip=_("See both trials where they part")),
        Binding("o", "report", _("Report"), tooltip=_("Read the whole report, with the changes of setup")),
        Binding("y", "copy", _("Copy"), tooltip=_("Copy the report as Markdown")),
        Binding("b", "pick('baseline')", _("Baseline"), tooltip=_("Pick another baseline")),
        Binding("a", "pick('candidate')", _("Candidate"), tooltip=_("Pick another candidate")),
        Binding("p", "pin", _("Pin"), tooltip=_("Pin the candidate as the baseline")),
    ]

    def __init__(self, controller: Controller, compared: Compared, *, confirm: bool = False) -> None:
        super().__init__(controller, _("Comparison of {suite}", suite=compared.comparison.suite_id))
        self.compared, self._confirm_at_once = compared, confirm
        self._verdict, self._facts = Banner(wrap=True), Banner()
        columns = _columns(compared.comparison)
        self._findings: ListTable[Finding] = ListTable(_("Cases"), columns, self._cells, _search_text, id="findings")
        self._reason, self._setup, self._sides = (
            Pager(id="reason"),
            Pager(_("Setup and cost"), id="setup"),
            TranscriptPair(),
        )
        self._shown_state: object = None

    def body(self) -> ComposeResult:
        yield from (self._verdict, self._facts)
        with Container(id="panes"):
            yield Vertical(self._findings, self._setup, id="lists")
            yield Vertical(self._reason, self._sides, id="details")

    def on_mount(self) -> None:
        self._show(self.compared)
        if self._confirm_at_once and self.compared.comparison.can_confirm:
            self._confirm()

    def on_resize(self) -> None:
        self._facts.show(self._fact_lines())
        self._show_sides()

    def update_from_work(self) -> None:
        super().update_from_work()
        self._facts.show(self._fact_lines())
        self._findings.refresh()
        work = self._work
        seen = (self.work_status, work, work.progress.evidence_count, work.active) if work else self.work_status
        if seen != self._shown_state:
            self._shown_state = seen
            self.refresh_bindings()
            if work and not work.active and (final := work.final_comparison(self.compared)):
                self.workers.cancel_group(self, "comparison")
                self._show(final)
            elif work and work.progress.evidence_count:
                project, old = self.controller.project, self.compared
                self.fetch(
                    lambda: compare_pair(project, old.baseline, old.candidate, old.gate_on), self._show, "comparison"
                )

    def on_listing_highlighted(self, event: Listing.Highlighted) -> None:
        if event.listing is self._findings:
            finding = self._findings.current
            self._reason.set_title("" if finding is None or isinstance(finding, Heading) else finding.id)
            self._reason.show(_reason_blocks(finding))
            self._show_sides()
            self.refresh_bindings()

    def on_listing_selected(self) -> None:
        if case := self._case:
            before, after = self.compared.telling_trials(case.id)
            run = self.compared.candidate if after else self.compared.baseline
            self.controller.open_trial(run, case.id, after or before)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "confirm":
                return self.compared.comparison.can_confirm and not self.controller.busy
            case "why":
                return self._case is not None and _got_worse(self._case) and not self.controller.busy
            case "stop":
                return self._working
            case "pick":
                return not self._working
            case "sides":
                return self._case is not None
        return super().check_action(action, parameters)

    def action_confirm(self) -> None:
        from dsh_bench.compare.rule import most_reruns  # It loads NumPy, which the first screen does not need.

        change = self.compared.comparison.pass_rate_change
        what = _(
            "Trials are run on either side until there is a verdict: often a few, and at most {count}.",
            count=most_reruns(change.cases if change else 0),
        )
        details = rerun_question(what, self.compared.baseline.card.setup, self.compared.candidate.card.setup)
        self.ask(_("Confirm?"), details, self._confirm)

    def action_why(self) -> None:
        from dsh_bench.workflows.why import SearchEstimate, estimate  # It loads NumPy too.

        if not (case := self._case):
            return
        project, compared = self.controller.project, self.compared

        def start() -> None:
            self.controller.start_why(compared, case.id)
            self.update_from_work()

        def ask(guess: SearchEstimate) -> None:
            setups = compared.baseline.card.setup, compared.candidate.card.setup
            details = rerun_question(str(guess), *setups) if guess.trials else []
            self.ask(_("Find out why {case} got worse?", case=case.id), details, start)

        self.fetch(lambda: estimate(project, compared, case.id, self.controller.jobs), ask)

    def action_sides(self) -> None:
        if case := self._case:
            compared = self.compared
            self.fetch(
                lambda: TrialSide.read_both(compared, case),
                lambda sides: self.app.push_screen(SideBySideScreen(self.controller, compared, case, sides)),
            )

    def action_report(self) -> None:
        self.app.push_screen(
            TextDialog(_("Report"), report.comparison_report(self.compared.comparison), classes="large")
        )

    def action_copy(self) -> None:
        comparison = self.compared.comparison
        self.fetch(lambda: markdown(report.comparison_report(comparison)), self.copy)

    def action_pin(self) -> None:
        candidate, comparison = self.compared.candidate, self.compared.comparison
        warnings = [Line(report.verdict_heading(comparison).text, "bad")] if comparison.verdict == "regressed" else []
        self.pin(candidate.card, candidate.files.scorecard, *warnings)

    def action_pick(self, role: str) -> None:
        baseline = role == "baseline"
        project, old, suite = self.controller.project, self.compared, self.compared.comparison.suite_id

        def compare_with(run: PastRun) -> Compared:
            if baseline:
                return compare_pair(project, read_run(run.path), old.candidate)
            return compare_pair(project, old.baseline, read_run(run.path))

        def picked(run: PastRun | None) -> None:
            if run:
                self._findings.moved_by_user = False
                self.fetch(lambda: compare_with(run), self._show, "comparison")

        title = _("Pick the baseline") if baseline else _("Pick the candidate")
        current = (old.baseline if baseline else old.candidate).card.run_id
        self.fetch(
            lambda: history(project, suite).suites.get(suite, []),
            lambda runs: self.app.push_screen(RunPicker(title, runs, current), picked),
        )

    @property
    def _work(self) -> Work | None:
        work = self.controller.work
        return work if work and work.works_on(self.compared) else None

    @property
    def _working(self) -> bool:
        return self._work is not None and self._work.active

    @property
    def _case(self) -> CaseChange | None:
        finding = self._findings.current
        if isinstance(finding, Drift):
            return next((case for case in self.compared.comparison.cases if case.id == finding.id), None)
        return finding if isinstance(finding, CaseChange) else None

    def _confirm(self) -> None:
        self.controller.start_confirmation(self.compared)
        self._findings.moved_by_user = True
        self.update_from_work()

    def _show(self, compared: Compared) -> None:
        self.compared, comparison = compared, compared.comparison
        kept = self._findings.current if self._findings.moved_by_user else None
        self._findings.set_columns(_columns(comparison))
        self._findings.show(list(_findings(comparison)), lambda each: _key(each) == _key(kept))
        self._findings.set_title(report.tally(comparison))
        setup, costs = report.setup_blocks(comparison), report.measure_blocks(comparison)
        self._setup.show([*setup, *costs, Line(""), *report.caveats(comparison)])
        verdict = replace(report.verdict_heading(comparison), level=1)
        self._verdict.show([verdict, Line(report.rate_sentence(comparison), indent=1)])
        self._facts.show(self._fact_lines())
        self.refresh_bindings()

    def _show_sides(self) -> None:
        if self.is_wide and (case := self._case):
            compared = self.compared
            self.fetch(lambda: TrialSide.read_both(compared, case), self._sides.show, "sides")

    def _cells(self, finding: Finding) -> Cells:
        if isinstance(finding, Drift):
            before, after = (
                "-" if each.score is None else f"{each.score:.2f}" for each in (finding.before, finding.after)
            )
            return [Line(_("DRIFT"), "warn"), finding.id, before, f"{after} {finding.kind}"]
        assert isinstance(finding, CaseChange)
        cells: list[str | Line | Text] = [report.change_cell(finding), finding.id]
        role: RerunRole
        for role, run, stored, reruns in (
            ("baseline", self.compared.baseline, finding.baseline, finding.baseline_reruns),
            ("candidate", self.compared.candidate, finding.candidate, finding.candidate_reruns),
        ):
            running = (
                self.controller.work.progress.count_live_reruns(run, role, finding.id) if self.controller.work else 0
            )
            cells.append(trial_marks(run.card.case(finding.id), stored, reruns, running))
        return cells

    def _fact_lines(self) -> Iterator[Block | Text]:
        comparison = self.compared.comparison
        yield names_table(self.compared, with_ids=self.is_wide)
        changes = "; ".join(map(report.setup_phrase, report.distinct_changes(comparison)))
        yield Text("  ") + styled(_("Setup: {changes}", changes=changes or _("identical")))
        for obstacle in comparison.obstacles:
            yield Text("  ") + styled(phrases.first_line(obstacle), "warn")
        if comparison.judge_changed:
            yield Line(_("The judge itself changed, so its opinions are not comparable."), "warn", 1)
        if self._work and self._working:
            progress = self._work.progress
            doing = []
            for trial in progress.live:
                name = f"({run_name(progress, trial.run)})"
                doing.append(name if self._work.why_case else f"{trial.case_id} {name}")
            yield styled(f"▶ {self._work.rerun_sentence} {', '.join(doing)}", "warn")


def _findings(comparison: Comparison) -> Iterator[Finding]:
    sections: list[tuple[Heading, Sequence[Finding]]] = [
        (Heading(_("Worse"), tone="bad"), comparison.having("regressed") + comparison.having("unclear")),
        (Heading(_("Judge drift"), tone="warn"), comparison.drift),
        (Heading(_("Other changes")), [case for change in report.ORDER[2:-1] for case in comparison.having(change)]),
        (Heading(_("Unchanged"), tone="quiet"), comparison.having("unchanged")),
    ]
    for heading, findings in sections:
        if findings:
            yield heading
            yield from findings


def _reason_blocks(finding: Finding | None) -> Iterator[Block]:
    if isinstance(finding, Drift):
        yield Line(_("The judge's opinion changed while the deterministic assertions did not."), "quiet", 1)
        yield from report.one_drift_blocks(finding)
    elif isinstance(finding, CaseChange):
        if finding.title and finding.title != finding.id:
            yield Line(finding.title, indent=1)
        yield from report.case_blocks(finding)


def _columns(comparison: Comparison) -> list[Column]:
    titles = [_("baseline"), _("candidate")]
    if any(case.baseline_reruns.measured or case.candidate_reruns.measured for case in comparison.cases):
        titles = [f"{title} {_BEFORE_RERUNS} {_('reruns')}" for title in titles]
    return [Column(_("change"), 10), Column(_("case"), 20, grow=1), *(Column(title, _MARKS_WIDTH) for title in titles)]


def _got_worse(case: CaseChange) -> bool:
    return case.change in ("regressed", "unclear") or (case.comparable and case.candidate.rate < case.baseline.rate)


def _search_text(finding: Finding) -> str:
    if isinstance(finding, CaseChange):
        return f"{phrases.word(finding.change)} {finding.id} {finding.title}"
    return f"{_('DRIFT')} {finding.id}" if isinstance(finding, Drift) else ""


def _key(finding: Finding | None) -> object:
    return (type(finding), finding.id) if isinstance(finding, CaseChange | Drift) else finding


def trial_marks(own: CaseResult | None, stored: Counts, reruns: Counts, running: int = 0) -> Text:
    """Draw one side's trials of a case, such as `✓✗ +7/8 │ ✓✓▶`.

    The marks are the run's own trials, the other stored ones, and the reruns. Where they do not fit, counts stand in
    for the longer row of marks, and then for both.
    """
    outcomes = [trial.outcome for trial in own.trials] if own else []
    first = _mark_row(outcomes)
    if own and (others := stored.measured - len(own.measured)) > 0:
        first.append(f" +{stored.passed - own.passes}/{others}", "dim")
    again = _mark_row(["pass"] * reruns.passed + ["fail"] * (reruns.measured - reruns.passed))

    def line() -> Text:
        if not (again or running):
            return first or Text.assemble(("-", "dim"))
        return Text.assemble(first, (f" {_BEFORE_RERUNS} ", "dim"), again, ("▶" * min(running, 2), "yellow"))

    if line().cell_len > _MARKS_WIDTH and len(again) >= len(first):
        again = Text(str(reruns))
    if line().cell_len > _MARKS_WIDTH:
        first = Text(str(stored))
    if line().cell_len > _MARKS_WIDTH:
        again = Text(str(reruns))
    return line()


def _mark_row(outcomes: Sequence[str]) -> Text:
    return join_styled((phrases.SYMBOLS[outcome], STYLES[TONES[outcome]]) for outcome in outcomes)
