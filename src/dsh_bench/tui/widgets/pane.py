"""The base of every scrolling pane."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dsh_bench.i18n import _
from dsh_bench.tui.text import label


class Pane(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"pane--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", _("Down"), show=False),
        Binding("up,k", "move(-1)", _("Up"), show=False),
        Binding("pagedown,ctrl+d", "page(1)", _("Page down"), show=False),
        Binding("pageup,ctrl+u", "page(-1)", _("Page up"), show=False),
        Binding("home,g", "jump(False)", _("To the top"), show=False),
        Binding("end,G", "jump(True)", _("To the bottom"), show=False),
    ]

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._title = ""
        self.retitle(title)

    @property
    def line_width(self) -> int:
        return self.scrollable_content_region.width

    def retitle(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = label(title)

    def action_move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_jump(self, to_end: bool) -> None:
        self.action_move(self.virtual_size.height * (1 if to_end else -1))

    def strip(self, line: Text, style: Style | None = None) -> Strip:
        style = style or self.rich_style
        if not line:
            return Strip.blank(self.line_width, style)
        return Strip(line.render(self.app.console)).adjust_cell_length(self.line_width).apply_style(style)


class FilteredPane(Pane):
    """A pane that `/` narrows."""

    filter_text = ""

    def filter(self, text: str) -> None:
        self.filter_text = text.casefold()
        self.border_subtitle = label(f"/{text}") if text else None
        self.refilter()

    def refilter(self) -> None:
        raise NotImplementedError
