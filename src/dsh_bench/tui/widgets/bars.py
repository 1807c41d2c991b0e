"""Defines the lines of a screen that never scroll: the title, the banners and the keys."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.reports.blocks import Block, one_line
from dsh_bench.tui.text import block_lines, fit, wrapped

_NAME = " dsh-bench "
_ALWAYS_SHOWN = ("app.help", "back", "app.quit")


class Banner(Widget):
    """Shows lines, and is as high as they are. One that is too long ends in an ellipsis, unless they `wrap`."""

    ALLOW_SELECT = False

    def __init__(self, *, wrap: bool = False) -> None:
        super().__init__()
        self._wrap = wrap
        self._lines: list[Text] = []

    def show(self, blocks: Iterable[Block | Text]) -> None:
        before, self._lines = self._lines, list(block_lines(blocks))
        if before != self._lines:
            self.refresh(layout=self._wrap or len(before) != len(self._lines))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._fitted(width))

    def _fitted(self, width: int) -> list[Text]:
        if not self._wrap:
            return self._lines
        return [piece for line in self._lines for piece in wrapped(line, width)]

    def render_line(self, y: int) -> Strip:
        lines = self._fitted(self.size.width)
        line = lines[y].copy() if y < len(lines) else Text()
        line.truncate(self.size.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)


class TitleBar(Widget):
    """Shows where the user is, and how the work is going."""

    ALLOW_SELECT = False
    _location = _status = ""

    def show(self, location: str, status: str) -> None:
        if (location, status) != (self._location, self._status):
            self._location, self._status = location, status
            self.refresh()

    def render_line(self, y: int) -> Strip:
        status = f" {one_line(self._status)} "
        location = fit(f" {one_line(self._location)}", self.size.width - len(_NAME) - cell_len(status))
        line = Text.assemble((_NAME, "bold reverse"), (location, "bold"), (status, "yellow"))
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)


class KeyBar(Widget):
    """Shows the keys that apply now. Unlike Textual's footer, it keeps help and the way out in view at any width."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._click_areas: list[tuple[range, str]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.refresh())

    def on_click(self, event: events.Click) -> None:
        for spot, key in self._click_areas:
            if event.x in spot:
                self.app.simulate_key(key)

    def render_line(self, y: int) -> Strip:
        shown = {each.binding.action: each.binding for each in reversed(self.screen.active_bindings.values())}
        bindings = [binding for binding in reversed(shown.values()) if binding.show]
        bindings.sort(key=lambda binding: binding.action in _ALWAYS_SHOWN)
        while sum(cell_len("".join(self._key_and_description(each))) for each in bindings) > self.size.width:
            if not (optional := [each for each in bindings if each.action not in _ALWAYS_SHOWN]):
                break
            bindings.remove(optional[-1])
        line, self._click_areas = Text(), []
        for binding in bindings:
            start, (key, description) = line.cell_len, self._key_and_description(binding)
            line.append(key, Style(color="magenta", bold=True)).append(description)
            self._click_areas.append((range(start, line.cell_len), binding.key))
        return Strip(line.render(self.app.console)).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _key_and_description(self, binding: Binding) -> tuple[str, str]:
        return f" {self.app.get_key_display(binding)}", f" {binding.description} "
