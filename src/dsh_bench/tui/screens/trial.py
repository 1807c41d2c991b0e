"""Shows one trial: its assertions, the agent's diff, its transcript and its metrics."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Tab, Tabs

from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, Table
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.trial import assertion_blocks, log_blocks, metric_table, trial_report
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import CaseResult, Trial
from dsh_bench.results.store import Run
from dsh_bench.tui.screens.page import Controller, Page
from dsh_bench.tui.text import styled
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.pane import Pager, Pane
from dsh_bench.tui.widgets.transcript import Transcript

_REPEATS_AROUND = 4


class TrialScreen(Page):
    ABOUT = _("Failed assertions come first. In the transcript, Enter unfolds a step or folds a subagent.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "part(0)", _("Assertions"), show=False),
        Binding("2", "part(1)", _("Changes"), show=False),
        Binding("3", "part(2)", _("Transcript"), show=False),
        Binding("4", "part(3)", _("Metrics"), show=False),
        Binding("tab", "pane(1)", _("Next pane")),
        Binding("right_square_bracket", "repeat(1)", _("Next repeat")),
        Binding("left_square_bracket", "repeat(-1)", _("Previous repeat")),
        Binding("y", "copy", _("Copy"), tooltip=_("Copy this trial as Markdown")),
    ]

    def __init__(self, controller: Controller, run: Run, case: CaseResult, trial: Trial) -> None:
        super().__init__(controller, f"{run.card.suite_id} · {phrases.run_label(run.card)}")
        self._run, self._case, self.trial = run, case, trial
        names = [_("Assertions"), _("Changes"), _("Transcript"), _("Metrics")]
        titles = [f"{number} {name}" for number, name in enumerate(names, 1)]
        self._heading = Banner()
        self._tabs = Tabs(*(Tab(Content(f" {title} "), id=f"tab-{index}") for index, title in enumerate(titles)))
        self._tabs.can_focus = False
        self._assertions, self._changes = Pager(titles[0], id="assertions"), Pager(titles[1], id="changes")
        self._transcript, self._metrics = Transcript(titles[2]), Pager(titles[3], id="metrics")
        self._parts: list[Pane] = [self._assertions, self._changes, self._transcript, self._metrics]
        self._assertions.add_class("-current")
        self._repeats = len(case.trials)

    def body(self) -> ComposeResult:
        yield from (self._heading, self._tabs, Container(*self._parts, id="parts"))

    def on_mount(self) -> None:
        self._show()

    def update_from_work(self) -> None:
        super().update_from_work()
        if self._repeats != len(self._case.trials):
            self._repeats = len(self._case.trials)
            self._heading.show(self._heading_lines())
            self.refresh_bindings()

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, Pane):
            self._select_tab(self._parts.index(self.focused))

    def on_tabs_tab_activated(self) -> None:
        self.action_part(self._active_part)  # Not the event's tab: a key may have chosen another since.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return len(self._case.trials) > 1 if action == "repeat" else super().check_action(action, parameters)

    def action_part(self, index: int) -> None:
        self._select_tab(index)
        self.set_focus(self._parts[index])

    def action_pane(self, step: int) -> None:
        self.action_part((self._active_part + step) % len(self._parts))

    def action_repeat(self, step: int) -> None:
        self.trial = self._case.trials[(self._position + step) % len(self._case.trials)]
        self._show()

    def action_copy(self) -> None:
        run, name, trial = self._run, self._case.id, self.trial
        self.fetch(lambda: markdown(trial_report(name, trial, run.artifacts(name, trial.number))), self.copy)

    @property
    def _active_part(self) -> int:
        return int(self._tabs.active.removeprefix("tab-") or 0)

    @property
    def _position(self) -> int:
        return [trial.number for trial in self._case.trials].index(self.trial.number)

    def _select_tab(self, index: int) -> None:
        self._tabs.active = f"tab-{index}"
        for part in self._parts:
            part.set_class(part is self._parts[index], "-current")

    def _show(self) -> None:
        trial = self.trial
        self._heading.show(self._heading_lines())
        self._assertions.show(_verdict_blocks(trial))
        self._metrics.show(_metric_blocks(trial, scripted=self._run.card.setup.scripted))

        def read() -> tuple[Artifacts | None, Iterator[Text] | None]:
            from dsh_bench.tui.diff import diff_lines  # It loads Pygments, which the first screen does not need.

            artifacts = self._run.artifacts(self._case.id, trial.number)
            diff = artifacts.diff(worded) if artifacts else ""
            return artifacts, diff_lines(diff) if diff else None

        self.fetch(read, self._show_artifacts, "artifacts")

    def _show_artifacts(self, found: tuple[Artifacts | None, Iterator[Text] | None]) -> None:
        artifacts, diff = found
        nothing = _("The agent changed no file.") if artifacts else _("No files are stored for this trial.")
        self._changes.show(diff or [Line(nothing, "quiet")])
        self._transcript.show(artifacts)
        if artifacts and artifacts.logs:
            self._assertions.show([*_verdict_blocks(self.trial), *log_blocks(artifacts)])

    def _heading_lines(self) -> Iterator[Block | Text]:
        trial, case = self.trial, self._case
        title = _("{case}, trial {number}", case=case.id, number=trial.number)
        line = styled(f"{phrases.word(trial.outcome)} {title}", TONES[trial.outcome], bold=True) + Text("  ")
        if len(case.trials) > 1:
            start = max(self._position - _REPEATS_AROUND, 0)
            for each in case.trials[start : start + 2 * _REPEATS_AROUND + 1]:
                mark = f"{each.number}{phrases.SYMBOLS[each.outcome]}"
                line += Text(" ") + styled(f"[{mark}]" if each.number == trial.number else mark, TONES[each.outcome])
        yield line
        if case.title and case.title != case.id:
            yield styled(case.title, "quiet")


def _verdict_blocks(trial: Trial) -> Iterator[Block]:
    yield from assertion_blocks(trial)
    if trial.answer.strip():
        yield from (Heading(_("Answer")), Code(trial.answer.rstrip()))


def _metric_blocks(trial: Trial, *, scripted: bool) -> Iterator[Block]:
    rows: list[list[str | Line]] = [[_("time"), phrases.duration(trial.duration_ms)]]
    if usage := trial.usage:
        rows += [[_("tokens"), phrases.tokens(usage.total)], [_("cached"), phrases.tokens(usage.cache_read_tokens)]]
    cost = phrases.cost(trial.cost_usd, scripted=scripted, judge_usd=trial.judge_cost_usd)
    rows.append([_("cost"), _("unknown") if trial.usage_missing else cost])
    table = metric_table(trial)
    yield Table(table.header, rows + table.rows, table.right)
