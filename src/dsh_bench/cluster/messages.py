"""What passes between the client and a worker. All of it goes through the scheduler.

`FilesWanted` and `Report` go through the command's own queue, and not as events, which the scheduler would keep.
"""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import dsh_bench
from dsh_bench.errors import Problem
from dsh_bench.files.contents import with_lf
from dsh_bench.files.digest import digest
from dsh_bench.files.tree import Member
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.trial.progress import TrialProgress


@dataclass(frozen=True, repr=False)
class Order:
    """A trial or an call. It stays packed until the worker knows that it has the same software."""

    session: str
    software: str
    project: bytes
    body: bytes


Reference = tuple[Literal["tree", "snapshot"], str]
"""What an order holds in place of a tree or a snapshot: the digest of its parcel."""


@dataclass(frozen=True)
class TreeParcel:
    members: tuple[Member, ...]
    digests: dict[str, str]
    """Of each file, by its path."""


@dataclass(frozen=True)
class SnapshotParcel:
    snapshot: Snapshot
    digests: frozenset[str]
    home: Path | None
    saved_keys: frozenset[str]
    """The names of the keys and logins in that DSH home."""


@dataclass(frozen=True)
class FilesWanted:
    worker: str
    digests: frozenset[str]


@dataclass(frozen=True)
class Report:
    ticket: str
    attempt: str
    """Dask runs a lost worker's trial again, which is then another attempt."""
    worker: str
    progress: TrialProgress


@dataclass(frozen=True)
class Failure:
    """Why a worker could not carry an order out."""

    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Stopped:
    """The worker was told to stop, or is shutting down."""


@cache
def software() -> str:
    """Builds between two releases share a version, so the code itself is compared too."""
    package = Path(dsh_bench.__file__).parent
    files = (path for pattern in ("*.py", "*.mjs") for path in package.rglob(pattern))
    own = sorted(path for path in files if path.relative_to(package).parts[0] != "benchmarks")
    build = digest(b"".join(with_lf(path.read_bytes()) for path in own))
    return f"dsh-bench {dsh_bench.__version__} (build {build[:8]}), Python {sys.version_info[0]}.{sys.version_info[1]}"


def other_software(place: str, workers: str, clients: str) -> Problem:
    cause = _("it has {theirs}, and the client has {ours}", theirs=workers, ours=clients)
    return Problem(place, cause, _("install the same on both, and start the worker again"))
