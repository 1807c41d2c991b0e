"""Builds the help and the command palette from the key bindings that apply now."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.screen import Screen

from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Heading, Line, Table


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
