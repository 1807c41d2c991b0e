"""What every screen can ask of the application: to open another, and to ask or tell the user."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App, SystemCommand
from textual.command import CommandPalette
from textual.screen import Screen

from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line, literal
from dsh_bench.results.scorecard import RunHead, Trial
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project
from dsh_bench.tui.dialogs.help import help_blocks
from dsh_bench.tui.dialogs.reader import Reader
from dsh_bench.tui.screens.page import Page
from dsh_bench.tui.text import problem_blocks
from dsh_bench.tui.work import Work

if TYPE_CHECKING:
    from dsh_bench.workflows.compare import Compared


class Shell(App[None], inherit_bindings=False):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.work: Work | None = None
        self.changes = 0
        """Counts the times that the stored runs have changed."""

    @property
    def busy(self) -> bool:
        return self.work is not None and self.work.active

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

    def open_comparison(self, compared: "Compared", *, confirm: bool = False) -> None:
        from dsh_bench.tui.screens.compare import Compare

        self.push_screen(Compare(compared, confirm=confirm))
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
        from dsh_bench.settings.secrets import error_redactor

        if isinstance(error, OSError):
            error = BenchError(Problem.of_os_error(error))
        redact = error_redactor(self.project.root)
        problems = [each.redacted(redact) for each in error.problems]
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
