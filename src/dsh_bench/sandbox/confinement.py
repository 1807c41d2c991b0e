"""Works out how the processes of one target's trials are confined on this machine."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.environment import inherited_environment, with_python3
from dsh_bench.sandbox.processes import signal_scope
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.visibility import TMP, Visibility, private_in_etc

if TYPE_CHECKING:
    from dsh_bench.sandbox.landlock import Policy
    from dsh_bench.sandbox.private_tmp import PrivateTmp

TmpAccess = Literal["private", "shared", "append-only", "closed"]
GUARDS_TRUNCATION, GUARDS_SIGNALS = 3, 6
"""The first versions of Landlock that do."""


def landlock_abi() -> int:
    """Return the version of Landlock, or 0 where it cannot be used."""
    if sys.platform != "linux":
        return 0
    from dsh_bench.sandbox import landlock  # Linux only.

    return landlock.abi_version()


class Confinement:
    def __init__(
        self,
        scratch: Scratch,
        visibility: Visibility,
        writable: Iterable[Path],
        redact: Redactor,
        pass_env: Sequence[str] = (),
    ) -> None:
        self.scratch = scratch
        self.environment = inherited_environment(redact, pass_env)
        if sys.platform == "win32":
            self.environment["PATH"] = with_python3(self.environment["PATH"], scratch.new_folder())
        self.policy: Policy | None = None
        self.private_tmp: PrivateTmp | None = None
        self.tmp: TmpAccess = "shared"
        self.hidden = [visibility.project, *visibility.private, scratch.path]
        self.opened_in_tmp: list[Path] = []
        """The toolchains there, and what the target names."""
        if sys.platform == "linux":
            from dsh_bench.sandbox import landlock  # Linux only.

            landlock.hide_own_memory()
            if landlock.abi_version():
                self._confine(visibility, list(writable))

    def _confine(self, visibility: Visibility, writable: list[Path]) -> None:
        from dsh_bench.sandbox import landlock, private_tmp  # Linux only.

        values = (entry for value in self.environment.values() for entry in value.split(os.pathsep))
        as_written = [*writable, *visibility.readable, *map(Path, filter(os.path.isabs, values))]
        writable = [Path(os.path.realpath(path)) for path in writable]
        scratch, can_mount = self.scratch, private_tmp.is_possible()
        private = visibility.private.union([scratch.root], [] if can_mount else private_in_etc())
        visibility = replace(visibility, private=private, readable=visibility.readable | {scratch.package_json})
        readable = visibility.allowed_paths()
        self.opened_in_tmp = [path for path in (*readable, *writable) if TMP in path.parents]
        if can_mount:
            self.tmp = "private"
            self.private_tmp = private_tmp.PrivateTmp(readable, writable, private_in_etc(), as_written)
        elif visibility.has_secrets_in_tmp():  # A rule for /tmp covers all that lies in it.
            self.tmp = "append-only" if landlock.abi_version() >= GUARDS_TRUNCATION else "closed"
        else:
            writable.append(TMP)
        self.policy = landlock.Policy(readable, writable, appendable=[TMP] if self.tmp == "append-only" else [])

    @property
    def kind(self) -> Literal["landlock", "none"]:
        return "landlock" if self.policy else "none"

    def restrict_signals(self) -> None:
        """Let the calling thread signal only what it starts from now on.

        It cannot be undone: give a trial its own thread.
        """
        if self.policy and not signal_scope.is_restricted:
            signal_scope.is_restricted = self.policy.restrict_signals()
