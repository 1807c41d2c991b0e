"""The command line that runs a suite on the agent of an earlier run."""

from shlex import join
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsh_bench.results.scorecard import RunHead

_FLAGS = {"command": "--agent-cmd", "patches": "--patch", "plugins": "--plugin", "systemPrompt": "--system-prompt"}


def run_line(run: "RunHead", *more: str) -> str:
    """It has the flags that chose the run's target. Without them a hint would start the live model."""
    setup, words = run.setup, ["bench", "run", run.suite_id]
    if setup.target != "default" and "command" not in setup.flags:
        words += ["--target", setup.target]
    for key, given in setup.flags.items():
        values = [given] if isinstance(given, str) else given
        for value in values:
            words += [_FLAGS.get(key, f"--{key}"), value]
    return join([*words, *more])
