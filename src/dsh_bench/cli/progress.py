"""Following a run: a live display on a terminal, plain lines in a pipe."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from dsh_bench.cli.output import tell
from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Heading, Line, one_line
from dsh_bench.reports.terminal import terminal
from dsh_bench.runner import events

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class Progress:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._working: dict[tuple[int, str, int], tuple[float, str]] = {}
        self._planned = self._done = self._open_runs = 0
        self._name_targets = False
        self._labels: dict[int, str] = {}

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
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

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        if self._live:
            self._live.stop()
        yield
        if self._live:
            self._live.start()

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Notice():
                self._say(Line(event.text, "quiet"))
            case events.RunStarted(role="mix"):
                self._labels[id(event.run)], self._name_targets = phrases.mix_label(event.mix), True
            case events.RunStarted():
                card = event.run.card
                self._planned, self._done = (
                    (self._planned + event.trials, self._done) if self._open_runs else (event.trials, 0)
                )
                roles = {"baseline": _("baseline"), "candidate": _("candidate")}
                self._labels[id(event.run)] = roles.get(event.role or "", card.setup.target)
                title = _("confirming, {role}", role=roles[event.role]) if event.role else card.suite_id
                self._open_runs += 1
                self._name_targets = self._open_runs > 1
                self._say(
                    Heading(f"{title} · {phrases.run_label(card)}", 1),
                    Line(phrases.setup_line(card.setup), "quiet"),
                    *(Line(line, "quiet", 1) for line in phrases.loaded_lines(card.setup)),
                )
                if guess := event.estimate:
                    self._say(Line(phrases.estimate_phrase(guess.duration_ms, guess.cost_usd, card.setup), "quiet"))
            case events.RunFinished():
                self._open_runs -= 1
            case events.TrialStarted():
                self._working[_key(event)] = time.monotonic(), self._name(event)
            case events.AgentActivity() if self._live and _key(event) in self._working:
                self._working[_key(event)] = (
                    self._working[_key(event)][0],
                    f"{self._name(event)}  {worded(event.entry.headline)}",
                )
            case events.TrialRetried():
                self._say(Line(f"{_('RETRY'):>7} {'':>7}  {self._name(event)}  {_first_line(event.reason)}", "warn"))
                if event.patience_s is not None:
                    waiting = f"{self._name(event)}  {phrases.waiting_phrase(event.pause_s, event.patience_s)}"
                    self._working[_key(event)] = time.monotonic(), waiting
                    self._say(Line(f"{_('WAITING'):>7} {'':>7}  {waiting}", "warn"))
            case events.TrialFinished(trial=trial):
                self._working.pop(_key(event), None)
                self._done += 1
                start = f"{phrases.word(trial.outcome):>7} {phrases.duration(trial.duration_ms):>7}"
                self._say(
                    Line(f"{start}  {self._name(event)}  {_first_line(trial.reason)}".rstrip(), TONES[trial.outcome])
                )

    def _name(self, event: events.TrialEvent) -> str:
        card = event.run.card
        number = f" #{event.number}" if card.repeat > 1 else ""
        label = f" [{self._labels[id(event.run)]}]" if self._name_targets else ""
        return one_line(f"{event.case_id}{number}{label}")

    def _say(self, *blocks: Block) -> None:
        with contextlib.suppress(OSError):  # A closed pipe must not end a run that costs money.
            if self._live:
                self._live.console.print(terminal(blocks), soft_wrap=True, end="")
            else:
                tell(*blocks)

    def _status(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        now = time.monotonic()
        count = (
            f"{self._done}/{self._planned}" if self._planned else _("starting") if not self._done else str(self._done)
        )
        self._spinner.update(text=Text(count))
        lines = [
            f"{'':>7} {phrases.duration((now - since) * 1000):>7}  {one_line(doing)}"
            for since, doing in list(self._working.values())
        ]
        return Group(*(Text(line, no_wrap=True, overflow="ellipsis") for line in lines), self._spinner)


def _key(event: events.TrialEvent) -> tuple[int, str, int]:
    return id(event.run), event.case_id, event.number


def _first_line(reason: str) -> str:
    return one_line(phrases.first_line(reason), 100)
