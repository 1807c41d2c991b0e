"""The top and bottom lines of a screen."""

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.strip import Strip
from textual.widget import Widget

from dsh_bench.reports.blocks import one_line
from dsh_bench.tui.text import fit

_NAME = " dsh-bench "
_ALWAYS = ("app.help", "back", "app.quit")


class TitleBar(Widget):
    """Where the user is, and how the work in hand is going."""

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
    """The keys that apply now. Unlike Textual's footer, it keeps help and the way out in view however narrow it is."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._spots: list[tuple[range, str]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.refresh())

    def on_click(self, event: events.Click) -> None:
        for spot, key in self._spots:
            if event.x in spot:
                self.app.simulate_key(key)

    def render_line(self, y: int) -> Strip:
        shown = {each.binding.action: each.binding for each in reversed(self.screen.active_bindings.values())}
        bindings = [binding for binding in reversed(shown.values()) if binding.show]
        bindings.sort(key=lambda binding: binding.action in _ALWAYS)
        while sum(cell_len("".join(self._words(each))) for each in bindings) > self.size.width:
            if not (optional := [each for each in bindings if each.action not in _ALWAYS]):
                break
            bindings.remove(optional[-1])
        line, self._spots = Text(), []
        for binding in bindings:
            start, (key, description) = line.cell_len, self._words(binding)
            line.append(key, Style(color="magenta", bold=True)).append(description)
            self._spots.append((range(start, line.cell_len), binding.key))
        return Strip(line.render(self.app.console)).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _words(self, binding: Binding) -> tuple[str, str]:
        return f" {self.app.get_key_display(binding)}", f" {binding.description} "
