"""Everything about a run, other than its cases, that can change its results."""

from typing import Literal

from pydantic import Field

from dsh_bench.results.record import Record


class StoredFile(Record):
    path: str
    """Relative to the project, where it lies inside."""
    content: str
    """Redacted."""
    hash: str
    """Of the content before redaction."""


class Setup(Record):
    target: str
    agent: Literal["dsh", "command"] = "dsh"
    scripted: bool = False
    flags: dict[str, str | list[str]] = Field(default_factory=dict)
    """What the command line added to the target, so that a resume need not repeat it."""

    runtime: str | None = None
    """`bundled`, a release that the bench installed, or the path of the user's own DSH."""
    dsh_version: str | None = None
    profile: str | None = None
    route: str | None = None
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    model: str | None = None
    effort: str | None = None
    """As the runtime reported it."""
    effort_asked: str | None = None
    max_tokens: int | None = None
    persona: StoredFile | None = None
    patches: list[StoredFile] = Field(default_factory=list)
    home: str | None = None
    home_hash: str | None = None
    plugins: dict[str, str] = Field(default_factory=dict)
    """The hash of each local plugin that a patch inserts."""

    system_prompt: str | None = None
    """As the runtime sent it."""
    tools: list[str] = Field(default_factory=list)

    command: str | None = None
    program_hash: str | None = None

    env: list[str] = Field(default_factory=list)
    """Names only."""
    env_hash: str | None = None
    """Of the entries that are not secrets."""
    readable: list[str] = Field(default_factory=list)
    writable: list[str] = Field(default_factory=list)
    timeout_seconds: float | None = None
    """From `--timeout`, which overrides every case's own."""
    default_timeout_seconds: float | None = None
    workdir_hash: str | None = None
    """Of a dataset's shared working folder."""

    judge: str | None = None
    jobs: int = 1
    confinement: str | None = None
    platform: str | None = None
    bench_version: str | None = None
