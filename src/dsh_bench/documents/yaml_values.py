"""Parses YAML into plain values, without guessing types: `007` and `no` keep the characters typed."""

import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import yaml

from dsh_bench import limits
from dsh_bench.i18n import _

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_KEYWORDS = {"true": True, "false": False, "null": None, "~": None}
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


class Unquoted(str):
    """A scalar written without quotes. The field that it lands in decides its type."""

    __slots__ = ()

    def typed(self) -> Any:
        """Convert it by the core schema of YAML 1.2."""
        if self.lower() in _KEYWORDS and self in (self.lower(), self.upper(), self.capitalize()):
            return _KEYWORDS[self.lower()]
        if re.fullmatch(r"[-+]?[0-9]+", self):
            return int(self)
        if re.fullmatch(r"0x[0-9a-fA-F]+|0o[0-7]+", self):
            return int(self, 0)
        return float(Decimal(self)) if _FLOAT.fullmatch(self) else str(self)


def typed(value: Any) -> Any:
    """Give every unquoted scalar in a value its type, for a field that takes any JSON."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return value.typed() if isinstance(value, Unquoted) else value


class YamlError(ValueError):
    def __init__(self, event: Any, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.line, self.hint = event.start_mark.line + 1, hint


@dataclass
class _OpenCollection:
    """A list or mapping whose end has not been read yet."""

    value: Any
    anchor: str | None = None
    values_before: int = 0
    height: int = 1
    key: str | None = None
    merged: dict[str, Any] = field(default_factory=dict)

    def add(self, item: Any, height: int, event: Any) -> None:
        self.height = max(self.height, height + 1)
        if isinstance(self.value, list):
            self.value.append(item)
        elif self.key is None:
            if not isinstance(item, str):
                raise YamlError(event, _("a key must be text"), _("put text that starts with { or [ in quotes"))
            if item in self.value:
                raise YamlError(event, _('the key "{key}" is repeated', key=item), _("keep one of the two"))
            self.key = item
        elif self.key == "<<":
            for other in item if isinstance(item, list) else [item]:
                if not isinstance(other, dict):
                    raise YamlError(event, _("<< can merge only mappings"), _("point it at a mapping"))
                self.merged.update({key: value for key, value in other.items() if key not in self.merged})
            self.key = None
        else:
            self.value[str(self.key)], self.key = item, None

    def close(self) -> Any:
        return self.merged | self.value if self.merged else self.value


def parse_yaml(text: str) -> Any:
    """Build a value from the parser's events, so that depth and alias expansion are bounded as they are read.

    PyYAML 6.0.2's C loader crashes the process on deep nesting, and its Python loader takes ten times as long.
    """
    stack = [_OpenCollection([])]
    anchors: dict[str, tuple[Any, int, int]] = {}
    count = 0
    for event in yaml.parse(text, _LOADER):
        value: Any
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_OpenCollection({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, count))
            count += 1
            _check_size(event, len(stack), count)
            continue
        if isinstance(event, yaml.ScalarEvent):
            if event.tag and not event.tag.startswith("tag:yaml.org"):
                raise YamlError(event, _("text that starts with ! is a YAML tag"), _("put it in quotes"))
            plain = not event.style and event.tag != "tag:yaml.org,2002:str"
            value = (Unquoted(event.value) if event.value else None) if plain else event.value
            anchor, size, height = event.anchor, 1 + len(event.value) // 64, 0
            count += size
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            value, anchor, size, height = done.close(), done.anchor, count - done.values_before, done.height
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = _("*{name} is not defined above", name=event.anchor)
                raise YamlError(event, cause, _("put text that starts with * in quotes"))
            (value, size, height), anchor = anchors[event.anchor], None
            count += size
        else:
            continue
        _check_size(event, len(stack) + height, count)
        if anchor:
            anchors[anchor] = value, size, height
        if len(stack) == 1 and stack[0].value:
            if value is None:
                continue
            raise YamlError(event, _("the file holds more than one YAML document"), _("remove the second ---"))
        stack[-1].add(value, height, event)
    return stack[0].value[0] if stack[0].value else None


def _check_size(event: Any, depth: int, count: int) -> None:
    if depth > limits.DOCUMENT_DEPTH:
        raise YamlError(event, _("nested more than {depth} levels deep", depth=limits.DOCUMENT_DEPTH), _("flatten it"))
    if count > limits.DOCUMENT_VALUES:
        cause = _("more than {count} values, with aliases expanded", count=limits.DOCUMENT_VALUES)
        raise YamlError(event, cause, _("split the file, or use fewer aliases"))


def scalar(text: str) -> str:
    """Format a text as a value in a YAML file, on one line."""
    is_plain = re.fullmatch(r"[\w/.][\w ./=,+&()'-]*(?<! )", text) and text not in ("null", "Null", "NULL")
    return text if is_plain and isinstance(yaml.safe_load(text), str) else json.dumps(text, ensure_ascii=False)
