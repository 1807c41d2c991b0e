"""Defines how a run was made: the snapshot under test, and the circumstances that are no part of it."""

from typing import Literal

from pydantic import Field, computed_field

from dsh_bench.results.record import Record
from dsh_bench.results.snapshot import Snapshot


class Loaded(Record):
    """What the runtime said that it has beyond stock DSH, in a workspace that holds only the target's instructions."""

    plugins: list[str] = Field(default_factory=list)
    skills: list[str] = Field(default_factory=list)
    instructions: list[str] = Field(default_factory=list)
    mcp_servers: list[str] = Field(default_factory=list)
    left_out: list[str] = Field(default_factory=list)
    """What needs the web app's page, or cannot start with this DSH."""
    text: str = Field(default="", exclude=True)
    """The instructions and the catalogue of skills, as the model gets them. It is stored with the system prompt."""


class Setup(Record):
    target: str
    flags: dict[str, str | list[str]] = Field(default_factory=dict)
    """What the command line added to the target, so that a resume need not repeat it."""
    snapshot: Snapshot = Snapshot()
    texts: dict[str, str] = Field(default_factory=dict, exclude_if=lambda texts: not texts)
    """The redacted texts of parts, by digest, where they travel with the file, as in a pin."""

    runtime: str | None = None
    """`bundled`, a release that the bench installed, or the path of the user's own DSH."""
    route: str | None = None
    """Where the key came from."""
    api_key_env: str | None = None
    base_url: str | None = None
    """Where the model was reached."""

    effort: str | None = None
    system_prompt: str | None = None
    tools: list[str] = Field(default_factory=list)
    """These three are as the runtime reported them."""
    loaded: Loaded | None = Field(default=None, exclude_if=lambda loaded: loaded is None)

    judge: str | None = None
    jobs: int = 1
    earlier_jobs: list[int] = Field(default_factory=list)
    """The values of `jobs` before a resume changed it."""
    on_cluster: bool = Field(default=False, exclude_if=lambda on_cluster: not on_cluster)
    confinement: str | None = None
    platform: str | None = None
    bench_version: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def agent(self) -> Literal["dsh", "command"]:
        return "command" if self.command else "dsh"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def scripted(self) -> bool:
        return "script" in self.snapshot.by_name

    @computed_field  # type: ignore[prop-decorator]
    @property
    def command(self) -> str | None:
        return self.snapshot.text("command")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def dsh_version(self) -> str | None:
        return self.snapshot.text("dsh")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def provider(self) -> str | None:
        return self.snapshot.text("provider")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def model(self) -> str | None:
        return self.snapshot.text("model")

    @property
    def is_stock(self) -> bool:
        """Whether the agent is DSH with nothing from a home of the user's."""
        return self.agent == "dsh" and bool(self.dsh_version) and "home" not in self.snapshot.by_name
