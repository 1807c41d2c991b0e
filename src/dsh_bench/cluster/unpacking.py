"""Unpickles a trial on a worker, and fetches the files that it refers to from the client, each once."""

import io
import pickle
import stat
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from dsh_bench.cluster.messages import Reference, SnapshotManifest, TreeManifest
from dsh_bench.cluster.remote_project import RemoteWorker
from dsh_bench.errors import Interrupted
from dsh_bench.files.tree import Tree
from dsh_bench.files.writer import FolderWriter
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.sandbox.folder_cache import FolderCache

_ASK_AGAIN_SECONDS = 60


class Unpacker:
    """Keeps what it fetches in the worker's scratch folder, which no trial can read."""

    def __init__(self, worker: RemoteWorker, ask_for: Callable[[frozenset[str]], None]) -> None:
        self._worker, self._ask_for = worker, ask_for
        self._trees = FolderCache[Tree](worker.scratch)
        self._snapshots: dict[str, Snapshot] = {}
        self._arrived: set[str] = set()
        self._failure: OSError | None = None
        self._fetching, self._arrival = threading.Lock(), threading.Event()

    @contextmanager
    def opened(self, packed: bytes) -> Iterator[Any]:
        """Yield what was packed. Its trees stay on disk until the block ends."""
        with ExitStack() as in_use:

            class Unpickler(pickle.Unpickler):
                def persistent_load(_self, reference: Reference) -> Tree | Snapshot:
                    kind, name = reference
                    if kind == "snapshot":
                        return self._snapshot(name)
                    return in_use.enter_context(self._trees.opened(name, partial(self._write_tree, name)))

            yield Unpickler(io.BytesIO(packed)).load()

    def receive(self, contents: Iterable[bytes]) -> None:
        """Store files. A full disk is raised in the trial that waits, since here Dask would log the contents too."""
        try:
            self._arrived.update(self._worker.contents.add(data, None) for data in contents)
        except OSError as error:
            self._failure = error
        self._arrival.set()

    def _snapshot(self, name: str) -> Snapshot:
        if name not in self._snapshots:
            manifest: SnapshotManifest = self._manifest(name)
            self._fetch(manifest.digests)
            if manifest.home:
                self._worker.project.saved_keys[manifest.home] = manifest.saved_keys
            self._snapshots.setdefault(name, manifest.snapshot)
        return self._snapshots[name]

    def _write_tree(self, name: str, folder: Path) -> Tree:
        manifest: TreeManifest = self._manifest(name)
        self._fetch(manifest.digests.values())
        writer = FolderWriter(folder.resolve())
        for member in manifest.members:
            if member.link is not None:
                writer.link(member.path, member.link)
            elif stat.S_ISDIR(member.mode):
                writer.make_folder(member.path)
            else:
                writer.write(member.path, self._content(manifest.digests[member.path]), member.mode | stat.S_IRUSR)
        return Tree(folder, manifest.members)

    def _manifest(self, name: str) -> Any:
        self._fetch([name])
        return pickle.loads(self._content(name))

    def _content(self, name: str) -> bytes:
        data = self._worker.contents.whole(name)
        assert data is not None
        return data

    def _fetch(self, digests: Iterable[str]) -> None:
        """Wait until these files are here. They are asked for again if nothing arrives for a minute."""
        wanted = frozenset(digests)
        if wanted <= self._arrived:
            return
        with self._fetching:  # Or two trials would ask for the same file.
            ask_at = time.monotonic()
            while missing := wanted - self._arrived:
                if self._worker.scratch.stop.is_set():
                    raise Interrupted
                if self._failure:
                    raise self._failure
                is_due = time.monotonic() >= ask_at
                if is_due:
                    self._ask_for(missing)
                if self._arrival.wait(0.2) or is_due:
                    self._arrival.clear()
                    ask_at = time.monotonic() + _ASK_AGAIN_SECONDS
