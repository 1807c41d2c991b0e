"""Defines what `bench.yaml` can say."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from dsh_bench.documents.schema import Document, Names, NonBlankText, Seconds, Text, invalid
from dsh_bench.i18n import _
from dsh_bench.results.prices import Price


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _url(text: str) -> str:
    if not is_url(text):
        raise invalid(_("not an http or https URL"), _("write it like http://localhost:8080/v1"))
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise invalid(_("must be the name of an environment variable"), _("put the value itself in .env"))
    return text


def _profile(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise invalid(_("not a profile name"), _("name a folder under profiles/ in the DSH home"))
    return text


def _percentage(value: object) -> float:
    if not (isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)? ?%", value.strip())):
        raise invalid(_("must be a percentage"), _("write it like 25%"))
    return float(value.strip().removesuffix("%")) / 100


Percentage = Annotated[float, BeforeValidator(_percentage, json_schema_input_type=str)]
Url = Annotated[str, AfterValidator(_url)]
Variable = Annotated[str, AfterValidator(_variable)]
Profile = Annotated[str, AfterValidator(_profile)]


class TargetSpec(Document):
    """An agent under test. Paths are relative to the file that names them."""

    dsh: NonBlankText | None = None
    """A DSH release, `latest`, `bundled`, or the path of a dsh program."""
    profile: Profile | None = None
    home: NonBlankText | None = None
    """A DSH home with your profiles, plugins, skills and AGENTS.md. Each trial gets a copy."""
    provider: NonBlankText | None = None
    model: NonBlankText | None = None
    """`scripted` plays each case's solution, and needs no key."""
    effort: NonBlankText | None = None
    max_tokens: PositiveInt | None = None
    context_window: PositiveInt | None = None
    """How many tokens the model's server takes, for a request and its reply together."""
    system_prompt: NonBlankText | None = None
    """A file that holds the persona."""
    patches: Names = ()
    plugins: Names = ()
    """The folders of plugins to load from their checkouts."""
    base_url: Url | None = None
    """An OpenAI-compatible endpoint."""
    api_key_env: Variable | None = None
    command: NonBlankText | None = None
    """Any program, in place of DSH. It gets the task on stdin and answers on stdout."""
    env: dict[Variable, Text] = Field(default_factory=dict)
    """Variables for the agent. ${NAME} is taken from your environment or .env."""
    instructions: Names | None = None
    """Project files to lay over each workspace. By default, cases from history get AGENTS.md and the skills."""
    readable: Names = ()
    writable: Names = ()


class JudgeSpec(Document):
    """An OpenAI-compatible judge. It takes the place of the JUDGE_* variables."""

    base_url: Url | None = None
    model: NonBlankText | None = None
    api_key_env: Variable | None = None
    timeout_seconds: Seconds = 120


class Settings(Document):
    """The settings of dsh-bench."""

    targets: dict[NonBlankText, TargetSpec] = Field(default_factory=dict)
    judge: JudgeSpec = Field(default_factory=JudgeSpec)
    prices: dict[NonBlankText, Price] = Field(default_factory=dict)
    pass_env: Names = ()
    """Names or globs of variables that agents and commands inherit, besides the usual ones."""
    suites_root: NonBlankText = "benchmarks"
    scorecard_root: NonBlankText = ".agent-bench"
    sandbox_root: Text = ""
    case_timeout_ms: PositiveInt = 300_000
    outage_wait_seconds: Annotated[float, Field(ge=0, le=86_400)] = 600
    """How long a trial waits for a model endpoint that is busy or down, before the run stops."""
    max_cost_increase: Percentage | None = None
    """A rise in cost that is shown to be past this, such as 25%, is a regression."""
    keep_sandboxes: bool = False
    max_artifact_bytes: PositiveInt = 262_144
    cli_path: Text = ""
    llm_review_enabled: bool = True
    llm_provider: Text = ""
    llm_model: Text = ""
    language: Literal["en", "zh"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _replaced_keys(cls, data: Any) -> Any:
        for key in ("dshHome", "cliArgs"):
            if isinstance(data, dict) and key in data:
                cause = _("{key} does not apply, since each trial gets a DSH home of its own", key=key)
                raise invalid(cause, _("give a target `home`, `profile` and `patches` instead"))
        return data
