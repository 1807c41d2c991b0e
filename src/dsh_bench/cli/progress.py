"""Shows a run's progress on stderr: a live display on a terminal, and plain lines in a pipe."""

import contextlib
import sys
from typing import TYPE_CHECKING, Self

import typer
from rich.text import Text

from dsh_bench.cli.output import print_notes
from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, one_line
from dsh_bench.reports.terminal import terminal
from dsh_bench.runner import events
from dsh_bench.runner.progress import LiveTrial, Progress, RunProgress
from dsh_bench.targets.trust import Consent

if TYPE_CHECKING:
    from rich.live import Live


class ProgressDisplay:
    """Prints each event that it is called with. As a context manager, it keeps the running trials in view."""

    def __init__(self) -> None:
        self._progress = Progress()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            # Rich's console is slow to load, and a pipe does not need it.
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner

            self._spinner = Spinner("dots")
            self._live = Live(
                console=Console(stderr=True),
                get_renderable=self._status,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        return self

    def __exit__(self, *_details: object) -> None:
        if self._live:
            with contextlib.suppress(OSError):
                self._live.stop()

    def __call__(self, event: events.Event) -> None:
        self._progress.update(event)
        match event:
            case events.Notice():
                self._print(Line(event.text, "quiet"))
            case events.RunStarted() if event.role != "mix":
                self._print_heading(event)
            case events.TrialRetried():
                name = self._trial_name(event)
                self._print(Line(_row(_("RETRY"), "", f"{name}  {_first_line(event.reason)}"), "warn"))
                if event.patience_s is not None:
                    waiting = phrases.waiting_phrase(event.pause_s, event.patience_s)
                    self._print(Line(_row(_("WAITING"), "", f"{name}  {waiting}"), "warn"))
            case events.TrialFinished(trial=trial):
                text = f"{self._trial_name(event)}  {_first_line(trial.reason)}"
                row = _row(phrases.word(trial.outcome), phrases.duration(trial.duration_ms), text)
                self._print(Line(row.rstrip(), TONES[trial.outcome]))

    def consent(self, given: bool) -> Consent:
        """Return a consent that asks whether a scorecard from a file may run what it recorded, unless `given`."""

        def ask(powers: list[str]) -> bool:
            if given or not (sys.stdin.isatty() and sys.stderr.isatty()):
                return given
            if self._live:
                self._live.stop()
            warning = Line(_("This run comes from a file, and uses what no local target has:"), "warn")
            print_notes(warning, Code("\n".join(powers)))
            answer = typer.confirm(_("Run it?"), err=True)
            if self._live:
                self._live.start()
            return answer

        return ask

    def _print(self, *blocks: Block) -> None:
        with contextlib.suppress(OSError):  # A closed pipe must not end a run that costs money.
            if self._live:
                self._live.console.print(terminal(blocks), soft_wrap=True, end="")
            else:
                print_notes(*blocks)

    def _print_heading(self, event: events.RunStarted) -> None:
        card = event.run.card
        title = _("confirming, {role}", role=_label(self._progress.of(event.run))) if event.role else card.suite_id
        self._print(
            Heading(f"{title} · {phrases.run_label(card)}", 1),
            Line(phrases.setup_line(card.setup), "quiet"),
            *(Line(line, "quiet", 1) for line in phrases.loaded_lines(card.setup)),
        )
        if guess := event.estimate:
            self._print(Line(phrases.estimate_phrase(guess.duration_ms, guess.cost_usd, card.setup), "quiet"))

    def _trial_name(self, trial: events.TrialEvent | LiveTrial) -> str:
        run = self._progress.of(trial.run)
        number = f" #{trial.number}" if trial.run.card.repeat > 1 else ""
        label = f" [{_label(run)}]" if run.role == "mix" or len(self._progress.batch) > 1 else ""
        return one_line(f"{trial.case_id}{number}{label}")

    def _status(self) -> Text:
        """Draw a line for each running trial, above the spinner. Rich calls this on a thread of its own."""
        batch = self._progress.batch
        done, planned = sum(run.done for run in batch), sum(run.planned for run in batch)
        if planned:
            count = f"{done}/{planned}"
        else:
            count = str(done) if done else _("starting")
        spinner = Text.assemble(str(self._spinner.render(self._progress.clock())), " ", count)
        lines = [*map(self._trial_status, self._progress.live), spinner]
        return Text("\n", no_wrap=True, overflow="ellipsis").join(lines)

    def _trial_status(self, trial: LiveTrial) -> Text:
        since, text = trial.since, self._trial_name(trial)
        if wait := trial.wait:
            since = wait.since
            text += f"  {phrases.waiting_phrase(wait.pause_s, wait.patience_s)}"
        elif trial.latest_entry:
            text += f"  {worded(trial.latest_entry.headline)}"
        elapsed = phrases.duration((self._progress.clock() - since) * 1000)
        return Text(_row("", elapsed, one_line(text)))


def _label(progress: RunProgress) -> str:
    """Return the words that tell a run from the others in its batch."""
    if progress.role == "mix":
        return phrases.mix_label(progress.mix)
    roles = {"baseline": _("baseline"), "candidate": _("candidate")}
    return roles.get(progress.role or "", progress.run.card.setup.target)


def _row(state: str, duration: str, text: str) -> str:
    return f"{state:>7} {duration:>7}  {text}"


def _first_line(reason: str) -> str:
    return one_line(phrases.first_line(reason), 100)
