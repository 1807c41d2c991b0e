"""Finds the local files that a patch refers to, so that it can be pointed at their copies.

A patch is edited as a node tree, so that `!!js` expressions and every value's spelling stay as they are.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from dsh_bench.documents.reading import describe_yaml_error
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.targets.programs import CODE

_TEXT = "tag:yaml.org,2002:str"


@dataclass(frozen=True)
class Reference:
    """A value in a patch, and the local file that it names."""

    node: yaml.ScalarNode
    path: Path


@dataclass(frozen=True)
class Server:
    """An MCP server that DSH starts."""

    command: str
    arguments: list[str]
    files: list[Reference]
    """Its program, its script and its folder, where they are given by a path."""


class Patch:
    def __init__(self, path: Path, text: str, project_root: Path, exists: Callable[[Path], object]) -> None:
        """Parse a patch. `path` is where the user has it, and `exists` tells which files there are."""
        self._path, self._project_root, self._exists = path, project_root, exists
        try:
            self._root = yaml.compose(text, yaml.SafeLoader)
        except yaml.YAMLError as error:
            raise refuse(*describe_yaml_error(path, error)) from None
        if self._root is not None and not isinstance(self._root, yaml.SequenceNode):
            raise refuse(path, _("a patch must be a list of rows"), _("start each row with `- id:`"))

    def plugins(self) -> Iterator[Reference]:
        """Yield the plugins that the patch inserts by path. One that does not exist is refused."""
        for name in _plugin_names(self._root, inserted=False):
            written = url2pathname(urlsplit(name.value).path) if name.value.startswith("file:") else name.value
            if written.startswith(".") or os.path.isabs(written):
                plugin = Path(os.path.abspath(self._path.parent / written))
                if not self._exists(plugin):
                    place, hint = (
                        f"{self._path}:{name.start_mark.line + 1}",
                        _("plugin paths are relative to their patch"),
                    )
                    raise refuse(place, _("{path} does not exist", path=plugin), hint)
                yield Reference(name, plugin)

    def servers(self) -> Iterator[Server]:
        """Yield the MCP servers that the patch starts by a command.

        A relative path is looked for in the server's `cwd`, then beside the patch, then in the project.
        """
        for node in _nodes(self._root):
            config = {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}
            if "serverName" not in config or not _is_text(command := config.get("command")):
                continue
            assert command
            listed = config["args"].value if isinstance(config.get("args"), yaml.SequenceNode) else []
            arguments = list(filter(_is_text, listed))
            bases = [self._path.parent, self._project_root]
            folder = self._find(config["cwd"], bases) if _is_text(config.get("cwd")) else None
            if folder:
                bases.insert(0, folder.path)
            # Other arguments name data, or folders to serve, which are not the server's own files.
            named = [word for word in arguments if word.value.endswith(CODE) or word.value.startswith(("./", "../"))]
            if os.path.dirname(command.value):
                named.insert(0, command)
            files = [*(self._find(word, bases) for word in named), folder]
            yield Server(command.value, [word.value for word in arguments], list(filter(None, files)))

    def texts(self) -> Iterator[str]:
        """Yield every string value in the patch."""
        return (node.value for node in _nodes(self._root) if _is_text(node))

    def only_rows(self, ids: tuple[str, ...]) -> str:
        """Return the patch as YAML, with only the rows that have these ids."""
        listed = self._root.value if self._root else []
        rows = [
            row
            for row in listed
            if isinstance(row, yaml.MappingNode) and any(k.value == "id" and v.value in ids for k, v in row.value)
        ]
        return str(yaml.serialize(yaml.SequenceNode("tag:yaml.org,2002:seq", rows), allow_unicode=True))

    def text(self) -> str:
        return str(yaml.serialize(self._root, allow_unicode=True)) if self._root else "[]\n"

    def _find(self, word: yaml.ScalarNode, bases: list[Path]) -> Reference | None:
        if os.path.normpath(word.value) == ".":  # It means the folder that the server runs in.
            return None
        paths = (Path(os.path.abspath(base / word.value)) for base in bases)
        return next((Reference(word, path) for path in paths if self._exists(path)), None)


def _is_text(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.tag == _TEXT and "\0" not in node.value


def _nodes(root: yaml.Node | None) -> Iterator[yaml.Node]:
    """Yield each node once, though aliases may lead to it again."""
    pending, seen = [root] if root else [], set()
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            if isinstance(node, yaml.MappingNode):
                pending += [value for _key, value in node.value]
            elif isinstance(node, yaml.SequenceNode):
                pending += node.value


def _plugin_names(rows: yaml.Node | None, *, inserted: bool) -> Iterator[yaml.ScalarNode]:
    if not isinstance(rows, yaml.SequenceNode):
        return
    for row in rows.value:
        if not isinstance(row, yaml.MappingNode):
            continue
        for key, value in row.value:
            if key.value == "insert" or (inserted and key.value == "config"):  # A group lists its rows as config.
                yield from _plugin_names(value, inserted=True)
            elif inserted and key.value == "name" and isinstance(value, yaml.ScalarNode):
                yield value
