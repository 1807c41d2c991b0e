"""What all full screens share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import get_current_worker

from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line, literal
from dsh_bench.reports.pin import pin_warnings, strength_lines
from dsh_bench.results.scorecard import RunHead
from dsh_bench.tui.dialogs.reader import Reader
from dsh_bench.tui.shell import Shell
from dsh_bench.tui.text import problem_blocks
from dsh_bench.tui.widgets.bars import KeyBar, TitleBar
from dsh_bench.tui.widgets.pane import FilteredPane
from dsh_bench.tui.widgets.transcript import RAW_KEY, Transcript
from dsh_bench.tui.work import Work

Result = TypeVar("Result")
WIDE = 150
_OPEN = "open"
"""The group of reads that the user is waiting for."""


class Page(Screen[None], inherit_bindings=False):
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

    def __init__(self, shell: Shell, location: str) -> None:
        super().__init__()
        self.shell, self.location = shell, location
        self.watched: Work | None = None
        """The work that this screen monitors, if any."""
        self._title_bar = TitleBar()
        self._opening = False

    @property
    def is_wide(self) -> bool:
        return self.app.size.width >= WIDE

    @property
    def work_status(self) -> str:
        return self.shell.work.status if self.shell.work else ""

    def compose(self) -> ComposeResult:
        self.add_class("-wide" if self.is_wide else "-narrow")  # Textual adds it only after a first, wasted layout.
        yield self._title_bar
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        """Redraw what depends on the work in hand. Called when that moves on, and when the screen comes into view."""
        self._show_title()

    def fetch(self, read: Callable[[], Result], then: Callable[[Result], object], group: str = _OPEN) -> None:
        """Call `read` on a thread and `then` with its result, so that no key waits. A group's latest read wins."""
        if group == _OPEN:
            self._opening = True
            self._show_title()

        def job() -> None:
            worker = get_current_worker()
            try:
                finish: Callable[[], object] = partial(then, read())
            except (BenchError, OSError) as error:
                finish = partial(self.show_problems, error)

            def deliver() -> None:
                if not worker.is_cancelled:
                    if group == _OPEN:
                        self._opening = False
                        self._show_title()
                    finish()

            self.call_later(deliver)

        self.run_worker(job, group=group, exclusive=True, thread=True)

    def ask(self, question: str, details: Sequence[Block], then: Callable[[], object]) -> None:
        """Call `then` once the user says yes, or at once if there are no `details` to agree to."""
        from dsh_bench.tui.dialogs.ask import Ask

        def answered(yes: bool | None) -> None:
            if yes:
                self.app.call_later(then)

        if details:
            self.app.push_screen(Ask(question, details), answered)
        else:
            then()

    def tell(self, text: str, *, warning: bool = False) -> None:
        self.app.notify(literal(text), severity="warning" if warning else "information", markup=False)

    def show_problems(self, error: BenchError | OSError) -> None:
        from dsh_bench.settings.secrets import error_redactor

        if isinstance(error, OSError):
            error = BenchError(Problem.of_os_error(error))
        redact = error_redactor(self.shell.project.root)
        problems = [each.redacted(redact) for each in error.problems]
        self.app.push_screen(Reader(_("Problem"), problem_blocks(problems), classes="problem"))

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.tell(_("Copied as Markdown, if your terminal lets programs set the clipboard."))

    def pin(self, card: RunHead, scorecard: Path, *warnings: Line) -> None:
        from dsh_bench.workflows.baseline import Pinned, pin

        path = self.shell.project.relative(self.shell.project.pin_file(card.suite_id))
        values = {"run": phrases.run_label(card), "tally": phrases.tally(card.summary), "path": path}

        def pinned(done: Pinned) -> None:
            self.shell.store_revision += 1
            self.catch_up()
            self.tell(_("Pinned {run} ({tally}) in {path}", **values))
            lines = [*strength_lines(done.runs, done.trials, done.strength)]
            lines += pin_warnings(done.not_carried, done.not_cloned)
            self.tell(" ".join(line.text for line in lines))

        self.ask(
            _("Pin this run as the baseline?"),
            [Line(values["run"]), Line(values["tally"]), *warnings, Line(_("This writes {path}.", path=path), "quiet")],
            lambda: self.fetch(lambda: pin(self.shell.project, card.suite_id, str(scorecard)), pinned, "pin"),
        )

    def compare_with_baseline(self, suite_id: str, scorecard: Path) -> None:
        from dsh_bench.workflows.compare import compare

        self.fetch(lambda: compare(self.shell.project, suite_id, None, str(scorecard)), self.shell.open_comparison)

    def action_stop(self) -> None:
        if work := self.shell.work:
            self.ask(_("Stop?"), [stop_warning()], work.stop.set)

    async def action_filter(self) -> None:
        from dsh_bench.tui.widgets.filter_box import FilterBox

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
        self._title_bar.show(self.location, _("Reading…") if self._opening else self.work_status)

    def _filtered_pane(self) -> FilteredPane | None:
        if isinstance(self.focused, FilteredPane):
            return self.focused
        return next((pane for pane in self.focus_chain if isinstance(pane, FilteredPane)), None)


def stop_warning() -> Line:
    return Line(_("The agent is stopped, and the trial in hand is dropped. Finished trials are saved for a resume."))
