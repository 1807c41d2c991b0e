"""What confines the processes of one target's trials on this machine."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.environment import inherited_environment
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.strays import fence
from dsh_bench.sandbox.visibility import Visibility

if TYPE_CHECKING:
    from dsh_bench.sandbox.landlock import Policy


def landlock_abi() -> int:
    """0 where Landlock cannot be used."""
    if sys.platform != "linux":
        return 0
    from dsh_bench.sandbox import landlock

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
        self.policy: Policy | None = None
        if sys.platform == "linux":
            from dsh_bench.sandbox import landlock

            landlock.hide_own_memory()
            if landlock.abi_version():
                visibility = replace(
                    visibility,
                    private=visibility.private | {scratch.root},
                    readable=visibility.readable | {scratch.barrier},
                )
                self.policy = landlock.Policy(visibility.allowed_paths(), writable)

    @property
    def kind(self) -> Literal["landlock", "none"]:
        return "landlock" if self.policy else "none"

    def fence_thread(self) -> None:
        """Tie the calling thread to what it starts from now on. It cannot be undone: give a trial its own thread."""
        if self.policy and not fence.raised:
            fence.raised = self.policy.fence_thread()

    def close(self) -> None:
        if self.policy:
            self.policy.close()
