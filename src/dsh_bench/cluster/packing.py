"""Turning trials into orders. Files go by their digests, and nothing that holds a secret goes at all."""

import copy
import io
import pickle
import threading
from collections.abc import Callable, Iterator
from typing import Any

from dsh_bench.cases.checkout import Checkouts
from dsh_bench.cases.model import Case
from dsh_bench.cluster.messages import Reference, SnapshotParcel, TreeParcel
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.contents import Contents
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.snapshot import Part, Snapshot
from dsh_bench.settings.secrets import known_secrets, redactor
from dsh_bench.targets.left_out import LeftOut
from dsh_bench.targets.parts import package_files
from dsh_bench.targets.stage import copied_parts
from dsh_bench.trial.spec import TrialSpec
from dsh_bench.trial.worker import Worker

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

    def pack(self, thing: object, place: object) -> bytes:
        """`place` is named if it holds a secret."""
        packed = io.BytesIO()
        with self._packing:
            _Pickler(packed, self._reference, self._whole).dump(thing)
        return self._without_keys(packed.getvalue(), place)

    def content(self, digest: str) -> bytes:
        """Only what an order refers to can be asked for."""
        data = self._offered[digest].whole(digest)
        assert data is not None
        return data

    def _whole(self, case: Case) -> Case:
        """A worker has no clone, so it gets the checked-out files."""
        key = case.source, case.commit
        if key not in self._checked_out:
            with self._checkouts.opened(case) as whole:
                self.pack(whole, case.source)
            self._checked_out[key] = whole
        return case.with_files_of(self._checked_out[key])

    def _reference(self, thing: Tree | Snapshot) -> Reference:
        if thing not in self._references:
            if isinstance(thing, Tree):
                self._references[thing] = "tree", self._offer(pickle.dumps(self._tree_parcel(thing)), thing.root)
            else:
                parcel = pickle.dumps(self._snapshot_parcel(thing))
                self._references[thing] = "snapshot", self._offer(parcel, _("the target"))
        return self._references[thing]

    def _tree_parcel(self, tree: Tree) -> TreeParcel:
        paths = {member.path: tree.root / member.path for member in tree.files if member.link is None}
        return TreeParcel(tree.members, {name: self._offer(path.read_bytes(), path) for name, path in paths.items()})

    def _snapshot_parcel(self, snapshot: Snapshot) -> SnapshotParcel:
        for part in snapshot.parts:
            if MARK in str(part.value):
                raise _would_travel(part.name)
        digests = frozenset(map(self._offer_part, self._parts_with_contents(snapshot)))
        named = snapshot.by_name.get("home")
        home = self._project.path(named.path) if named and named.path else None
        return SnapshotParcel(snapshot, digests, home, self._project.credentials(home).others.names)

    def _parts_with_contents(self, snapshot: Snapshot) -> Iterator[Part]:
        linked = dict(snapshot.linked)
        for part in copied_parts(snapshot):
            files = package_files(part, self._content_of(part)) if part.kind == "package" else []
            yield from (each for each in (part, *files) if each.kind != "link" and each.name not in linked)

    def _offer_part(self, part: Part) -> str:
        if not self._agents_files.is_stored(part.digest):  # What is stored holds no secret.
            text = self._content_of(part).decode(errors="replace").replace("\0", "")
            is_private = LeftOut(self._project, ()).is_private(self._project.path(part.label).resolve())
            if (
                is_private
                or self._agents_files.redacted(part.digest)
                or redactor(self._project).for_configuration()(text) != text
            ):
                raise _would_travel(part.label)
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
            raise _would_travel(place)
        return data


class _Pickler(pickle.Pickler):
    def __init__(
        self, file: io.BytesIO, reference: Callable[[Tree | Snapshot], Reference], whole: Callable[[Case], Case]
    ) -> None:
        super().__init__(file)
        self._reference, self._whole = reference, whole

    def persistent_id(self, thing: object) -> Reference | None:
        return self._reference(thing) if type(thing) in (Tree, Snapshot) else None  # type: ignore[arg-type]

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, TrialSpec) and thing.case.needs_checkout:
            return copy.copy, (thing.with_case(self._whole(thing.case)),)
        if isinstance(thing, Case) and thing.needs_checkout:
            return copy.copy, (self._whole(thing),)
        return NotImplemented


def _would_travel(place: object) -> BenchError:
    cause = _("it holds a secret, or lies where secrets are kept, and none is sent to a cluster")
    return refuse(place, cause, _("set the secret on the workers, and pass it through the target's `env`, as ${NAME}"))
