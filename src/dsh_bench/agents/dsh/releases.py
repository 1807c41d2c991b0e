"""Names the runtime's releases, and installs each that is not bundled into the user's cache, once."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.version import InvalidVersion, Version

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.scratch import cache_folder

_PACKAGE = "deepseek-harness-runtime-bin"
_STAGES = {"a": "alpha", "b": "beta", "rc": "rc"}


def release_name(version: str) -> str:
    """Spell a version as PyPI does: 0.2.1rc2 for DSH's 0.2.1-rc.2."""
    try:
        return str(Version(version))
    except InvalidVersion:
        raise refuse(version, _("not a DSH release"), _("write it like 0.1.5rc1, or give a path")) from None


def version_name(release: str) -> str:
    """Spell a release as DSH does: 0.2.1-rc.2 for PyPI's 0.2.1rc2."""
    version = Version(release)
    if not version.pre or version.is_devrelease or version.is_postrelease:
        return release
    stage, number = version.pre
    return f"{version.base_version}-{_STAGES[stage]}.{number}"


@cache
def bundled_release() -> str:
    return metadata.version(_PACKAGE)


def latest_release() -> str:
    """Find the newest release in the user's package index. DSH has only pre-releases, so those count."""
    done = _pip("index", "versions", "--pre", _PACKAGE)
    if not (newest := re.search(rf"{_PACKAGE} \((\S+)\)", done.stdout)):
        cause = _("the newest release could not be found: {problem}", problem=Redactor()(done.stderr.strip()[-300:]))
        raise refuse("--dsh latest", cause, _("check the version and your connection to PyPI"))
    return newest[1]


def _pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Run pip, so that the user's own index and certificates apply."""
    words = [sys.executable, "-I", "-m", "pip", *arguments]
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")


def release_program(release: str, before_download: Callable[[], None]) -> Path:
    """Return the path of a release's runtime, installing it first if it is not cached."""
    folder = _folder(release)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                before_download()
                _install(release, folder)
    programs = folder.glob("deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*")
    if not (program := min(programs, key=lambda path: len(path.name), default=None)):  # Its helpers' names are longer.
        raise refuse(release, _("this release has no runtime that the bench can drive"), _("name a later one"))
    return program


def _folder(release: str) -> Path:
    return cache_folder() / "runtimes" / release


def _install(release: str, folder: Path) -> None:
    """Install a release into a draft folder, which gets the final name only when it is complete."""
    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    options = ["--quiet", "--no-input", "--no-deps", "--no-cache-dir", "--only-binary=:all:", "--target", str(draft)]
    done = _pip("install", *options, f"{_PACKAGE}=={release}")
    if done.returncode:
        reason = next(
            (line for line in done.stderr.splitlines() if "from versions" in line), done.stderr.strip()[-300:]
        )
        cause = _("this release could not be installed: {problem}", problem=Redactor()(reason.removeprefix("ERROR: ")))
        raise refuse(f"DSH {release}", cause, _("check the version and your connection to PyPI"))
    draft.rename(folder)
