"""Sets up DSH's own sandbox, which confines an agent's writes where Landlock cannot."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from shlex import quote

from dsh_bench.reasons import Reason
from dsh_bench.sandbox.confinement import landlock_abi

MODE, OPEN = "DSH_PERMISSION_MODE", "danger-full-access"
NO_BACKEND = Reason("hint-bubblewrap")

# DSH lets bubblewrap write only the workspace. This adds the trial's home and temp folder, just before the command.
_WRAPPER = """#!/bin/sh
writes=
for word; do
    shift
    [ "$word" = --tmpfs ] && writes=${{writes:-yes}}
    if [ "$word" = -- ] && [ "$writes" = yes ]; then
        writes=added
        set -- "$@" --bind "$HOME" "$HOME" --bind "$TMPDIR" "$TMPDIR"
    fi
    set -- "$@" "$word"
done
exec {program} "$@"
"""


def is_relied_on(env: Mapping[str, str], *, scripted: bool) -> bool:
    """Tell whether a trial needs DSH's sandbox.

    It cannot start inside Landlock. A scripted model runs only the case's own lines, so it needs none.
    """
    return not (landlock_abi() or scripted or env.get(MODE) == OPEN)


def lacks_backend() -> bool:
    """Tell whether this is Linux without bubblewrap, where DSH's sandbox cannot start."""
    return sys.platform == "linux" and not shutil.which("bwrap")


def variables(folder: Path, path: str) -> dict[str, str]:
    """Return the variables that turn DSH's sandbox on, having written a wrapper for bubblewrap if that is used.

    The wrapper goes in `folder`, the trial's own, which the agent cannot write.
    """
    if sys.platform != "linux" or not (program := shutil.which("bwrap")):
        return {MODE: "workspace-write"}
    wrapper = folder / "bin/bwrap"
    wrapper.parent.mkdir()
    wrapper.write_text(_WRAPPER.format(program=quote(program)))
    wrapper.chmod(0o700)
    return {MODE: "workspace-write", "PATH": f"{wrapper.parent}{os.pathsep}{path}"}
