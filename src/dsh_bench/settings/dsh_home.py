"""What a DSH home says about its user: their login and their saved model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from dsh_bench.documents.reading import read_document
from dsh_bench.documents.text import read_text
from dsh_bench.documents.yaml_values import typed

CREDENTIALS_FILE = ".credentials.yaml"
DEEPSEEK_KEY = "DEEPSEEK_API_KEY"
_ACCOUNT = "deepseek-account-platform"


@dataclass(frozen=True)
class Credentials:
    """DSH's credential store. What it holds outranks the environment, so only what is meant may be carried in."""

    refs: dict[str, Any] = field(default_factory=dict, repr=False)
    records: dict[str, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def read(home: Path | None) -> "Credentials":
        data = read_document(home / CREDENTIALS_FILE) if home and (home / CREDENTIALS_FILE).is_file() else None
        if not isinstance(data, dict):
            return Credentials()
        refs, records = (data.get("refs"), data.get("records")) if "version" in data else (data, None)
        return Credentials(
            {name: str(value) for name, value in refs.items() if value} if isinstance(refs, dict) else {},
            typed(records) if isinstance(records, dict) else {},
        )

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
        """All but DeepSeek's own."""
        refs = {name: value for name, value in self.refs.items() if name != DEEPSEEK_KEY}
        return Credentials(refs, {name: each for name, each in self.records.items() if not name.startswith(_ACCOUNT)})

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


def saved_model(home: Path, profile: str) -> dict[str, str]:
    """The provider and model that the user last chose: for this profile, else in one of DSH's own apps."""
    profiles = [profile, "web", "desktop", "tui", "headless"]
    for path in [home / "cordis.patch.yml", *(home / "profiles" / name / "cordis.patch.yml" for name in profiles)]:
        try:
            rows = yaml.load(read_text(path), yaml.BaseLoader) if path.is_file() else None
        except yaml.YAMLError:
            continue  # DSH itself reports it if the file matters to the run.
        for row in reversed(rows) if isinstance(rows, list) else ():
            if isinstance(row, dict) and row.get("id") == "agent-default-model" and isinstance(row.get("config"), dict):
                return {key: value for key, value in row["config"].items() if isinstance(value, str)}
    return {}
