"""Reads the rows of a profile as `--dump-config` prints them, and writes rows as a patch."""

import copy
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

Row = dict[str, Any]

_JS_TAG = "tag:yaml.org,2002:js"
PRESET = "@deepseek-ai/dsh-agent-preset"
_STOCK_BUNDLE = re.compile(r"@deepseek-ai/dsh-(base|[\w-]+-app|headless|sdk-minimal)")


class Js(str):
    """A `!!js` expression, which DSH evaluates."""

    __slots__ = ()


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    pass


class _Dumper(yaml.SafeDumper):
    pass


_Loader.add_constructor(_JS_TAG, lambda _loader, node: Js(node.value))
_Dumper.add_representer(Js, lambda dumper, value: dumper.represent_scalar(_JS_TAG, str(value)))
_Dumper.add_representer(str, lambda dumper, value: dumper.represent_scalar("tag:yaml.org,2002:str", value, '"'))


def as_patch(rows: list[Row]) -> str:
    return yaml.dump(rows, Dumper=_Dumper)


class ProfileRows:
    def __init__(self, dump: str) -> None:
        try:
            listed = yaml.load(dump, _Loader)
        except yaml.YAMLError:
            listed = None
        rows = [row for row in listed if isinstance(row, dict)] if isinstance(listed, list) else []
        self.by_id: dict[str, Row] = {row.get("id", ""): row for row in rows}
        self.sources: dict[str, list[str]] = {}
        """For each row, the bundle or patch that inserted it, and then those that changed it."""
        sources: list[str] = []
        for comment, row_id in re.findall(r"(?m)^(?:# == (.*)|- id: '?([^'\n]*))", dump):
            if comment:
                sources = re.split(r", (?:patched by )?", comment)
            else:
                self.sources[row_id] = sources

    def config(self, row_id: str) -> Row:
        config = self.by_id.get(row_id, {}).get("config")
        return config if isinstance(config, dict) else {}

    def named(self, pattern: str) -> list[str]:
        """List the ids of the enabled rows that load `@deepseek-ai/dsh-NAME`, where NAME matches the pattern."""
        rows = (row for row in self.by_id.values() if row.get("disabled") is not True)
        return [row["id"] for row in rows if re.fullmatch(f"@deepseek-ai/dsh-({pattern})", str(row.get("name")))]

    @property
    def added(self) -> set[str]:
        """The ids of the rows that do not come with DSH's own profiles."""
        return {name for name, sources in self.sources.items() if sources and not _STOCK_BUNDLE.fullmatch(sources[0])}

    @property
    def of_the_web_app(self) -> set[str]:
        """The ids of the rows that come with the web app, and that nothing has patched."""
        return {name for name, sources in self.sources.items() if sources == ["@deepseek-ai/dsh-web-app"]}

    @property
    def default_preset(self) -> str | None:
        """The id of the default preset's row. Where there is one, the agent's tools and persona are its inner rows."""
        registry = next(map(self.config, self.named("agent-preset-registry")), {})
        wanted = registry.get("selectedDefault") or registry.get("default")
        presets = (name for name, row in self.by_id.items() if row.get("name") == PRESET)
        return next((name for name in presets if self.config(name).get("id") == wanted), None)

    def in_preset(self) -> list[Row]:
        """List the rows inside the default preset, at any depth."""
        return list(_inner(self.by_id[self.default_preset])) if self.default_preset else []

    def preset_with(self, change: Callable[[Row], Row]) -> dict[str, Row]:
        """Return the default preset's config by its id, with `change(row)` merged into each inner row's config.

        The result is empty if nothing changes.
        """
        if not (name := self.default_preset):
            return {}
        preset = copy.deepcopy(self.by_id[name])
        for row in _inner(preset):
            if added := change(row):
                row["config"] = (row.get("config") or {}) | added
        return {} if preset == self.by_id[name] else {name: preset["config"]}


def _inner(row: Row) -> Iterator[Row]:
    config = row.get("config")
    rows = config.get("plugins") if isinstance(config, dict) and row.get("name") == PRESET else config
    if not isinstance(rows, list):
        return
    for each in rows:
        if isinstance(each, dict):
            yield each
            yield from _inner(each)
