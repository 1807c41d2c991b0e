"""The theme's colours as a terminal palette, since reports name their colours as a terminal does."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

_ROLES = ("background", "text-error", "text-success", "text-warning", "text-primary", "text-accent", "text-primary")


def terminal_palette(theme: Theme) -> TerminalTheme:
    variables = theme.to_color_system().generate()
    colours = [Color.parse(variables[role]).rgb for role in (*_ROLES, "foreground")]
    return TerminalTheme(colours[0], colours[-1], colours, colours)
