"""What the runner needs from an agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from dsh_bench.cases.model import Case
from dsh_bench.results.setup import Setup
from dsh_bench.results.trace import Entry, Trace, Usage
from dsh_bench.sandbox.sandbox import Sandbox

OnActivity = Callable[[Entry, Usage], None]
"""Told of each new or updated transcript entry, redacted, with the trial's tokens so far."""


@dataclass(frozen=True)
class Fault:
    """Why a trial measured nothing."""

    reason: str
    scope: Literal["passing", "trial", "run"] = "trial"
    """A passing fault is worth a retry. One of the run would spoil every later trial too."""


@dataclass
class Attempt:
    """What came of giving an agent its task."""

    answer: str = ""
    answer_cut: bool = False
    trace: Trace | None = None
    usage: Usage | None = None
    failure: str | None = None
    """The agent ran out of time, tokens or context."""
    fault: Fault | None = None
    reported: dict[str, object] = field(default_factory=dict)
    """Fields of `Setup`, as the runtime reported them."""


class Conversation(Protocol):
    @property
    def boot_fault(self) -> Fault | None:
        """Why it did not start, if it did not. `run` reports it too."""

    def run(self, turns: Sequence[str], timeout_s: float, on_activity: OnActivity) -> Attempt:
        """Send each task unaltered and wait until the agent has really finished."""


class Agent(Protocol):
    setup: Setup
    readable: list[Path]
    """What it needs to read, beyond its sandbox and the toolchains."""

    def start(self, sandbox: Sandbox, case: Case) -> Conversation:
        """Do all that can be done before the clock starts. The sandbox ends the processes."""

    def close(self) -> None: ...


def timed_out(timeout_s: float) -> str:
    return f"the agent timed out after {timeout_s:g} s"
