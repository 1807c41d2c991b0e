"""Takes plugins from their checkouts into a snapshot, and installs them in a trial's profile."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from dsh_bench.errors import refuse
from dsh_bench.files.ignore_rules import Patterns
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import PLUGINS
from dsh_bench.targets.installed import node_manifest
from dsh_bench.targets.parts import Parts

_PACKAGE_NAME = re.compile(r"(@\w[\w.~-]*/)?\w[\w.~-]*")
_FROM_DSH = "@deepseek-ai/"


def add_plugins(parts: Parts, folders: Sequence[str]) -> None:
    """Add each plugin as it would be published, with the packages that it depends on. DSH supplies its own."""
    names = []
    for folder in (Path(each).resolve() for each in folders):
        manifest = node_manifest(folder)
        if not _PACKAGE_NAME.fullmatch(name := str(manifest.get("name", ""))):
            cause = _("there is no package.json with a name here")
            raise refuse(folder, cause, _("name the plugin's folder. A single file is loaded by a patch"))
        if name in names:
            raise refuse(folder, _('"{id}" is repeated', id=name), _("keep one of the two"))
        names.append(name)
        parts.add_home(f"{PLUGINS}/{name}", folder, _unpublished_filter(f"{PLUGINS}/{name}/", folder, manifest))
        for place, package in _dependencies(folder):
            parts.add_package(f"{PLUGINS}/{name}/{place}", package)
    if names:
        parts.add_setting("plugins", tuple(names))


def _unpublished_filter(prefix: str, folder: Path, manifest: dict[str, Any]) -> Callable[[str], bool]:
    """Return a test for the parts to skip: `node_modules`, and files that the manifest's `files` leaves out."""
    listed = [each for each in manifest.get("files") or () if isinstance(each, str)]
    always = ["package.json", str(manifest.get("main", "index.js"))]
    published = Patterns(re.sub(r"^(!?)(\./|/)?", r"\1/", each) for each in listed + always)

    def skip(name: str) -> bool:
        path = name.removeprefix(prefix)
        is_left_out = bool(listed) and not (folder / path).is_dir() and not published.match(path)
        return is_left_out or path.rpartition("/")[2] == "node_modules"

    return skip


def _dependencies(plugin: Path) -> Iterator[tuple[str, Path]]:
    """Yield each dependency's place below the plugin, and where it lies now.

    A second version of a package goes below the package that needs it.
    """
    at_top: dict[str, Path] = {}
    pending, seen = [("", plugin)], {plugin}
    while pending:
        place, package = pending.pop(0)
        manifest = node_manifest(package)
        needed, optional = (manifest.get(key) or {} for key in ("dependencies", "optionalDependencies"))
        if not (isinstance(needed, dict) and isinstance(optional, dict)):
            key = f"{package / 'package.json'}: dependencies"
            raise refuse(key, _("must be a mapping of keys to values"), _("check the indentation and brackets"))
        for name in needed | optional:
            found = None if name.startswith(_FROM_DSH) else _find_package(name, package)
            if not found and not (name.startswith(_FROM_DSH) or name in optional):
                cause = _("its dependency {name} is not installed", name=name)
                raise refuse(package, cause, _("run `npm install` in {folder}", folder=plugin))
            if not found or (at_top.get(name) == found):
                continue
            is_inside = package != plugin and found.is_relative_to(package)
            below = place if is_inside or at_top.setdefault(name, found) != found else ""
            if not is_inside:
                yield f"{below}node_modules/{name}", found
            if found not in seen:
                seen.add(found)
                pending.append((f"{below}node_modules/{name}/", found))


def _find_package(name: str, package: Path) -> Path | None:
    """Find an installed package as Node would, starting from `package`."""
    places = (folder / "node_modules" / name for folder in (package, *package.parents))
    return next((place.resolve() for place in places if _PACKAGE_NAME.fullmatch(name) and place.is_dir()), None)


def install_plugins(names: Sequence[str], staged: Path, profile: Path) -> list[dict[str, str]]:
    """Install staged plugins in a profile, as `dsh plugin add` would.

    Return a row for each that is no bundle, and so brings none of its own.
    """
    manifest, rows = node_manifest(profile), []
    bundles = manifest.setdefault("dsh", {}).setdefault("profile", {}).setdefault("bundles", [])
    for name in names:
        to = profile / "node_modules" / name
        shutil.rmtree(to, ignore_errors=True)
        to.parent.mkdir(parents=True, exist_ok=True)
        os.rename(staged / name, to)
        manifest["dependencies"] = (manifest.get("dependencies") or {}) | {name: "*"}
        if "bundle" not in (node_manifest(to).get("dsh") or {}):
            rows.append({"id": f"plugin-{name}", "name": name})
        elif name not in bundles:
            bundles.append(name)
    (profile / "package.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return rows


def with_browser_code(profile: Path) -> list[str]:
    """List the profile's plugins that also have code for the web page, which nobody opens in a trial."""
    names = node_manifest(profile).get("dependencies") or ()
    return [name for name in names if "client" in (node_manifest(profile / "node_modules" / name).get("dsh") or {})]
