"""What one trial finds at `/tmp`, and what follows from it for its verdict."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dsh_bench.files.tree import empty
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.visibility import TMP

if TYPE_CHECKING:
    from dsh_bench.sandbox.private_tmp import Namespace

_PATH_IN_TMP = re.compile(r"(?<![\w/])/tmp/([\w./+-]+)")
_REFUSED_PATH = re.compile(r"/tmp(/[^/\s]+)?([\s:'\"]|$)")


class TrialTmp:
    def __init__(self, confinement: Confinement, own_folder: str, trial_folder: str) -> None:
        """`own_folder` is made, and becomes `/tmp` where the kernel allows it."""
        self._confinement, self._own_folder = confinement, own_folder
        self.namespace: Namespace | None = None
        self.was_refused = False
        """Something in the trial was refused a file there."""
        self._named: set[str] = set()
        self._kept: set[str] = set()
        os.mkdir(own_folder)
        self._made_ns = os.stat(own_folder).st_ctime_ns
        if confinement.private_tmp:
            making = confinement.scratch.unconfined.submit(confinement.private_tmp.make, own_folder, trial_folder)
            self.namespace = making.result()

    @property
    def folder(self) -> str:
        """Where the bench itself finds it."""
        return self._own_folder if self.namespace else str(TMP)

    @property
    def is_hindered(self) -> bool:
        return self._confinement.tmp in ("append-only", "closed")

    def close(self) -> None:
        if self.namespace:
            self.namespace.close()
            self.namespace = None

    def keep_for_checks(self, graders: Iterable[str] = ()) -> None:
        """Keep what is there now, and whatever these commands and scripts name there."""
        self._named.update(path.rstrip(".") for text in graders for path in _PATH_IN_TMP.findall(text))
        if self.namespace:
            self._kept.update(os.listdir(self._own_folder), (path.split("/")[0] for path in self._named))

    def wipe(self) -> None:
        if self.namespace:
            empty(self._own_folder, but=self._kept)

    def stale_file(self) -> str | None:
        """A file that the checks name in a shared /tmp, and that something before this trial left there."""
        if self.namespace or not self._confinement.policy:
            return None
        for path in sorted(f"/tmp/{name}" for name in self._named):
            if os.path.isfile(path) and not os.access(path, os.X_OK) and os.stat(path).st_ctime_ns < self._made_ns:
                return path
        return None

    def notice_refusals(self, *outputs: str) -> None:
        if self.is_hindered:
            lines = (line for output in outputs for line in output.splitlines())
            refusals = (line for line in lines if "Permission denied" in line or "EACCES" in line)
            self.was_refused |= any(map(_REFUSED_PATH.search, refusals))
