"""Caches the native modules that a packaged runtime would otherwise unpack for every fresh home: 83 MB."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from dsh_bench.sandbox.scratch import cache_folder

_CONTENTS = "contents.txt"


def native_cache(version: str, fill: Callable[[Path], bool]) -> Path | None:
    """Return the folder that holds a version's native modules, or None if they cannot be cached.

    `fill` is called the first time, to unpack them, and returns whether it succeeded.
    """
    cache = cache_folder() / "native" / re.sub(r"[^\w.-]", "_", version)
    draft = cache.with_name(f"{cache.name}.draft")
    if _is_whole(cache):
        return cache
    try:
        cache.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{cache}.lock", timeout=120):
            if not _is_whole(cache):
                shutil.rmtree(cache, ignore_errors=True)
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                if not fill(draft):
                    return None
                (draft / _CONTENTS).write_text(_contents(draft), encoding="utf-8")
                draft.rename(cache)
    except OSError:
        return None
    return cache


def _is_whole(cache: Path) -> bool:
    """Tell whether the cache still has every file. Cache cleaners delete some, and a trial cannot put one back."""
    try:
        return (cache / _CONTENTS).read_text(encoding="utf-8") == _contents(cache)
    except (OSError, ValueError):
        return False


def _contents(cache: Path) -> str:
    root = str(cache / "pkg")
    paths = (os.path.join(folder, name) for folder, _folders, names in os.walk(root) for name in names)
    return "\n".join(sorted(path.removeprefix(root) for path in paths))


def link_native_cache(cache: Path, folder: Path) -> None:
    """Give a trial links to the kept modules. It cannot change those, and can still unpack any other itself."""
    for module in cache.glob("pkg/*"):
        (folder / "pkg").mkdir(parents=True, exist_ok=True)
        os.symlink(module, folder / "pkg" / module.name, target_is_directory=True)
