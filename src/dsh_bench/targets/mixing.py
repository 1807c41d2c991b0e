"""Splits the difference between two snapshots into the smallest changes that can be tried, and applies some of them."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from dsh_bench.files.contents import Contents, as_text
from dsh_bench.redaction import is_secret_name
from dsh_bench.results.snapshot import AGENTS_HOME, ENV, HOME, PERSONA, PLUGINS, WORKSPACE, Part, Snapshot, is_under

_PROSE = re.compile(r"\.(md|mdx|markdown|txt|rst|prompt|j2|jinja2?|tmpl)$", re.IGNORECASE)
_ROUTE = {"provider", "baseUrl", "apiKeyEnv", "keyless", "contextWindow", "script"}
_NAMES_A_PLACE = re.compile("URL|HOST|ENDPOINT|BASE")
_NAMES_A_ROUTE = re.compile(r"://|base_?url|api[_-]?key|secret|token\b", re.IGNORECASE)
_PROFILE = rf"{re.escape(HOME)}/profiles/[^/]+"
_PLUGIN = re.compile(rf"(?:{re.escape(PLUGINS)}|{_PROFILE}/node_modules)/((?:@[^/]+/)?[^/]+)")
_MANIFEST = re.compile(rf"{_PROFILE}/package\.json")
_SKILL = re.compile(r".*/skills/[^/]+(?=/)")
_MOST_HUNKS = 200


@dataclass(frozen=True)
class Hunk:
    before: range
    after: range
    """Lines of the two versions of a file."""


@dataclass(frozen=True)
class SnapshotChange:
    """Some parts that only make sense together, or one hunk of one part."""

    names: tuple[str, ...]
    plugin: str | None = None
    hunk: Hunk | None = None


class Mixer:
    """The changes between two snapshots, from which it builds snapshots that lie between the two."""

    def __init__(self, before: Snapshot, after: Snapshot, contents: Contents) -> None:
        self.before, self.after, self._contents = before, after, contents
        self._always = {
            name: part for side in (before, after) for name, part in side.by_name.items() if self._is_inert(name)
        }
        groups = self._groups()
        hunks = {names[0]: self._hunks(names[0]) for names in groups.values() if len(names) == 1}
        if sum(map(len, hunks.values())) > _MOST_HUNKS:
            hunks = {}
        self.changes: list[SnapshotChange] = []
        for key, names in groups.items():
            plugin = key.removeprefix("plugin ") if key.startswith("plugin ") else None
            own = [] if plugin or len(names) > 1 else hunks.get(names[0], [])
            by_hunk = [SnapshotChange(tuple(names), plugin, hunk) for hunk in own]
            self.changes += by_hunk or [SnapshotChange(tuple(names), plugin)]

    def mix(self, chosen: Collection[int]) -> Snapshot:
        """Apply the changes with these indexes to the baseline."""
        if len(chosen) in (0, len(self.changes)):
            return self.after if chosen else self.before
        parts = self.before.by_name | self._always
        hunks: dict[str, list[Hunk]] = defaultdict(list)
        for change in (self.changes[place] for place in sorted(chosen)):
            for name in change.names:
                if change.hunk:
                    hunks[name].append(change.hunk)
                elif name in self.after.by_name:
                    parts[name] = self.after.by_name[name]
                else:
                    del parts[name]
        parts |= {name: self._with_text(name, self.patched(name, own)) for name, own in hunks.items()}
        self._list_plugins(parts)
        roots, linked = (*self.before.roots, *self.after.roots), dict((*self.before.linked, *self.after.linked))
        order = {name: place for place, name in enumerate(self.after.by_name)}
        ordered = sorted(parts.values(), key=lambda part: order.get(part.name, len(order)))
        return Snapshot(parts=tuple(ordered), roots=tuple(dict.fromkeys(roots)), linked=tuple(linked.items()))

    def patched(self, name: str, hunks: Collection[Hunk]) -> str:
        """Apply these hunks to the baseline's text of a file."""
        old, new = (self._lines(side, name) or [] for side in (self.before, self.after))
        for hunk in sorted(hunks, key=lambda hunk: -hunk.before.start):
            old[hunk.before.start : hunk.before.stop] = new[hunk.after.start : hunk.after.stop]
        return "".join(old)

    def _groups(self) -> dict[str, list[str]]:
        old, new = self.before.by_name, self.after.by_name
        names = (name for name in old | new if name not in self._always)
        changed = [
            name for name in names if name not in old or name not in new or old[name].identity != new[name].identity
        ]
        # One side's key must never meet the other's URL, and a model belongs to its provider.
        route = {name for name in changed if name in _ROUTE or _is_of_a_route(name)}
        if route:  # Which variable a secret comes from is no part of a snapshot's identity.
            keys = [name for name in old.keys() & new.keys() if _is_of_a_route(name) and old[name] != new[name]]
            changed += sorted(set(keys) - route)
            route |= {"model", "command", *keys, *filter(self._edits_a_route, changed)}
        groups: dict[str, list[str]] = defaultdict(list)
        for name in changed:
            if name in route:
                groups["route"].append(name)
            elif "profile" in changed and (name == "profile" or is_under(name, f"{HOME}/profiles")):
                groups["profile"].append(name)
            elif plugin := _PLUGIN.match(name):
                groups[f"plugin {plugin[1]}"].append(name)
            elif (skill := _SKILL.match(name)) and not all(f"{skill[0]}/SKILL.md" in side for side in (old, new)):
                groups[skill[0]].append(name)
            else:
                groups[name].append(name)
        has_plugins = any(key.startswith("plugin ") for key in groups)
        return {
            key: own
            for key, own in groups.items()
            if not (has_plugins and (key == "plugins" or _MANIFEST.fullmatch(key)))
        }

    def _edits_a_route(self, name: str) -> bool:
        """Tell whether a file's edit touches a URL or a key.

        A patch or a script can hold the URL for a key that is a setting, or the other way round.
        """
        if name == PERSONA or _PROSE.search(name) or _PLUGIN.match(name) or _SKILL.match(name):
            return False
        old, new = (set(self._lines(side, name) or ()) for side in (self.before, self.after))
        return any(map(_NAMES_A_ROUTE.search, old ^ new))

    def _is_inert(self, name: str) -> bool:
        """Tell whether a part does nothing until another names it, so that every mix may have it."""
        sides = [side for side in (self.before, self.after) if name in side.by_name]
        if len(sides) == 2:
            return False
        other = self.after if sides[0] is self.before else self.before
        if plugin := _PLUGIN.match(name):
            manifest = name.partition("/node_modules/")[0] + "/package.json"
            return is_under(name, HOME) and plugin[1] not in self._manifest(sides[0], manifest).get("dependencies", {})
        has_role = any(is_under(name, role) for role in (HOME, AGENTS_HOME, WORKSPACE))
        is_in_a_new_root = any(is_under(name, root) for root in sides[0].roots) and not has_role
        return name == "home" or (is_in_a_new_root and not any(is_under(name, root) for root in other.roots))

    def _hunks(self, name: str) -> list[Hunk]:
        """Split the edit of a file into hunks, if it is prose. Half of an edit of code would mostly not run."""
        old, new = (self._lines(side, name) for side in (self.before, self.after))
        if old is None or new is None or not (name == PERSONA or _PROSE.search(name)):
            return []
        codes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return [Hunk(range(a, b), range(c, d)) for kind, a, b, c, d in codes if kind != "equal"]

    def _lines(self, side: Snapshot, name: str) -> list[str] | None:
        part = side.by_name.get(name)
        data = self._contents.whole(part.digest) if part and part.kind == "file" else None
        text = None if data is None else as_text(data)
        return None if text is None else [f"{line}\n" for line in text.removesuffix("\n").split("\n")]

    def _with_text(self, name: str, text: str) -> Part:
        part = self.after.by_name.get(name) or self.before.by_name[name]
        return part.model_copy(update={"digest": self._contents.keep_in_memory(text.encode())})

    def _manifest(self, side: Snapshot, name: str) -> dict[str, dict[str, object]]:
        return dict(json.loads("".join(self._lines(side, name) or ["{}"])))

    def _list_plugins(self, parts: dict[str, Part]) -> None:
        """Make the lists of plugins name those whose files the mix has."""
        present = {(is_under(name, PLUGINS), found[1]) for name in parts if (found := _PLUGIN.match(name))}
        listed = [
            name
            for side in (self.after, self.before)
            if isinstance(own := side.value("plugins"), tuple)
            for name in own
        ]
        parts.pop("plugins", None)
        if kept := tuple(name for name in dict.fromkeys(listed) if (True, name) in present):
            parts["plugins"] = Part.setting("plugins", kept)
        for name in filter(_MANIFEST.fullmatch, list(parts)):
            old, new = (self._manifest(side, name) for side in (self.before, self.after))
            if old and new and old.get("dependencies") != new.get("dependencies"):
                named = {**old.get("dependencies", {}), **new.get("dependencies", {})}
                absent = {plugin for plugin in named if (False, plugin) not in present}
                bundles = [each for each in dict.fromkeys([*_bundles(new), *_bundles(old)]) if each not in absent]
                new["dependencies"] = dict.fromkeys(sorted(named.keys() - absent), "*")
                new["dsh"] = {**new.get("dsh", {}), "profile": {"bundles": bundles}}
                parts[name] = self._with_text(name, json.dumps(new, indent=2) + "\n")


def _bundles(manifest: dict[str, dict[str, object]]) -> Iterator[str]:
    profile = manifest.get("dsh", {}).get("profile")
    yield from profile.get("bundles", ()) if isinstance(profile, dict) else ()


def _is_of_a_route(name: str) -> bool:
    variable = name.removeprefix(ENV)
    return name.startswith(ENV) and (is_secret_name(variable) or _NAMES_A_PLACE.search(variable.upper()) is not None)
