"""Defines the dialogs that ask a question, show a text, or pick a run."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen, Screen
from textual.widgets import Button

from dsh_bench.errors import Interrupted
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Code, Heading, Line, Table
from dsh_bench.results.history import PastRun
from dsh_bench.targets.trust import Consent
from dsh_bench.tui.text import label
from dsh_bench.tui.widgets.pane import FilterBox, Pager
from dsh_bench.tui.widgets.table import RunTable

_POLL_SECONDS = 0.1


class YesNoDialog(ModalScreen[bool]):
    """Asks a question, and returns whether the user said yes. No has the focus, so a stray Enter spends nothing."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", _("Yes")),
        Binding("n,escape", "dismiss(False)", _("No")),
        Binding("left,right,h,l", "other", show=False),
    ]

    def __init__(self, question: str, details: Iterable[Block]) -> None:
        super().__init__()
        self._question, self._details = question, details

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = label(self._question)
            yield Pager(blocks=self._details)
            with Horizontal(classes="buttons"):
                yield Button(label(_("Yes (y)")), id="yes", compact=True)
                yield Button(label(_("No (n)")), id="no", compact=True)

    def action_other(self) -> None:
        self.focus_next(Button)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class ChoiceDialog(YesNoDialog):
    """Asks a question whose answer is saved, so Escape gives None and not False."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", _("Cancel"))]


class TextDialog(ModalScreen[None]):
    """Shows something to read and close: help, a report, or what went wrong."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q,question_mark", "dismiss", _("Close"))]

    def __init__(self, title: str, blocks: Iterable[Block], *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._heading, self._blocks = title, blocks

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = label(self._heading), label(_("esc closes"))
            yield Pager(blocks=self._blocks)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()


class RunPicker(ModalScreen[PastRun | None]):
    """Lets the user pick one of a suite's runs."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", _("Close")),
        Binding("slash", "filter", _("Filter")),
    ]

    def __init__(self, title: str, runs: Sequence[PastRun], current_id: str) -> None:
        super().__init__(classes="large")
        self._heading, self._runs, self._current_id = title, runs, current_id
        self._rows = RunTable("", empty=_("There are no runs yet."))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = label(self._heading)
            dialog.border_subtitle = label(_("enter chooses · / filters · esc closes"))
            yield self._rows

    def on_mount(self) -> None:
        self._rows.show(self._runs[::-1], lambda run: run.outline.run_id == self._current_id)

    async def action_filter(self) -> None:
        await self.query_one(".dialog").mount(box := FilterBox(self._rows))
        self.set_focus(box)

    def on_listing_selected(self) -> None:
        self.dismiss(self._rows.current)


def consent_by_dialog(app: App[Any], given: Consent, stop: threading.Event) -> Consent:
    """Return a consent that asks the user where `given` refuses. It blocks its thread until the answer or a stop."""

    def consent(powers: list[str]) -> bool:
        if given(powers):
            return True
        answers: list[bool | None] = []
        warning = Line(_("This run comes from a file, and uses what no local target has:"), "warn")
        app.call_later(
            lambda: app.push_screen(YesNoDialog(_("Run it?"), [warning, Code("\n".join(powers))]), answers.append)
        )
        while not answers:
            if stop.wait(_POLL_SECONDS):
                raise Interrupted
        return bool(answers[0])

    return consent


def help_blocks(screen: Screen[Any], about: str) -> Iterator[Block]:
    yield Line(about)
    groups: dict[str, dict[str, list[str]]] = {}
    titles = {id(screen): _("On this screen"), id(screen.focused): _("In this pane"), id(screen.app): _("Everywhere")}
    for node, binding, _enabled, _tooltip in screen.active_bindings.values():
        if binding.description and not binding.system and id(node) in titles:
            keys = groups.setdefault(titles[id(node)], defaultdict(list))
            keys[binding.tooltip or binding.description].append(screen.app.get_key_display(binding))
    for title in titles.values():
        if title in groups:
            yield Heading(title)
            yield Table(["", ""], [[Line(" ".join(keys), "warn"), action] for action, keys in groups[title].items()])
    yield Line("")
    yield Line(_("With the mouse: click to choose, click again to open, and scroll with the wheel."), "quiet")


def palette_commands(screen: Screen[Any]) -> Iterator[SystemCommand]:
    """Yield one command for each action of the screen and the app, however many keys it has."""
    app, titles = screen.app, set()
    for node, binding, _enabled, _tooltip in screen.active_bindings.values():
        title = binding.tooltip or binding.description
        if node in (screen, app) and title and title not in titles and binding.action != "command_palette":
            titles.add(title)
            key = _("Key: {key}", key=app.get_key_display(binding)).replace("[", r"\[")
            yield SystemCommand(title, key, partial(app.run_action, binding.action, node))
    yield SystemCommand(_("Change the theme"), _("Choose from Textual's themes"), app.search_themes)
