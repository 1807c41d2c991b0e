"""A question to answer with yes or no."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button

from dsh_bench.errors import Interrupted
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Code, Line
from dsh_bench.tui.text import label
from dsh_bench.tui.widgets.pager import Pager

if TYPE_CHECKING:
    from dsh_bench.targets.trust import Consent

_POLL_SECONDS = 0.1


class Ask(ModalScreen[bool]):
    """Returns whether the user said yes. No has the focus, so that one Enter too many spends nothing."""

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


class Choose(Ask):
    """Its answer is kept, so leaving it gives None, and not no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", _("Cancel"))]


def consent_by_dialog(app: App[Any], given: "Consent", stop: threading.Event) -> "Consent":
    """Consent that asks the user where `given` refuses. It blocks the work's thread until the answer or a stop."""

    def consent(powers: list[str]) -> bool:
        if given(powers):
            return True
        answers: list[bool | None] = []
        warning = Line(_("This run comes from a file, and uses what no local target has:"), "warn")
        app.call_later(lambda: app.push_screen(Ask(_("Run it?"), [warning, Code("\n".join(powers))]), answers.append))
        while not answers:
            if stop.wait(_POLL_SECONDS):
                raise Interrupted
        return bool(answers[0])

    return consent
