"""The user's patch files, moved to where a confined runtime can read them."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from dsh_bench.documents.reading import describe_yaml_error
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.targets.target import SourceFile


def move_patch(patch: SourceFile, to: Path) -> list[Path]:
    """Write the patch with its plugin paths made absolute, and return those plugins.

    It is edited as a node tree, so that `!!js` expressions and every value's spelling stay as they are.
    """
    try:
        root = yaml.compose(patch.text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise refuse(*describe_yaml_error(patch.path, error)) from None
    if root is not None and not isinstance(root, yaml.SequenceNode):
        raise refuse(patch.path, _("a patch must be a list of rows"), _("start each row with `- id:`"))
    plugins = []
    for name in _plugin_names(root, inserted=False):
        written = url2pathname(urlsplit(name.value).path) if name.value.startswith("file:") else name.value
        if written.startswith(".") or os.path.isabs(written):
            plugin = Path(os.path.abspath(patch.path.parent / written))
            if not plugin.exists():
                place = f"{patch.path}:{name.start_mark.line + 1}"
                raise refuse(
                    place, _("{path} does not exist", path=plugin), _("plugin paths are relative to their patch")
                )
            name.value = plugin.as_uri()
            plugins.append(plugin)
    to.write_text(yaml.serialize(root, allow_unicode=True) if root else "[]\n", encoding="utf-8")
    return plugins


def _plugin_names(rows: yaml.Node | None, *, inserted: bool) -> Iterator[yaml.ScalarNode]:
    for row in rows.value if isinstance(rows, yaml.SequenceNode) else ():
        for key, value in row.value if isinstance(row, yaml.MappingNode) else ():
            if key.value == "insert" or (inserted and key.value == "config"):  # A group lists its rows as config.
                yield from _plugin_names(value, inserted=True)
            elif inserted and key.value == "name" and isinstance(value, yaml.ScalarNode):
                yield value


def plugin_files(plugin: Path, project_root: Path) -> list[Path]:
    """A plugin's own code: its package, or its folder, short of the whole project."""
    folders = [folder for folder in (plugin, *plugin.parents) if not project_root.is_relative_to(folder)]
    folders = [folder for folder in folders if folder.is_dir() and not Path.home().is_relative_to(folder)]
    package = next((folder for folder in folders[:3] if (folder / "package.json").is_file()), None)
    return [package or folders[0]] if folders else [plugin]


def plugin_dependencies(plugin: Path) -> list[Path]:
    return [parent / name for parent in plugin.parents for name in ("node_modules", "package.json")]
