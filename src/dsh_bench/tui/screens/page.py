"""Defines the base of every full screen, and what a screen may ask of the application."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import get_current_worker

from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line, literal
from dsh_bench.reports.pin import pin_warnings, strength_lines
from dsh_bench.results.scorecard import RunHead, Trial
from dsh_bench.results.store import Run
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import error_redactor
from dsh_bench.tui.dialogs import TextDialog, YesNoDialog
from dsh_bench.tui.text import problem_blocks
from dsh_bench.tui.widgets.bars import KeyBar, TitleBar
from dsh_bench.tui.widgets.pane import FilterBox, FilteredPane
from dsh_bench.tui.widgets.transcript import RAW_KEY, Transcript
from dsh_bench.tui.work import Work
from dsh_bench.workflows.baseline import Pinned, pin
from dsh_bench.workflows.compare import Compared, compare

Result = TypeVar("Result")
WIDE_COLUMNS = 150
_FOREGROUND = "open"
"""The group of reads that the user is waiting for."""


class Controller(Protocol):
    """Opens screens and holds the one piece of work. It is the application, which screens must not import."""

    project: Project
    work: Work | None
    store_revision: int
    """Goes up whenever the stored runs or baselines have changed."""

    @property
    def busy(self) -> bool: ...
    @property
    def jobs(self) -> int: ...
    def open_run(self, run: Run) -> None: ...
    def open_trial(self, run: Run, case_id: str, trial: Trial | None = None) -> None: ...
    def open_comparison(self, compared: Compared) -> None: ...
    def open_history(self, suite_id: str) -> None: ...
    def choose_agent(self, request: RunRequest, then: Callable[[], None]) -> None: ...
    def start_run(self, request: RunRequest) -> None: ...
    def start_confirmation(self, compared: Compared) -> None: ...
    def start_why(self, compared: Compared, case_id: str) -> None: ...


class Page(Screen[None], inherit_bindings=False):
    """Puts a title bar and a key bar around `body`, and has the actions that several screens share."""

    ABOUT: ClassVar[str] = ""
    """The first words of its help."""
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(RAW_KEY, action="raw"),
        Binding("slash", "filter", _("Filter"), tooltip=_("Filter the list")),
        Binding("tab", "pane(1)", _("Next pane"), show=False),
        Binding("shift+tab", "pane(-1)", _("Previous pane"), show=False),
        Binding("escape", "back", _("Back"), tooltip=_("Clear the filter, or go back")),
        Binding("question_mark", "app.help", _("Help")),
    ]

    def __init__(self, controller: Controller, location: str) -> None:
        super().__init__()
        self.controller, self.location = controller, location
        self.watched: Work | None = None
        """The work that this screen monitors, if any."""
        self._title_bar = TitleBar()
        self._reading = False

    @property
    def is_wide(self) -> bool:
        return self.app.size.width >= WIDE_COLUMNS

    @property
    def work_status(self) -> str:
        return self.controller.work.status if self.controller.work else ""

    def compose(self) -> ComposeResult:
        self.add_class("-wide" if self.is_wide else "-narrow")  # Textual adds it only after a first, wasted layout.
        yield self._title_bar
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.update_from_work()

    def update_from_work(self) -> None:
        """Redraw what depends on the work in hand. Called when that moves on, and when the screen comes into view."""
        self._show_title()

    def fetch(self, read: Callable[[], Result], then: Callable[[Result], object], group: str = _FOREGROUND) -> None:
        """Call `read` on a thread and `then` with its result, so that no key waits. A group's latest read wins."""
        if group == _FOREGROUND:
            self._reading = True
            self._show_title()

        def job() -> None:
            worker = get_current_worker()
            try:
                finish: Callable[[], object] = partial(then, read())
            except (BenchError, OSError) as error:
                finish = partial(self.show_problems, error)

            def deliver() -> None:
                if not worker.is_cancelled:
                    if group == _FOREGROUND:
                        self._reading = False
                        self._show_title()
                    finish()

            self.call_later(deliver)

        self.run_worker(job, group=group, exclusive=True, thread=True)

    def ask(self, question: str, details: Sequence[Block], then: Callable[[], object]) -> None:
        """Call `then` once the user says yes, or at once if there are no `details` to agree to."""

        def answered(yes: bool | None) -> None:
            if yes:
                self.app.call_later(then)

        if details:
            self.app.push_screen(YesNoDialog(question, details), answered)
        else:
            then()

    def toast(self, text: str, *, warning: bool = False) -> None:
        self.app.notify(literal(text), severity="warning" if warning else "information", markup=False)

    def show_problems(self, error: BenchError | OSError) -> None:
        if isinstance(error, OSError):
            error = BenchError(Problem.of_os_error(error))
        redact = error_redactor(self.controller.project.root)
        problems = [each.redacted(redact) for each in error.problems]
        self.app.push_screen(TextDialog(_("Problem"), problem_blocks(problems), classes="problem"))

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.toast(_("Copied as Markdown, if your terminal lets programs set the clipboard."))

    def pin(self, card: RunHead, scorecard: Path, *warnings: Line) -> None:
        path = self.controller.project.relative(self.controller.project.pin_file(card.suite_id))
        values = {"run": phrases.run_label(card), "tally": phrases.tally(card.summary), "path": path}

        def show_result(done: Pinned) -> None:
            self.controller.store_revision += 1
            self.update_from_work()
            self.toast(_("Pinned {run} ({tally}) in {path}", **values))
            lines = [*strength_lines(done.runs, done.trials, done.strength)]
            lines += pin_warnings(done.not_carried, done.not_cloned)
            self.toast(" ".join(line.text for line in lines))

        self.ask(
            _("Pin this run as the baseline?"),
            [Line(values["run"]), Line(values["tally"]), *warnings, Line(_("This writes {path}.", path=path), "quiet")],
            lambda: self.fetch(lambda: pin(self.controller.project, card.suite_id, str(scorecard)), show_result, "pin"),
        )

    def compare_with_baseline(self, suite_id: str, scorecard: Path) -> None:
        self.fetch(
            lambda: compare(self.controller.project, suite_id, None, str(scorecard)), self.controller.open_comparison
        )

    def action_stop(self) -> None:
        if work := self.controller.work:
            self.ask(_("Stop?"), [stop_warning()], work.stop.set)

    async def action_filter(self) -> None:
        if pane := self._filtered_pane():
            await self.mount(box := FilterBox(pane))
            self.set_focus(box)

    def action_raw(self) -> None:
        for transcript in self.query(Transcript):
            transcript.toggle_raw()

    def action_pane(self, step: int) -> None:
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_back(self) -> None:
        if (pane := self._filtered_pane()) and pane.filter_text:
            pane.filter("")
        else:
            self.leave()

    def leave(self) -> None:
        self.app.pop_screen()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "raw":
            return any(isinstance(pane, Transcript) for pane in self.focus_chain)
        return self._filtered_pane() is not None if action == "filter" else True

    def _show_title(self) -> None:
        self._title_bar.show(self.location, _("Reading…") if self._reading else self.work_status)

    def _filtered_pane(self) -> FilteredPane | None:
        if isinstance(self.focused, FilteredPane):
            return self.focused
        return next((pane for pane in self.focus_chain if isinstance(pane, FilteredPane)), None)


def stop_warning() -> Line:
    return Line(_("The agent is stopped, and the trial in hand is dropped. Finished trials are saved for a resume."))
