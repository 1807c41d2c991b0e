"""The command line that runs a suite on the agent of an earlier run."""

import os
from collections.abc import Mapping
from shlex import join
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsh_bench.results.scorecard import RunHead

_FLAGS = {"command": "--agent-cmd", "patches": "--patch", "plugins": "--plugin", "systemPrompt": "--system-prompt"}


def run_line(run: "RunHead", *more: str) -> str:
    """It has the flags that chose the run's target. Without them a hint would start the live model."""
    return join(["bench", "run", run.suite_id, *target_words(run.setup.target, run.setup.flags), *more])


def target_words(target: str | None, flags: Mapping[str, str | list[str] | None]) -> list[str]:
    implied = "command" if "command" in flags else "default"
    words = [] if target in (None, implied) else ["--target", str(target)]
    for key, given in flags.items():
        values = [given] if isinstance(given, str) else given or []
        for value in values:
            words += [_FLAGS.get(key, f"--{key}"), value if key == "command" else from_here(value)]
    return words


def from_here(path: str) -> str:
    """As a user in the current folder would type it."""
    here = os.getcwd()
    if path == here:
        return "."
    return f"./{path.removeprefix(here + os.sep)}" if path.startswith(here + os.sep) else path
