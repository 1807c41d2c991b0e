"""Defines what passes between the client and a worker. All of it goes through the scheduler.

`FileRequest` and `Report` go through the command's own queue, and not as events, which the scheduler would keep.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import dsh_bench
from dsh_bench.errors import BenchError, Problem
from dsh_bench.files.contents import with_lf
from dsh_bench.files.digest import digest
from dsh_bench.files.tree import Member
from dsh_bench.i18n import Message, _
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.trial.progress import TrialProgress


@dataclass(frozen=True, repr=False)
class Payload:
    """A trial or a worker call, with its project.

    They stay pickled until the worker knows that it has the client's software. As plain arguments of a task, Dask
    would unpickle them on the scheduler and on the worker before any check.
    """

    session: str
    software: str
    project: bytes
    body: bytes


Reference = tuple[Literal["tree", "snapshot"], str]
"""What a payload holds in place of a tree or a snapshot: the digest of its manifest."""


@dataclass(frozen=True)
class TreeManifest:
    members: tuple[Member, ...]
    digests: dict[str, str]
    """The digest of each file, by its path."""


@dataclass(frozen=True)
class SnapshotManifest:
    snapshot: Snapshot
    digests: frozenset[str]
    home: Path | None
    saved_keys: frozenset[str]
    """The names of the keys and logins in that DSH home."""


@dataclass(frozen=True)
class FileRequest:
    worker: str
    digests: frozenset[str]


@dataclass(frozen=True)
class Report:
    """A trial's progress."""

    ticket_id: str
    attempt: str
    """Dask runs a lost worker's trial again, which is then another attempt."""
    worker: str
    progress: TrialProgress


@dataclass(frozen=True)
class Failure:
    """Why a worker could not run a trial or a call."""

    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Stopped:
    """The worker was told to stop, or is shutting down."""


@cache
def software_version() -> str:
    """Name this dsh-bench and Python. Builds between two releases share a version, so the code's digest is included."""
    package = Path(dsh_bench.__file__).parent
    files = (path for pattern in ("*.py", "*.mjs") for path in package.rglob(pattern))
    own = sorted(path for path in files if path.relative_to(package).parts[0] != "benchmarks")
    build = digest(b"".join(with_lf(path.read_bytes()) for path in own))
    return f"dsh-bench {dsh_bench.__version__} (build {build[:8]}), Python {sys.version_info[0]}.{sys.version_info[1]}"


def software_mismatch(place: str, workers: str, clients: str) -> Problem:
    cause = _("it has {theirs}, and the client has {ours}", theirs=workers, ours=clients)
    return Problem(place, cause, _("install the same on both, and start the worker again"))


def refusal(problems: Iterable[Problem]) -> BenchError:
    """Make an error, in the user's language, of problems that were worded on a worker."""
    return BenchError(*(Problem(*map(translated, (each.place, each.cause, each.hint))) for each in problems))


def translated(text: str) -> str:
    """Put a message into the user's language. It stays a message, so it goes back into English if it is stored."""
    return Message.plain(text) if text and isinstance(text, Message) else text
