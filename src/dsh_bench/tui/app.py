"""The application, and the one run or confirmation that it may have in hand."""

import threading
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.worker import WorkerFailed

from dsh_bench.errors import BenchError, Exit, Interrupted
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Code, Line
from dsh_bench.settings.project import Project
from dsh_bench.tui.colours import terminal_palette
from dsh_bench.tui.screens.home import Home
from dsh_bench.tui.screens.page import WIDE
from dsh_bench.tui.shell import Shell
from dsh_bench.tui.signals import leaving_on_signal
from dsh_bench.tui.work import Work

if TYPE_CHECKING:
    from dsh_bench.targets.trust import Consent
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.confirm import ConfirmOptions
    from dsh_bench.workflows.request import RunRequest

_BATCH_SECONDS = 0.1
_LATER_MODULES = ("screens.monitor", "screens.compare", "screens.trial", "screens.history", "dialogs.new_run")


def run_app(
    project: Project,
    start: "RunRequest | Compared | None" = None,
    options: "ConfirmOptions | None" = None,
    *,
    confirm: bool = False,
) -> int:
    """Returns the exit code. However it ends, the agents are stopped and their finished trials saved."""
    app = BenchApp(project, start, options, confirm=confirm)
    with leaving_on_signal(app.interrupt, app.wind_down):
        try:
            app.run()
        finally:
            app.wind_down()
    if app.crash and not app.interrupted:
        raise app.crash
    return Exit.INTERRUPTED if app.interrupted else Exit.NO_VERDICT if app.return_code else app.exit_code


class BenchApp(Shell, inherit_bindings=False):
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
        self,
        project: Project,
        start: "RunRequest | Compared | None" = None,
        options: "ConfirmOptions | None" = None,
        *,
        confirm: bool = False,
    ) -> None:
        super().__init__(project)
        self.animation_level = "none"
        self._start, self._confirm_at_once = start, confirm
        self.confirm_options = options
        """From the command line. They also hold for a confirmation that a key starts."""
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
            self.open_comparison(self._start, confirm=self._confirm_at_once)
        else:
            self.launch(self._start)

    def on_unmount(self) -> None:
        if self.work and self.work.active:
            self.work.stop.set()

    def warm_up(self) -> None:
        """Import the other screens once the first is up, so that no key has to wait for them."""
        self.run_worker(lambda: [import_module(f"{__package__}.{name}") for name in _LATER_MODULES], thread=True)

    @property
    def status(self) -> str:
        if not (self.work and self.work.active):
            return ""
        if self.work.stop.is_set():
            return _("stopping…")
        progress = self.work.progress
        if progress.roles or not self.work.request:
            return _("confirming")
        if not progress.runs:
            return _("Starting…")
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

    def confirm(self, compared: "Compared", options: "ConfirmOptions") -> None:
        from dsh_bench.workflows.confirm import confirm

        asking = replace(options, consent=self._asking(options.consent))
        self.begin(Work(partial(confirm, self.project, compared, asking), compared=compared))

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
            from dsh_bench.sandbox.scratch import kill_open_scratch_folders

            kill_open_scratch_folders()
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
        from dsh_bench.workflows.request import RunResult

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
