"""What all full screens share."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import get_current_worker

from dsh_bench.errors import BenchError
from dsh_bench.i18n import _
from dsh_bench.tui.widgets.bars import KeyBar, TitleBar
from dsh_bench.tui.widgets.pane import FilteredPane

if TYPE_CHECKING:
    from dsh_bench.tui.app import BenchApp

Result = TypeVar("Result")
WIDE = 150
_OPEN = "open"
"""The group of reads that the user is waiting for."""


class Page(Screen[None], inherit_bindings=False):
    ABOUT: ClassVar[str] = ""
    """The first words of its help."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", _("Filter"), tooltip=_("Filter the list")),
        Binding("tab", "pane(1)", _("Next pane"), show=False),
        Binding("shift+tab", "pane(-1)", _("Previous pane"), show=False),
        Binding("escape", "back", _("Back"), tooltip=_("Clear the filter, or go back")),
        Binding("question_mark", "app.help", _("Help")),
    ]

    def __init__(self, place: str) -> None:
        super().__init__()
        self.place = place
        self._title_bar = TitleBar()
        self._opening = False

    @property
    def bench(self) -> "BenchApp":
        return cast("BenchApp", self.app)

    @property
    def is_wide(self) -> bool:
        return self.app.size.width >= WIDE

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
        """Called when the work in hand has moved on, and when the screen comes back into view."""
        self._show_title()

    def fetch(self, read: Callable[[], Result], then: Callable[[Result], object], group: str = _OPEN) -> None:
        """Read on a thread, so that keys are answered meanwhile. Only a group's latest result is used."""
        bench = self.bench
        if group == _OPEN:
            self._show_title(opening=True)

        def job() -> None:
            worker = get_current_worker()
            try:
                finish: Callable[[], object] = partial(then, read())
            except (BenchError, OSError) as error:
                finish = partial(bench.report, error)

            def deliver() -> None:
                if not worker.is_cancelled:
                    if group == _OPEN:
                        self._show_title(opening=False)
                    finish()

            self.call_later(deliver)

        self.run_worker(job, group=group, exclusive=True, thread=True)

    async def action_filter(self) -> None:
        from dsh_bench.tui.widgets.filter_box import FilterBox

        if pane := self._filtered_pane():
            await self.mount(box := FilterBox(pane))
            self.set_focus(box)

    def action_pane(self, step: int) -> None:
        self.focus_next() if step > 0 else self.focus_previous()

    def action_back(self) -> None:
        if (pane := self._filtered_pane()) and pane.wanted:
            pane.filter("")
        else:
            self.leave()

    def leave(self) -> None:
        self.app.pop_screen()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._filtered_pane() is not None if action == "filter" else True

    def _show_title(self, opening: bool | None = None) -> None:
        self._opening = self._opening if opening is None else opening
        self._title_bar.show(self.place, _("Reading…") if self._opening else self.bench.status)

    def _filtered_pane(self) -> FilteredPane | None:
        if isinstance(self.focused, FilteredPane):
            return self.focused
        return next((pane for pane in self.focus_chain if isinstance(pane, FilteredPane)), None)
