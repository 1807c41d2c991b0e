"""Runs the application: opens its screens, and starts and follows the one piece of work that it may have."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.terminal_theme import TerminalTheme
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.command import CommandPalette
from textual.screen import Screen
from textual.theme import Theme

from dsh_bench.compare.explanation import Explanation
from dsh_bench.errors import BenchError, Exit, Interrupted
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.why import why_report
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.runner.events import GateStarted
from dsh_bench.runner.request import RunRequest
from dsh_bench.sandbox.scratch import kill_open_scratch_folders
from dsh_bench.settings.project import Project
from dsh_bench.signals import StopCause, on_stop_signals
from dsh_bench.tui.dialogs import (
    ChoiceDialog,
    TextDialog,
    YesNoDialog,
    consent_by_dialog,
    help_blocks,
    palette_commands,
)
from dsh_bench.tui.screens.compare import CompareScreen
from dsh_bench.tui.screens.history import HistoryScreen
from dsh_bench.tui.screens.home import HomeScreen
from dsh_bench.tui.screens.monitor import MonitorScreen
from dsh_bench.tui.screens.page import WIDE_COLUMNS, Page, stop_warning
from dsh_bench.tui.screens.trial import TrialScreen
from dsh_bench.tui.work import Work, run_ids
from dsh_bench.workflows import confirm as confirm_workflow
from dsh_bench.workflows.compare import Compared
from dsh_bench.workflows.confirm import ConfirmOptions
from dsh_bench.workflows.own_agent import question_lines, save_choice, unchosen_agent
from dsh_bench.workflows.run import RunResult
from dsh_bench.workflows.run import run as run_suites

_BATCH_SECONDS = 0.1
_HANG_UP_GRACE_SECONDS = 3
_PALETTE_VARIABLES = (
    "background",
    "text-error",
    "text-success",
    "text-warning",
    "text-primary",
    "text-accent",
    "text-primary",
)


def run_app(
    project: Project,
    start: RunRequest | Compared | None = None,
    options: ConfirmOptions | None = None,
    *,
    confirm: bool = False,
) -> int:
    """Run the app and return the exit code. However it ends, the agents are stopped and their finished trials saved."""
    app = BenchApp(project, start, options, confirm=confirm)

    def force_exit() -> None:
        """Save and exit by force, since the app may wait for ever on a terminal that has vanished."""
        app.stop_and_wait()
        time.sleep(_HANG_UP_GRACE_SECONDS)
        os._exit(Exit.INTERRUPTED)

    def on_signal(cause: StopCause) -> None:
        if cause == "hang-up":
            threading.Thread(target=force_exit, daemon=True).start()
        app.interrupt()

    with on_stop_signals(on_signal):
        try:
            app.run()
        finally:
            app.stop_and_wait()
    if app.interrupted:
        return Exit.INTERRUPTED
    if app.crash:
        raise app.crash
    return Exit.NO_VERDICT if app.return_code else app.exit_code


class BenchApp(App[None], inherit_bindings=False):
    """Acts as the `Controller` of every screen."""

    TITLE = "dsh-bench"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE_COLUMNS, "-wide")]  # noqa: RUF012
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
        start: RunRequest | Compared | None = None,
        options: ConfirmOptions | None = None,
        *,
        confirm: bool = False,
    ) -> None:
        super().__init__()
        self.project = project
        self.work: Work | None = None
        self.store_revision = 0
        self.animation_level = "none"
        self._start, self._confirm_at_once = start, confirm
        self._confirm_options = options
        """The command line's options, which also hold for a confirmation or a `why` that a key starts."""
        self.exit_code = Exit.OK
        """The exit code of the command that opened the app."""
        self.interrupted = False
        self.crash: BaseException | None = None
        self._event_loop: asyncio.AbstractEventLoop | None = None
        self._shown_second = 0
        self._followed_gate: GateStarted | None = None
        self._asking_to_quit = False

    def get_default_screen(self) -> Screen[None]:
        return HomeScreen(self)

    def on_load(self) -> None:
        self._event_loop = asyncio.get_running_loop()
        if self.interrupted:  # The signal came before there was a loop to tell.
            self.exit()

    def on_mount(self) -> None:
        self._use_colours(self.current_theme)
        self.theme_changed_signal.subscribe(self, self._use_colours)
        self._work_timer = self.set_interval(_BATCH_SECONDS, self._follow_work, pause=True)
        if self._start is None:
            return
        if isinstance(self._start, Compared):
            self.exit_code = self._start.comparison.exit_code
            self.open_comparison(self._start, confirm=self._confirm_at_once)
        else:
            self.start_run(self._start)

    def on_unmount(self) -> None:
        if self.work and self.work.active:
            self.work.stop.set()

    @property
    def busy(self) -> bool:
        return self.work is not None and self.work.active

    @property
    def page(self) -> Page:
        """The full screen in view, which may lie under a dialog."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    @property
    def _monitor_in_view(self) -> bool:
        return isinstance(self.screen, Page) and self.screen.watched is self.work

    def open_run(self, run: Run) -> None:
        if self.work and self.work.active and any(each.files == run.files for each in self.work.progress.runs):
            self.push_screen(MonitorScreen(self, self.work))
        else:
            self.push_screen(MonitorScreen(self, run))

    def open_trial(self, run: Run, case_id: str, trial: Trial | None = None) -> None:
        """Open `trial`, or else the case's first trial that did not pass."""
        if (case := run.card.case(case_id)) and (trial := trial or case.first("fail", "error", "pass")):
            self.push_screen(TrialScreen(self, run, case, trial))
        else:
            self.page.toast(_("This run has no trial of {case}.", case=case_id))

    def open_comparison(self, compared: Compared, *, confirm: bool = False) -> None:
        self.push_screen(CompareScreen(self, compared, confirm=confirm))
        if compared.passed_over:
            self.page.toast(str(BenchError(*compared.passed_over[:3])), warning=True)

    def open_history(self, suite_id: str) -> None:
        self.push_screen(HistoryScreen(self, suite_id))

    def action_monitor(self) -> None:
        if self.work:
            self.push_screen(MonitorScreen(self, self.work))

    def action_help(self) -> None:
        self.push_screen(TextDialog(_("Help"), list(help_blocks(self.page, self.page.ABOUT))))

    def action_command_palette(self) -> None:
        self.push_screen(CommandPalette(placeholder=_("Search the commands")))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "monitor":
            return self.busy and not self._monitor_in_view
        return isinstance(self.screen, Page) if action == "command_palette" else True

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return palette_commands(screen)

    def choose_agent(self, request: RunRequest, then: Callable[[], None]) -> None:
        """Ask whether to test stock DSH or the user's own agent, if that is still open, and call `then`."""

        def answered(is_own: bool | None) -> None:
            if is_own is None:
                return
            try:
                self.project = save_choice(self.project, agent if is_own else None)
            except (BenchError, OSError) as error:
                self.notify(str(error), severity="error", markup=False)
            else:
                then()

        if agent := unchosen_agent(self.project, request):
            details = map(Line, question_lines(self.project, agent))
            self.push_screen(ChoiceDialog(_("Test your own agent, and not stock DSH?"), details), answered)
        else:
            then()

    def start_run(self, request: RunRequest) -> None:
        if self.busy:
            return
        stop = threading.Event()
        asking = replace(request, consent=consent_by_dialog(self, request.consent, stop))
        work = Work(partial(run_suites, self.project, asking), stop, request)
        self.start_work(work)
        if isinstance(self.screen, MonitorScreen):
            self.switch_screen(MonitorScreen(self, work))
        else:
            self.push_screen(MonitorScreen(self, work))

    def start_confirmation(self, compared: Compared) -> None:
        stop = threading.Event()
        self.start_work(
            Work(
                partial(confirm_workflow.confirm, self.project, compared, self._options(stop)), stop, compared=compared
            )
        )

    def start_why(self, compared: Compared, case_id: str) -> None:
        from dsh_bench.workflows.why import why  # It loads NumPy, which the first screen does not need.

        if self.busy:
            return
        stop = threading.Event()
        job = partial(why, self.project, compared, case_id, self._options(stop))
        self.start_work(Work(job, stop, compared=compared, why_case=case_id))

    @property
    def jobs(self) -> int:
        return (self._confirm_options and self._confirm_options.jobs) or 1

    def _options(self, stop: threading.Event) -> ConfirmOptions:
        """Return the options for a confirmation or `why`, which all share the command line's one budget."""
        options = self._confirm_options or ConfirmOptions()
        return replace(options, consent=consent_by_dialog(self, options.consent, stop))

    def start_work(self, work: Work) -> None:
        self.work = work
        self.store_revision += 1
        work.start()
        self._work_timer.resume()

    async def action_quit(self) -> None:
        def answered(yes: bool | None) -> None:
            self._asking_to_quit = False
            if yes and self.busy:
                self.interrupt()
            elif yes:
                self.exit()

        if not self.busy:
            self.exit()
        elif self.interrupted:
            kill_open_scratch_folders()
        elif not self._asking_to_quit:
            self._asking_to_quit = True
            self.push_screen(YesNoDialog(_("Stop and quit?"), [stop_warning()]), answered)

    def interrupt(self) -> None:
        """Stop the work, and leave once it is saved. Safe to call from a signal handler."""
        self.interrupted = True
        if self.work and self.work.active:
            self.work.stop.set()
        elif self._event_loop and not self._event_loop.is_closed():
            self._event_loop.call_soon_threadsafe(self.exit)

    def stop_and_wait(self) -> None:
        if self.work:
            self.work.stop_and_wait()

    def _follow_work(self) -> None:
        """Draw the events that have come since the last call. Without any, only the clocks move, once a second."""
        if not (work := self.work) or not work.active or self.return_code is not None:
            return
        second = int(work.progress.clock())
        if work.process_events() or second != self._shown_second:
            self._shown_second = second
            if not work.active:
                self._work_timer.pause()
                self._work_ended(work)
            elif work.progress.rerunning_gate is not self._followed_gate:
                self._follow_gate(work)
            if self.page.is_mounted:
                self.page.update_from_work()

    def _follow_gate(self, work: Work) -> None:
        """Open a gate's comparison when its reruns start, unless the user has gone elsewhere."""
        self._followed_gate = work.progress.rerunning_gate
        if self._followed_gate and work.compared:
            self._switch_to_comparison(work, work.compared)

    def _switch_to_comparison(self, work: Work, compared: Compared) -> None:
        """Open one of the work's comparisons over its monitor, or in the place of another of them."""
        shown = self._comparison_in_view(work)
        if self._monitor_in_view:
            self.open_comparison(compared)
        elif shown and run_ids(shown) != run_ids(compared):
            self.pop_screen()
            self.open_comparison(compared)

    def _comparison_in_view(self, work: Work) -> Compared | None:
        page = self.screen
        return page.compared if isinstance(page, CompareScreen) and work.works_on(page.compared) else None

    def _show_explanation(self, explanation: Explanation) -> None:
        blocks = list(why_report(explanation))
        if explanation.interrupted:
            blocks.append(Line(_("You stopped it. Asking again goes on from the trials so far."), "warn"))
        self.push_screen(TextDialog(_("Why"), blocks, classes="large"))

    def _work_ended(self, work: Work) -> None:
        self.store_revision += 1
        self.refresh_bindings()
        result, code = work.result, Exit.INTERRUPTED
        if self.interrupted:
            self.exit()
        elif isinstance(work.error, BenchError | OSError):
            code = Exit.USAGE if isinstance(work.error, BenchError) else Exit.NO_VERDICT
            self.page.show_problems(work.error)
        elif work.error and not isinstance(work.error, Interrupted):
            raise work.error
        elif isinstance(result, RunResult):
            code = result.exit_code
            if not (self._monitor_in_view or self._comparison_in_view(work)):
                self.page.toast(_("The run has ended."))
            elif result.comparisons and not result.interrupted:
                self._switch_to_comparison(work, result.worst_comparison)
            if result.problems:
                self.page.show_problems(BenchError(*result.problems))
        elif isinstance(result, Explanation):
            self._show_explanation(result)
        elif result and not work.stop.is_set():
            code = result.comparison.exit_code
        if self._decides_exit_code(work):
            self.exit_code = code

    def _decides_exit_code(self, work: Work) -> bool:
        """Return whether the work is what the command line asked for, or goes on with that."""
        start = self._start
        if work.why_case:
            return False
        if isinstance(start, Compared):
            same_pair = isinstance(work.result, Compared) and work.result.candidate is start.candidate
            return work.request is None and (work.result is None or same_pair)
        return start is not None and work.request in (start, replace(start, resume=True))

    def _use_colours(self, theme: Theme) -> None:
        if not theme.ansi:
            self.ansi_theme_dark = self.ansi_theme_light = _terminal_palette(theme)

    def _fatal_error(self) -> None:
        """Keep the error for `run_app` to raise, since Textual would print every local variable, keys included.

        This overrides a private method, because no public one is told of the error. So Textual's version is pinned.
        """
        self.crash = self.crash or sys.exception()
        self.panic()


def _terminal_palette(theme: Theme) -> TerminalTheme:
    """Map the theme's colours to a terminal's, since reports name their colours as a terminal does."""
    variables = theme.to_color_system().generate()
    colours = [Color.parse(variables[role]).rgb for role in (*_PALETTE_VARIABLES, "foreground")]
    return TerminalTheme(colours[0], colours[-1], colours, colours)
