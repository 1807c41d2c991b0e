"""Reads what package managers put on disk: Node packages, Python distributions, and their bookkeeping."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


def node_package(path: Path) -> Path | None:
    """Find the installed package that a path is, or lies in."""
    for folder in (path, *path.parents):
        holder = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
        if holder.name == "node_modules" and not folder.name.startswith((".", "@")):
            return folder
    return None


def node_manifest(package: Path) -> dict[str, Any]:
    """Read a folder's package.json. One that is missing or broken counts as empty."""
    try:
        manifest = json.loads((package / "package.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def node_label(package: Path) -> str:
    manifest = node_manifest(package)
    return f"{manifest.get('name', package.name)} {manifest.get('version', '')}".strip()


def is_bookkeeping(path: Path) -> bool:
    """Tell whether each install writes this file anew, with dates and absolute paths in it."""
    holder = path.parent.name
    if holder == "node_modules":
        return path.name.startswith(".") and path.name not in (".bin", ".pnpm")
    return (holder == ".pnpm" and path.name == "lock.yaml") or (holder == ".bin" and not path.is_symlink())


def is_installed_program(path: Path) -> bool:
    return path.parent.name == ".bin" or (path.is_file() and (path.parent.parent / "pyvenv.cfg").is_file())


def is_cache_or_device(path: Path) -> bool:
    places = (Path.home() / ".cache", Path("/dev"), Path("/run"), Path("/proc"), Path("/sys"))
    return any(path.is_relative_to(place) for place in places)


@dataclass(frozen=True)
class PythonDistribution:
    label: str
    record: str
    """Its version, and the hash of each of its modules."""


def python_distribution(program: Path, module: str) -> PythonDistribution | None:
    """Find the distribution that installed this script, or that holds the module which this interpreter runs."""
    for distribution in _distributions(program):
        rows = (distribution.read_text("RECORD") or "").splitlines()
        if module:
            top = module.partition(".")[0]
            is_it = any(row.startswith((f"{top}/", f"{top}.py,")) for row in rows)
        else:
            is_it = program.name in distribution.entry_points.names
        if is_it:
            varies = (".dist-info/", ".pth,", ".pyc,", "__editable__")
            own = [row for row in rows if not row.startswith("..") and not any(word in row for word in varies)]
            label = f"{distribution.name} {distribution.version}"
            return PythonDistribution(label, "\n".join([label, *sorted(own)]))
    return None


def python_records(program: Path) -> Iterator[Path]:
    """Yield the paths that `python_distribution` reads. One of them changes with every install."""
    for site in _site_packages(program):
        yield site
        yield from site.glob("*.dist-info/RECORD")


def editable_folders(program: Path) -> Iterator[Path]:
    """Yield the source folders that the Python around a program imports from, through editable installs."""
    for site in _site_packages(program):
        for file in site.glob("*.pth"):
            lines = file.read_text(errors="replace").splitlines()
            yield from (Path(line) for line in lines if os.path.isabs(line))
        for file in site.glob("*.dist-info/direct_url.json"):
            origin = json.loads(file.read_bytes())
            if origin.get("dir_info", {}).get("editable"):
                yield Path(unquote(urlsplit(origin["url"]).path))


def _distributions(program: Path) -> Iterator[Distribution]:
    if sites := _site_packages(program):
        yield from distributions(path=list(map(str, sites)))


def _site_packages(program: Path) -> list[Path]:
    """Find a program's site-packages.

    A virtual environment's interpreter is a link, while pipx links to a script inside one.
    """
    prefix = (program if is_installed_program(program) else program.resolve()).parent.parent
    return [*prefix.glob("lib/python3*/site-packages"), *prefix.glob("Lib/site-packages")]
