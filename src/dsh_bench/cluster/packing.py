"""Pickles trials for the workers, with digests in place of files, and refuses whatever holds a secret.

Workers fetch the files from the client, since Dask's own ways of sending data do not fit. Scattered data is lost with
the worker that holds it, which cancels its trials, and otherwise stays in each worker's memory for the whole command.
The scheduler keeps the arguments of a task for as long as the task is needed, so a task cannot carry files either.
"""

import copy
import io
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dsh_bench import limits
from dsh_bench.cases.checkout import Checkouts
from dsh_bench.cases.model import Case
from dsh_bench.cluster.messages import Reference, SnapshotManifest, TreeManifest
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.contents import Contents
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.snapshot import Part, Snapshot
from dsh_bench.settings.secrets import known_secrets, redactor
from dsh_bench.targets.exclusions import Exclusions
from dsh_bench.targets.parts import package_files
from dsh_bench.targets.stage import copied_parts
from dsh_bench.trial.spec import TrialSpec
from dsh_bench.trial.worker import Worker

_BATCH_BYTES = 16 * limits.MB
_SHORTEST_KEY = 12
"""A shorter secret, such as a test database's password, turns up in cases by chance."""


class Packer:
    def __init__(self, worker: Worker) -> None:
        self._project, self._agents_files = worker.project, worker.contents
        self._copies = Contents(worker.scratch.new_folder())
        self._checkouts = Checkouts(worker.scratch)
        self._keys = [key.encode() for key in known_secrets(self._project) if len(key) >= _SHORTEST_KEY]
        self._offered: dict[str, Contents] = {}
        self._references: dict[Tree | Snapshot, Reference] = {}
        self._checked_out: dict[object, Case] = {}
        self._packing = threading.RLock()

    def pack(self, value: object, place: object) -> bytes:
        """Pickle anything, and offer its files to the workers. `place` is named if it holds a secret."""
        packed = io.BytesIO()
        with self._packing:
            _Pickler(packed, self._reference, self._check_out).dump(value)
        return self._without_keys(packed.getvalue(), place)

    def batches(self, digests: Iterable[str]) -> Iterator[list[bytes]]:
        """Read the files that a worker asks for, some megabytes at a time. Only offered files can be asked for."""
        batch, size = list[bytes](), 0
        for digest in digests:
            data = self._offered[digest].whole(digest)
            assert data is not None
            batch.append(data)
            size += len(data)
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _check_out(self, case: Case) -> Case:
        """Return the case with its commit checked out, since a worker has no clone."""
        key = case.source, case.commit
        if key not in self._checked_out:
            with self._checkouts.opened(case) as whole:
                self.pack(whole, case.source)
            self._checked_out[key] = whole
        return case.with_files_of(self._checked_out[key])

    def _reference(self, value: Tree | Snapshot) -> Reference:
        if value not in self._references:
            if isinstance(value, Tree):
                self._references[value] = "tree", self._offer(pickle.dumps(self._tree_manifest(value)), value.root)
            else:
                manifest = pickle.dumps(self._snapshot_manifest(value))
                self._references[value] = "snapshot", self._offer(manifest, _("the target"))
        return self._references[value]

    def _tree_manifest(self, tree: Tree) -> TreeManifest:
        paths = {member.path: tree.root / member.path for member in tree.files if member.link is None}
        return TreeManifest(tree.members, {name: self._offer(path.read_bytes(), path) for name, path in paths.items()})

    def _snapshot_manifest(self, snapshot: Snapshot) -> SnapshotManifest:
        for part in snapshot.parts:
            if MARK in str(part.value):
                raise _holds_secret(part.name)
        digests = frozenset(map(self._offer_part, self._parts_with_contents(snapshot)))
        named = snapshot.by_name.get("home")
        home = self._project.path(named.path) if named and named.path else None
        return SnapshotManifest(snapshot, digests, home, self._project.credentials(home).others.names)

    def _parts_with_contents(self, snapshot: Snapshot) -> Iterator[Part]:
        linked = dict(snapshot.linked)
        for part in copied_parts(snapshot):
            files = package_files(part, self._content_of(part)) if part.kind == "package" else []
            yield from (each for each in (part, *files) if each.kind != "link" and each.name not in linked)

    def _offer_part(self, part: Part) -> str:
        if not self._agents_files.is_stored(part.digest):  # What is stored holds no secret.
            text = self._content_of(part).decode(errors="replace").replace("\0", "")
            is_private = Exclusions(self._project, ()).is_private(self._project.path(part.label).resolve())
            if (
                is_private
                or self._agents_files.redacted(part.digest)
                or redactor(self._project).for_configuration()(text) != text
            ):
                raise _holds_secret(part.label)
        self._offered[part.digest] = self._agents_files
        return part.digest

    def _content_of(self, part: Part) -> bytes:
        if (data := self._agents_files.whole(part.digest)) is None:
            raise refuse(part.label, _("it has changed, and its earlier version was not kept"))
        return data

    def _offer(self, data: bytes, place: object) -> str:
        name = self._copies.add(self._without_keys(data, place), None)
        self._offered[name] = self._copies
        return name

    def _without_keys(self, data: bytes, place: object) -> bytes:
        if any(key in data for key in self._keys):
            raise _holds_secret(place)
        return data


class _Pickler(pickle.Pickler):
    """Replaces each tree and snapshot by a reference, wherever a trial or a call holds it."""

    def __init__(
        self, file: io.BytesIO, reference: Callable[[Tree | Snapshot], Reference], check_out: Callable[[Case], Case]
    ) -> None:
        super().__init__(file)
        self._reference, self._check_out = reference, check_out

    def persistent_id(self, value: object) -> Reference | None:
        return self._reference(value) if type(value) in (Tree, Snapshot) else None  # type: ignore[arg-type]

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, TrialSpec) and value.case.needs_checkout:
            return copy.copy, (value.with_case(self._check_out(value.case)),)
        if isinstance(value, Case) and value.needs_checkout:
            return copy.copy, (self._check_out(value),)
        return NotImplemented


def _holds_secret(place: object) -> BenchError:
    cause = _("it holds a secret, or lies where secrets are kept, and none is sent to a cluster")
    return refuse(place, cause, _("set the secret on the workers, and pass it through the target's `env`, as ${NAME}"))
