"""Interprets Promptfoo's notations inside a text: variables, and lists with commas."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dsh_bench import limits
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _

_TEMPLATE = re.compile(
    r"\{%\s*raw\s*%\}(?P<raw>(?s:.*?))\{%\s*endraw\s*%\}|\{\{(?P<value>.*?)\}\}|\{%(?P<statement>.*?)%\}"
)
_ITEM = re.compile(r'(?:"(?P<quoted>(?:\\.|""|[^"\\])*+)"\s*|(?P<bare>[^",][^,]*))(?:,[\s,]*|\Z)', re.DOTALL)


@dataclass(frozen=True)
class Variables:
    """The variables of one case."""

    values: dict[str, Any]
    place: object
    read: Callable[[str], str]
    """Gives what a `file://` reference holds, and any other text as it is."""

    def fill(self, text: str, *, strict: bool, inside: tuple[str, ...] = ()) -> str:
        """Fill in the variables of a text.

        Unless `strict`, braces that name no variable of the case are text: a task may well be about templates.
        """

        def filled(template: re.Match[str]) -> str:
            if template["raw"] is not None:
                return template["raw"]
            name = (template["value"] or "").strip()
            if isinstance(self.values.get(name), str | int | float) and name not in inside:
                return self.text(name, inside)
            words = re.findall(r"(?<![\w.])\w+", template["value"] or template["statement"] or "")
            if not strict and not any(word in self.values and word not in inside for word in words):
                return template[0]
            cause = _("the template {template} is not a plain variable of the case", template=template[0])
            plain = _("write {{name}}, or put literal braces between {% raw %} and {% endraw %}")
            is_unknown_name = name.isidentifier() and name not in self.values
            raise refuse(self.place, cause, suggest(name, self.values) if is_unknown_name else plain)

        room = limits.DOCUMENT_BYTES

        def bounded(template: re.Match[str]) -> str:
            nonlocal room
            part = filled(template)
            room -= len(part)
            if room < 0:
                raise refuse(self.place, _("its variables expand to too much text"), _("repeat them less"))
            return part

        return _TEMPLATE.sub(bounded, text)

    def text(self, name: str, inside: tuple[str, ...] = ()) -> str:
        """Return a variable's text, with any variables that it uses filled in."""
        value = self.values[name]
        if not isinstance(value, str):
            return json.dumps(value)
        if len(inside) > limits.DOCUMENT_DEPTH:
            raise refuse(self.place, _("its variables expand to too much text"), _("repeat them less"))
        return self.fill(self.read(value), strict=False, inside=(*inside, name))


def split_at_commas(text: str, place: str) -> list[str]:
    """Split a list at its commas.

    An item in double quotes keeps its commas and spaces. Inside it, a quote is doubled or has a backslash.
    """
    items, rest = [], re.sub(r"\A[\s,]+", "", text)
    at = 0
    while at < len(rest):
        if not (item := _ITEM.match(rest, at)):
            cause = _("a quoted item must end with a quote, and then a comma")
            raise refuse(place, cause, _("write the items as a YAML list"))
        if item["bare"]:
            items.append(item["bare"].strip())
        else:
            items.append(re.sub(r'\\["\\]|""', lambda escape: escape[0][1], item["quoted"]))
        at = item.end()
    return items
