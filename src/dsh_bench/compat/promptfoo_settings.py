"""Reads `config/candidate.yaml` of dsh-evals-promptfoo, which gives the defaults of every live DSH target."""

from pathlib import Path

from pydantic import Field, NonNegativeInt

from dsh_bench.documents.reading import find_document, read_document
from dsh_bench.documents.schema import Document, Names, NonBlankText, validate
from dsh_bench.settings.model import Profile, Variable


class ModelVariables(Document):
    name_env: Variable = "CANDIDATE_MODEL_NAME"
    base_url_env: Variable = "CANDIDATE_BASE_URL"
    api_key_env: Variable = "CANDIDATE_API_KEY"


class EvalData(Document):
    additional_secret_keys: Names = ()
    additional_secret_paths: Names = ()
    # The bench has limits of its own, and never stores raw events.
    max_string_length: NonNegativeInt | None = None
    max_tool_calls: NonNegativeInt | None = None
    max_sessions: NonNegativeInt | None = None
    max_warnings: NonNegativeInt | None = None
    max_summary_items: NonNegativeInt | None = None
    raw_events: bool = False

    @property
    def argument_paths(self) -> list[str]:
        """The secret paths, starting at a call's arguments. That tool's lead through its own view of a call."""
        return [path.lower().rpartition("parsedarguments.")[2] for path in self.additional_secret_paths]


class PromptfooSettings(Document):
    model: ModelVariables = Field(default_factory=ModelVariables.model_construct)
    profile: Profile | None = None
    provider: NonBlankText | None = None
    reasoning_effort: NonBlankText | None = None
    dsh_bin: NonBlankText | None = None
    dsh_home: NonBlankText | None = None
    cwd: NonBlankText | None = None
    patches: Names = ()
    max_tokens: NonNegativeInt | None = None
    inherit_env: bool = True
    eval_data: EvalData = Field(default_factory=EvalData.model_construct)
    # The bench owns the runtime's folder and its lifetime.
    process_cwd: NonBlankText | None = None
    initialize_timeout_ms: NonNegativeInt | None = None
    request_timeout_ms: NonNegativeInt | None = None
    shutdown_timeout_ms: NonNegativeInt | None = None
    dispose_eof_grace_ms: NonNegativeInt | None = None
    dispose_grace_ms: NonNegativeInt | None = None

    @classmethod
    def read(cls, folder: Path) -> "PromptfooSettings":
        path = find_document(folder, "candidate") if folder.is_dir() else None
        return validate(cls, read_document(path), path) if path else cls.model_construct()
