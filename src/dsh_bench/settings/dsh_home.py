"""Reads a user's login, saved model and endpoint from their DSH home."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from dsh_bench.documents.reading import read_document, read_dotenv
from dsh_bench.documents.text import read_text
from dsh_bench.documents.yaml_values import typed
from dsh_bench.redaction import is_secret_name

CREDENTIALS_FILE = ".credentials.yaml"
PATCH_FILE = "cordis.patch.yml"
SETTINGS_FILE = "settings.yaml"
DEEPSEEK_KEY = "DEEPSEEK_API_KEY"
DEEPSEEK_URL = "DEEPSEEK_BASE_URL"
DEEPSEEK_ROW = "llm-deepseek"
_ACCOUNT = "deepseek-account-platform"


@dataclass(frozen=True)
class Credentials:
    """DSH's credential store. What it holds outranks the environment, so only what is meant may be carried in."""

    refs: dict[str, Any] = field(default_factory=dict, repr=False)
    records: dict[str, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def read(home: Path | None) -> "Credentials":
        """Read a home's store, and the keys in its `.env`, which DSH reads too."""
        if not home:
            return Credentials()
        in_dotenv = {
            name: value for name, value in read_dotenv(home / ".env").items() if value and is_secret_name(name)
        }
        data = read_document(home / CREDENTIALS_FILE) if (home / CREDENTIALS_FILE).is_file() else None
        if not isinstance(data, dict):
            return Credentials(in_dotenv)
        refs, records = (data.get("refs"), data.get("records")) if "version" in data else (data, None)
        saved = {name: str(value) for name, value in refs.items() if value} if isinstance(refs, dict) else {}
        return Credentials(in_dotenv | saved, typed(records) if isinstance(records, dict) else {})

    def __or__(self, other: "Credentials") -> "Credentials":
        return Credentials(self.refs | other.refs, self.records | other.records)

    def __bool__(self) -> bool:
        return bool(self.refs or self.records)

    @property
    def account(self) -> "Credentials":
        """The account login alone. Empty when signed out, which leaves only a device id."""
        records = {name: record for name, record in self.records.items() if name.startswith(_ACCOUNT)}
        return Credentials({}, records if any(not name.endswith("device") for name in records) else {})

    @property
    def others(self) -> "Credentials":
        """All credentials but DeepSeek's own."""
        refs = {name: value for name, value in self.refs.items() if name != DEEPSEEK_KEY}
        return Credentials(refs, {name: each for name, each in self.records.items() if not name.startswith(_ACCOUNT)})

    @property
    def names(self) -> frozenset[str]:
        return frozenset([*self.refs, *self.records])

    @property
    def secrets(self) -> list[str]:
        return [*self.refs.values(), *_secret_strings(self.records)]

    def as_yaml(self) -> str:
        return yaml.safe_dump({"version": 1, "refs": self.refs, "records": self.records})


def _secret_strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("kind", "issuer")]
    if isinstance(value, list):
        for item in value:
            yield from _secret_strings(item)
    elif isinstance(value, str):
        yield value


@dataclass(frozen=True)
class Endpoint:
    """A URL that a file gives DSH for DeepSeek's models."""

    place: Path
    url: str
    key_env: str | None


@dataclass(frozen=True)
class SavedSettings:
    """The settings that the user last chose: for this profile, else in one of DSH's own apps."""

    home: Path
    profile: str | None

    @property
    def model(self) -> dict[str, str]:
        """The saved `provider`, `model` and `reasoningEffort`."""
        return next((config for _path, config in self._configs("agent-default-model") if "model" in config), {})

    @property
    def endpoint(self) -> Endpoint | None:
        configs = list(self._configs(DEEPSEEK_ROW))
        key_env = next((config["apiKeyEnv"] for _path, config in configs if "apiKeyEnv" in config), None)
        for path, config in configs:
            if config.get("baseURL"):
                return Endpoint(path, config["baseURL"], config.get("apiKeyEnv", key_env))
        url = read_dotenv(self.home / ".env").get(DEEPSEEK_URL)
        return Endpoint(self.home / ".env", url, key_env) if url else None

    def _configs(self, row_id: str) -> Iterator[tuple[Path, dict[str, str]]]:
        """Yield a row's configs, the one that counts first.

        Releases before 0.2 save to a settings file, which outranks patches.
        """
        settings = plain_yaml(self.home / SETTINGS_FILE)
        if isinstance(settings, dict) and isinstance(settings.get(row_id), dict):
            yield self.home / SETTINGS_FILE, _texts(settings[row_id])
        profiles = [self.profile or "sdk", "web", "desktop", "tui", "headless"]
        for path in [self.home / PATCH_FILE, *(self.home / "profiles" / name / PATCH_FILE for name in profiles)]:
            if (config := row_config(path, row_id)) is not None:
                yield path, config


def patch_files(home: str | None, profile: str | None) -> list[Path]:
    """List the patches of a home that reach this profile, in the order in which DSH applies them."""
    folders = [Path(home, "profiles", profile or "sdk"), Path(home)] if home else []
    return [folder / PATCH_FILE for folder in folders if (folder / PATCH_FILE).is_file()]


def saved_provider_url(home: Path | None, provider: str) -> str | None:
    """Read the URL that a home's settings file gives a provider of the user's own."""
    value = plain_yaml(home / SETTINGS_FILE) if home else None
    for key in ("llm-pi-ai", "providers", provider, "baseURL"):
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None


def row_config(patch: Path, row_id: str) -> dict[str, str] | None:
    """Read the string values of the config that a patch file gives a row."""
    rows = plain_yaml(patch)
    if not isinstance(rows, list):
        return None
    for row in reversed(rows):
        if isinstance(row, dict) and row.get("id") == row_id and isinstance(row.get("config"), dict):
            return _texts(row["config"])
    return None


def _texts(config: dict[str, Any]) -> dict[str, str]:
    return {key: value for key, value in config.items() if isinstance(value, str) and value not in ("", "null", "~")}


def plain_yaml(path: Path) -> Any:
    """Read a YAML file with every scalar as a string. None if it is missing or malformed."""
    try:
        return yaml.load(read_text(path), yaml.BaseLoader) if path.is_file() else None
    except yaml.YAMLError:
        return None  # DSH itself reports it if the file matters to the run.
