"""The application: moving between screens, and the one run or confirmation that it may have in hand."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.screen import Screen
from textual.theme import Theme
from textual.worker import WorkerFailed

from dsh_bench.errors import BenchError, Exit, Interrupted, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Code, Line, literal
from dsh_bench.results.scorecard import RunHead, Trial
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project
from dsh_bench.tui.colours import terminal_palette
from dsh_bench.tui.dialogs.help import help_blocks
from dsh_bench.tui.dialogs.reader import Reader
from dsh_bench.tui.screens.home import Home
from dsh_bench.tui.screens.page import WIDE, Page
from dsh_bench.tui.signals import leaving_on_signal
from dsh_bench.tui.text import problem_blocks
from dsh_bench.tui.work import Work

if TYPE_CHECKING:
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.confirm import ConfirmOptions
    from dsh_bench.workflows.run import RunRequest
    from dsh_bench.workflows.trust import Consent

_BATCH_SECONDS = 0.1
_LATER_MODULES = ("screens.monitor", "screens.compare", "screens.trial", "screens.history", "dialogs.new_run")


def run_app(
    project: Project, start: "RunRequest | Compared | None" = None, confirm: "ConfirmOptions | None" = None
) -> int:
    """Returns the exit code. However it ends, the agents are stopped and their finished trials saved."""
    app = BenchApp(project, start, confirm)
    with leaving_on_signal(app.interrupt, app.wind_down):
        try:
            app.run()
        finally:
            app.wind_down()
    if app.crash and not app.interrupted:
        raise app.crash
    return Exit.INTERRUPTED if app.interrupted else Exit.NO_VERDICT if app.return_code else app.exit_code


class BenchApp(App[None], inherit_bindings=False):
    TITLE = "dsh-bench"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "monitor", _("Monitor"), tooltip=_("Watch the work in hand")),
        Binding("ctrl+p", "command_palette", _("Commands"), tooltip=_("Open the command palette"), priority=True),
        Binding("ctrl+t", "toggle_dark", _("Switch between light and dark"), show=False),
        Binding("q", "quit", _("Quit"), show=False),
        Binding("ctrl+c,ctrl+q", "quit", _("Quit"), show=False, priority=True),
    ]

    def __init__(
        self, project: Project, start: "RunRequest | Compared | None" = None, confirm: "ConfirmOptions | None" = None
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.project, self._start, self._confirm = project, start, confirm
        self.work: Work | None = None
        self.changes = 0
        """Counts the times that the stored runs have changed."""
        self.exit_code = Exit.OK
        """That of the command that opened the app."""
        self.interrupted = False
        self.crash: BaseException | None = None
        self._shown_second = 0
        self._asking_to_quit = False

    def get_default_screen(self) -> Screen[None]:
        return Home()

    def on_mount(self) -> None:
        self._use_colours(self.current_theme)
        self.theme_changed_signal.subscribe(self, self._use_colours)
        self._pump = self.set_interval(_BATCH_SECONDS, self._follow_work, pause=True)
        if self._start is None:
            return
        from dsh_bench.workflows.compare import Compared

        if isinstance(self._start, Compared):
            self.exit_code = self._start.comparison.exit_code
            self.open_comparison(self._start, self._confirm)
        else:
            self.launch(self._start)

    def on_unmount(self) -> None:
        if self.work and self.work.active:
            self.work.stop.set()

    def warm_up(self) -> None:
        """Import the other screens once the first is up, so that no key has to wait for them."""
        self.run_worker(lambda: [import_module(f"{__package__}.{name}") for name in _LATER_MODULES], thread=True)

    # Moving between screens.

    @property
    def page(self) -> Page:
        """The full screen in view, which may lie under a dialog."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def open_run(self, run: Run) -> None:
        from dsh_bench.tui.screens.monitor import Monitor

        live = self.work and self.work.active and any(each.files == run.files for each in self.work.progress.runs)
        self.push_screen(Monitor(self.work if self.work and live else run))

    def open_trial(self, run: Run, case_id: str, trial: Trial | None = None) -> None:
        """By default, the first that did not pass."""
        from dsh_bench.tui.screens.trial import TrialScreen

        if (case := run.card.case(case_id)) and (trial := trial or case.first("fail", "error", "pass")):
            self.push_screen(TrialScreen(run, case, trial))
        else:
            self.tell(_("This run has no trial of {case}.", case=case_id))

    def open_comparison(self, compared: "Compared", confirm: "ConfirmOptions | None" = None) -> None:
        from dsh_bench.tui.screens.compare import Compare

        self.push_screen(Compare(compared, confirm))
        if compared.passed_over:
            self.tell(str(BenchError(*compared.passed_over[:3])), warning=True)

    def open_comparison_of(self, suite_id: str, scorecard: Path) -> None:
        from dsh_bench.workflows.compare import compare

        self.page.fetch(lambda: compare(self.project, suite_id, None, str(scorecard)), self.open_comparison)

    def open_history(self, suite_id: str) -> None:
        from dsh_bench.tui.screens.history import HistoryScreen

        self.push_screen(HistoryScreen(suite_id))

    def action_monitor(self) -> None:
        from dsh_bench.tui.screens.monitor import Monitor

        if self.work:
            self.push_screen(Monitor(self.work))

    def action_help(self) -> None:
        self.push_screen(Reader(_("Help"), list(help_blocks(self.page, self.page.ABOUT))))

    def action_command_palette(self) -> None:
        self.push_screen(CommandPalette(placeholder=_("Search the commands")))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "monitor":
            return self.busy and getattr(self.screen, "work", None) is not self.work
        return isinstance(self.screen, Page) if action == "command_palette" else True

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        offered = {"command_palette"}
        for node, binding, _enabled, _tooltip in screen.active_bindings.values():
            title = binding.tooltip or binding.description
            if node in (screen, self) and title and not {title, binding.action} & offered:
                offered.add(title)
                key = _("Key: {key}", key=self.get_key_display(binding)).replace("[", r"\[")
                yield SystemCommand(title, key, partial(self.run_action, binding.action, node))
        yield SystemCommand(_("Change the theme"), _("Choose from Textual's themes"), self.search_themes)

    # Talking to the user.

    def ask(self, question: str, details: Sequence[Block], then: Callable[[], object]) -> None:
        """Without `details`, there is nothing to ask."""
        from dsh_bench.tui.dialogs.ask import Ask

        def answered(yes: bool | None) -> None:
            if yes:
                self.call_later(then)

        if details:
            self.push_screen(Ask(question, details), answered)
        else:
            then()

    def tell(self, text: str, *, warning: bool = False) -> None:
        self.notify(literal(text), severity="warning" if warning else "information", markup=False)

    def report(self, error: BenchError | OSError) -> None:
        from dsh_bench.results.redaction import Redactor
        from dsh_bench.settings.targets import redactor

        if isinstance(error, OSError):
            hint = _("check the disk's free space and the permissions. Finished trials are saved")
            error = BenchError(Problem(str(error.filename or ""), str(error.strerror or error), hint))
        try:
            redact = redactor(self.project)
        except (BenchError, OSError):  # The settings may be the very thing that is wrong.
            redact = Redactor()
        problems = [Problem(redact(each.place), redact(each.cause), redact(each.hint)) for each in error.problems]
        self.push_screen(Reader(_("Problem"), problem_blocks(problems), classes="problem"))

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.tell(_("Copied as Markdown, if your terminal lets programs set the clipboard."))

    def pin(self, card: RunHead, scorecard: Path) -> None:
        from dsh_bench.workflows.baseline import baseline_file, pin

        path = self.project.relative(baseline_file(self.project, card.suite_id))
        values = {"run": phrases.run_label(card), "tally": phrases.tally(card.summary), "path": path}

        def pinned(_run: Run) -> None:
            self.changes += 1
            self.page.catch_up()
            self.tell(_("Pinned {run} ({tally}) in {path}", **values))

        self.ask(
            _("Pin this run as the baseline?"),
            [Line(values["run"]), Line(values["tally"]), Line(_("This writes {path}.", path=path), "quiet")],
            lambda: self.page.fetch(lambda: pin(self.project, card.suite_id, str(scorecard)), pinned, "pin"),
        )

    # The work in hand.

    @property
    def busy(self) -> bool:
        return self.work is not None and self.work.active

    @property
    def status(self) -> str:
        if not (self.work and self.work.active):
            return ""
        if self.work.stop.is_set():
            return _("stopping…")
        progress = self.work.progress
        if progress.roles or not self.work.request:
            return _("confirming")
        return _("running {done}/{planned}", done=progress.done, planned=progress.planned)

    def launch(self, request: "RunRequest") -> None:
        from dsh_bench.tui.screens.monitor import Monitor
        from dsh_bench.workflows.launch import launch

        if not self.busy:
            asking = replace(request, consent=self._asking(request.consent))
            work = self.begin(Work(partial(launch, self.project, asking), request))
            if isinstance(self.screen, Monitor):
                self.switch_screen(Monitor(work))
            else:
                self.push_screen(Monitor(work))

    def confirm(self, compared: "Compared", options: "ConfirmOptions") -> Work:
        from dsh_bench.workflows.confirm import confirm

        asking = replace(options, consent=self._asking(options.consent))
        return self.begin(Work(partial(confirm, self.project, compared, asking)))

    def begin(self, work: Work) -> Work:
        self.work = work
        self.changes += 1
        work.start()
        self._pump.resume()
        return work

    def offer_stop(self) -> None:
        if work := self.work:
            self.ask(_("Stop?"), [_stopping()], work.stop.set)

    async def action_quit(self) -> None:
        from dsh_bench.tui.dialogs.ask import Ask

        def answered(yes: bool | None) -> None:
            self._asking_to_quit = False
            if yes:
                self.interrupt() if self.busy else self.exit()

        if not self.busy:
            self.exit()
        elif self.interrupted:
            from dsh_bench.sandbox.area import kill_open_areas

            kill_open_areas()
        elif not self._asking_to_quit:
            self._asking_to_quit = True
            self.push_screen(Ask(_("Stop and quit?"), [_stopping()]), answered)

    def interrupt(self) -> None:
        """Stop the work, and leave once it is saved. Safe to call from a signal handler."""
        self.interrupted = True
        if self.work and self.work.active:
            self.work.stop.set()
        elif self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.exit)

    def wind_down(self) -> None:
        if self.work:
            self.work.wind_down()

    def _follow_work(self) -> None:
        """Events are drawn in batches. Without any, only the clocks move, once a second."""
        if not (work := self.work) or not work.active or self._exit:
            return
        second = int(work.progress.clock())
        if work.catch_up() or second != self._shown_second:
            self._shown_second = second
            if not work.active:
                self._pump.pause()
                self._work_ended(work)
            if self.page.is_mounted:
                self.page.catch_up()

    def _work_ended(self, work: Work) -> None:
        from dsh_bench.workflows.run import RunResult

        self.changes += 1
        self.refresh_bindings()
        result, code = work.result, Exit.INTERRUPTED
        if self.interrupted:
            self.exit()
        elif isinstance(work.error, BenchError | OSError):
            code = Exit.USAGE if isinstance(work.error, BenchError) else Exit.NO_VERDICT
            self.report(work.error)
        elif work.error and not isinstance(work.error, Interrupted):
            raise work.error
        elif isinstance(result, RunResult):
            code = result.exit_code
            if getattr(self.screen, "work", None) is not work:
                self.tell(_("The run has ended."))
            elif result.comparisons and not result.interrupted:
                self.open_comparison(result.comparisons[-1])
            if result.problems:
                self.report(BenchError(*result.problems))
        elif result and not work.stop.is_set():
            code = result.comparison.exit_code
        if self._answers_the_command(work):
            self.exit_code = code

    def _answers_the_command(self, work: Work) -> bool:
        """Whether the work is what the command line asked for, or goes on with that."""
        from dsh_bench.workflows.compare import Compared

        start = self._start
        if isinstance(start, Compared):
            same_pair = isinstance(work.result, Compared) and work.result.candidate is start.candidate
            return work.request is None and (work.result is None or same_pair)
        return start is not None and work.request in (start, replace(start, resume=True))

    def _asking(self, given: "Consent") -> "Consent":
        """Consent that falls back on a dialog. It is asked for on the work's thread."""
        from dsh_bench.tui.dialogs.ask import Ask

        def consent(powers: list[str]) -> bool:
            if given(powers):
                return True
            answers: list[bool | None] = []
            warning = Line(_("This run comes from a file, and uses what no local target has:"), "warn")
            self.call_later(
                lambda: self.push_screen(Ask(_("Run it?"), [warning, Code("\n".join(powers))]), answers.append)
            )
            stop = self.work.stop if self.work else threading.Event()
            while not answers:
                if stop.wait(_BATCH_SECONDS):
                    raise Interrupted
            return bool(answers[0])

        return consent

    def _use_colours(self, theme: Theme) -> None:
        if not theme.ansi:
            self.ansi_theme_dark = self.ansi_theme_light = terminal_palette(theme)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, keys included. `run_app` raises the error instead."""
        error = self._exception
        self.crash = error.error if isinstance(error, WorkerFailed) else error
        self.panic()


def _stopping() -> Line:
    return Line(_("The agent is stopped, and the trial in hand is dropped. Finished trials are saved for a resume."))
