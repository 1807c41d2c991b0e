"""Defines what the runner needs from an agent: the task that goes in, and the attempt that comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import BeforeValidator, Field

from dsh_bench.documents.schema import Document, Names, NonBlankText, RelativePath, Text
from dsh_bench.documents.yaml_values import typed
from dsh_bench.files.tree import Tree
from dsh_bench.reasons import Reason
from dsh_bench.results.setup import Loaded
from dsh_bench.results.trace import Entry, Trace, Usage
from dsh_bench.sandbox.sandbox import Sandbox

OnActivity = Callable[[Entry, Usage], None]
"""A callback for each new or updated transcript entry, redacted, with the trial's tokens so far."""


class ToolCall(Document):
    tool: NonBlankText
    arguments: Annotated[dict[str, Any], BeforeValidator(typed)] = Field(default_factory=dict)


class Script(Document):
    """What a way through the case does besides writing the files in its folder."""

    delete: tuple[RelativePath, ...] = ()
    """Paths to delete, before the files are written."""
    run: Names = ()
    """Shell lines to run, after the files are written."""
    calls: tuple[ToolCall, ...] = ()
    """Tool calls that the scripted model makes last, in order."""
    answer: Text = "Done."


@dataclass(frozen=True, slots=True)
class Play:
    """A scripted way through a case, right or wrong, that needs no model."""

    files: Tree | None
    script: Script


@dataclass(frozen=True)
class Task:
    """What an agent is told of a case."""

    case_id: str
    turns: tuple[str, ...]
    timeout_s: float
    play: Play | None = None
    """What the scripted model does. It also needs `fixture` and `has_setup`, to know what the workspace holds."""
    fixture: Tree | None = None
    has_setup: bool = False
    replies: tuple[str, ...] = ()
    """The replies to the agent's questions, in order."""
    approves: bool = False


@dataclass(frozen=True)
class Outage:
    """The model endpoint said that it is busy or down."""

    retry_after_s: float = 0.0
    """How long it asked the client to wait, or 0 if it did not say."""


@dataclass(frozen=True)
class Fault:
    """Why a trial measured nothing."""

    reason: Reason
    scope: Literal["transient", "trial", "run"] = "trial"
    """A `transient` fault is worth a retry. A `run` fault would spoil every later trial too."""
    outage: Outage | None = None


@dataclass
class RuntimeReport:
    """What the runtime says that it gave the model."""

    system_prompt: str | None = None
    effort: str | None = None
    tools: list[str] | None = None
    loaded: Loaded = field(default_factory=Loaded)
    not_loaded: list[str] = field(default_factory=list)
    """The runtime's message about each skill, plugin or MCP server that it went on without."""


@dataclass
class Attempt:
    """The result of giving an agent its task."""

    answer: str = ""
    answer_cut: bool = False
    trace: Trace | None = None
    usage: Usage | None = None
    usage_missing: bool = False
    """A reply came without its token counts, so `usage` is unknown."""
    failure: Reason | None = None
    """The agent ran out of time, tokens or context, or wrote a tool call that cannot be read."""
    timed_out_after_s: float | None = None
    left_running: list[str] = field(default_factory=list)
    """The background commands that were not waited for."""
    fault: Fault | None = None
    reported: RuntimeReport = field(default_factory=RuntimeReport)

    def time_out(self, timeout_s: float) -> None:
        """Record that the agent ran out of time."""
        self.failure = Reason("agent-timed-out", seconds=f"{timeout_s:g}")
        self.timed_out_after_s = timeout_s


class Conversation(Protocol):
    """An agent that has been started for one trial."""

    @property
    def boot_fault(self) -> Fault | None:
        """Why the agent did not start, if it did not. `run` reports it too."""

    def run(self, on_activity: OnActivity) -> Attempt:
        """Send each turn of the task unaltered, and wait until the agent has really finished."""


class Agent(Protocol):
    """A target that is ready to be started, once for each trial."""

    readable: list[Path]
    """The paths that it needs to read, beyond its sandbox, its stage and the toolchains."""
    runtime: str | None
    url: str | None
    """Where its model is reached, if the bench knows."""

    def start(self, sandbox: Sandbox, task: Task) -> Conversation:
        """Do all that can be done before the clock starts. The sandbox ends the processes."""

    def close(self) -> None: ...
