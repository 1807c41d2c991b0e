"""Manages one trial's `/tmp`, and notices where that could affect its verdict."""

import glob
import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_bench.files.writer import remove
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.visibility import TMP

if TYPE_CHECKING:
    from dsh_bench.sandbox.private_tmp import Namespace

_PATH_IN_TMP = re.compile(r"(?<![\w/])/tmp(?:/[\w./*+-]*)?(?![\w-])")
_INHERITED_CONFIG_FILES = """
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini setup.cfg pyproject.toml go.work Cargo.toml .cargo
    rust-toolchain rust-toolchain.toml .python-version .tool-versions .npmrc .git
""".split()
"""Tools look for these in every folder above the workspace."""


class TrialTmp:
    def __init__(self, confinement: Confinement, own_folder: str, trial_folder: str, readable: Sequence[Path]) -> None:
        """Make `own_folder`, which becomes `/tmp` where the kernel allows it."""
        self._confinement, self._own_folder = confinement, own_folder
        self.namespace: Namespace | None = None
        self.was_refused = False
        """Something in the trial was refused a file there."""
        os.mkdir(own_folder)
        self._made_ns = os.stat(own_folder).st_ctime_ns
        if confinement.private_tmp:
            make = partial(confinement.private_tmp.make, own_folder, trial_folder, readable)
            self.namespace = confinement.scratch.unconfined.submit(make).result()

    @property
    def folder(self) -> str:
        """The path at which the bench itself finds the trial's `/tmp`."""
        return self._own_folder if self.namespace else str(TMP)

    @property
    def is_restricted(self) -> bool:
        return self._confinement.tmp in ("append-only", "closed")

    def close(self) -> None:
        if self.namespace:
            self.namespace.close()
            self.namespace = None

    def remove_configuration(self) -> None:
        """Delete the configuration files that the agent left there for the checks' tools to find."""
        if self.namespace:
            os.chmod(self._own_folder, 0o700)
            for name in set(os.listdir(self._own_folder)).intersection(_INHERITED_CONFIG_FILES):
                remove(os.path.join(self._own_folder, name))

    def stale_file(self, *texts: str) -> Path | None:
        """Find a file that the texts name in a shared /tmp, and that something before this trial left there."""
        if self.namespace or not self._confinement.policy:
            return None
        names = {name.rstrip("./") for text in texts for name in _PATH_IN_TMP.findall(text)} - {"/tmp"}
        for path in (Path(match) for name in sorted(names) for match in glob.glob(name)):
            if any(map(path.resolve().is_relative_to, self._confinement.opened_in_tmp)):
                continue
            for file in path.rglob("*") if path.is_dir() else [path]:
                if os.path.isfile(file) and file.stat().st_ctime_ns < self._made_ns:
                    return file
        return None

    def notice_refusals(self, *outputs: str) -> None:
        """Note whether the outputs show a denied access to /tmp. One to a hidden path is the agent's own doing."""
        if not self.is_restricted:
            return
        for line in (line for output in outputs for line in output.splitlines()):
            if "Permission denied" in line or "EACCES" in line:
                paths = map(Path, _PATH_IN_TMP.findall(line))
                self.was_refused |= any(not any(map(path.is_relative_to, self._confinement.hidden)) for path in paths)
