"""Defines the identity of an agent under test: a target, resolved once and frozen into named parts."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from pydantic import Field

from dsh_bench.files.digest import digest
from dsh_bench.results.record import Record

HOME = "$DSH_HOME"
WORKSPACE = "$WORKSPACE"
AGENTS_HOME = "$DSH_AGENTS_HOME"
PLUGINS = "$PLUGINS"
ON_PATH = "$PATH"
PERSONA = "systemPrompt"
PATCH = "patches["
ENV = "env."
WORKING_FOLDER = "workingFolder"
PROJECT = "<project>"
"""Stands for the project's folder in a setting, which is then the same in every clone."""

Value = bool | int | float | str | tuple[str, ...] | None


def _unset(value: object) -> bool:
    return value is None or value is False


class Part(Record, frozen=True):
    """One setting or file of an agent.

    A setting is named as in `bench.yaml`. A file is named by where it lies, such as `./agent/prompt.md`, unless only
    its role matters: `systemPrompt`, `patches[0]`, `$DSH_HOME/AGENTS.md`.
    """

    name: str
    kind: Literal["setting", "file", "link", "package", "summary"]
    """A package's content is the list of its files. A summary stands for files that were not listed."""
    digest: str = Field(pattern=r"^[0-9a-f]*$")
    value: Value = Field(default=None, exclude_if=lambda value: value is None)
    """A setting's redacted value, the name that a link leads to, or a package's version."""
    path: str | None = Field(default=None, exclude_if=_unset)
    """Where it was read from, if the name does not say. It is no part of the identity."""
    executable: bool = Field(default=False, exclude_if=_unset)

    @staticmethod
    def setting(name: str, value: Value, path: str | None = None) -> "Part":
        return Part(name=name, kind="setting", digest=digest(json.dumps(value)), value=value, path=path)

    @property
    def identity(self) -> tuple[str, str, bool]:
        return self.name, self.digest, self.executable

    @property
    def label(self) -> str:
        """What the user calls it."""
        if self.kind in ("setting", "summary"):
            return self.name
        return self.path or self.name.removeprefix("./")


class Snapshot(Record, frozen=True):
    parts: tuple[Part, ...] = ()
    roots: tuple[str, ...] = ()
    """The files and folders that were taken whole, by name."""
    linked: tuple[tuple[str, str], ...] = ()
    """What is used where it lies and never copied, such as a virtual environment: each name and its path."""

    @cached_property
    def id(self) -> str:
        """The digest of its parts. Two snapshots with one id are the same agent."""
        return digest(json.dumps(sorted(part.identity for part in self.parts)))

    @cached_property
    def by_name(self) -> dict[str, Part]:
        return {part.name: part for part in self.parts}

    def __hash__(self) -> int:
        return hash(self.id)

    def value(self, name: str) -> Value:
        part = self.by_name.get(name)
        return part.value if part else None

    def text(self, name: str) -> str | None:
        value = self.value(name)
        return None if value is None else str(value)

    def named(self, prefix: str) -> list[Part]:
        return [part for part in self.parts if part.name.startswith(prefix)]

    def with_parts(self, parts: Iterable[Part]) -> "Snapshot":
        merged = self.by_name | {part.name: part for part in parts}
        return Snapshot(parts=tuple(merged.values()), roots=self.roots, linked=self.linked)

    def timeout_s(self, own: float | None) -> float:
        """Return the agent's time limit for a case whose own limit is `own`."""
        return float(self.text("timeoutSeconds") or own or self.text("defaultTimeoutSeconds") or 300)


def is_under(name: str, root: str) -> bool:
    return f"{name}/".startswith(f"{root}/")
