"""Collects the parts of a snapshot: its settings, and every file that it uses."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from dsh_bench import limits
from dsh_bench.errors import refuse
from dsh_bench.files.contents import Contents, with_lf
from dsh_bench.files.digest import digest, file_hash, shortened
from dsh_bench.files.watch import Watch
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import HOME, ON_PATH, PLUGINS, WORKSPACE, Part, Snapshot, Value, is_under
from dsh_bench.settings.project import Project
from dsh_bench.targets import installed
from dsh_bench.targets.exclusions import Exclusions, holds_secrets
from dsh_bench.targets.names import MODULE, locate, name_of, portable

_NODE_MODULES = "node_modules"


@dataclass(frozen=True)
class _Walk:
    """A folder that is being walked, and how it was reached."""

    name: str
    root: Path
    skip: Callable[[str], bool] = lambda _name: False
    follows_links: bool = False
    """DSH does not load a plugin through a link, so in a home even a link that stays inside becomes a copy."""
    in_package: bool = False
    above: frozenset[Path] = frozenset()


class Parts:
    """The builder of a snapshot. Each file's content is added to `contents` as it is read."""

    def __init__(
        self, project: Project, target: str, contents: Contents, redact: Redactor, own: Iterable[Path] = ()
    ) -> None:
        """Start an empty snapshot. `own` are the target's writable paths and its DSH home."""
        self.project, self.left_out = project, Exclusions(project, own)
        self._target, self._contents, self._redact = target, contents, redact.for_configuration()
        self._parts: dict[str, Part] = {}
        self._roots: list[str] = []
        self._linked: dict[str, str] = {}
        self._files = 0
        self.watch = Watch()
        """Over all that the roots were read from."""

    def snapshot(self) -> Snapshot:
        return Snapshot(parts=tuple(self._parts.values()), roots=tuple(self._roots), linked=tuple(self._linked.items()))

    def add(self, part: Part) -> None:
        self._parts[part.name] = part

    def add_setting(self, name: str, value: Value) -> None:
        """Add a setting. A secret in it is no part of the identity, since keys differ between machines."""
        if isinstance(value, str):
            whole = portable(self.project, value)
            self.add_redacted(Part.setting(name, self._redact(whole)), whole)
        else:
            self.add(Part.setting(name, value))

    def add_redacted(self, part: Part, whole: str) -> None:
        """Add a redacted setting, and keep its real value in memory."""
        self.add(part)
        self._contents.settings[self._target, part.digest] = whole

    def add_text(self, name: str, text: str, path: Path) -> None:
        content = self._contents.add(text.encode(), self._redact)
        self.add(Part(name=name, kind="file", digest=content, path=self.project.relative(path)))

    def add_home(self, name: str, folder: Path, skip: Callable[[str], bool]) -> None:
        """Add a folder under the name of its role. `skip` is given the names of its parts."""
        real = folder.resolve()
        self._add_all(self._in_folder(name, real, _Walk(name, real, skip, follows_links=True)), folder)

    def add_as(self, name: str, path: Path) -> None:
        """Add a file or a folder under the name of its role."""
        real = path.resolve()
        self._add_all(self._at(name, real, _Walk(name, real, follows_links=True)), path)

    def add_path(self, path: Path) -> None:
        """Add a file, or everything in a folder."""
        self.add_root(name_of(self.project, path))

    def add_root(self, name: str) -> None:
        """Add whatever a name leads to, and record the name as a root of the snapshot."""
        path = locate(self.project, name)
        self.watch.note_with_links(path)
        real = Path(os.path.realpath(path))
        if name in self._roots or not os.path.exists(real) or self.left_out.is_hidden(real):
            return
        self._roots.append(name)
        if name.startswith(ON_PATH) or MODULE in name or installed.is_installed_program(path):
            self._add_installed(name, path)
        elif installed.is_cache_or_device(real):
            self._linked[name] = name
        else:
            self._add_all(self._at(name, real, _Walk(name, real)), path)

    def add_copy(self, name: str, folder: Path, source: Path) -> None:
        """Add a local package that was installed by copying. Its files go by the names of their sources."""
        for part in self._in_folder(name, folder, _Walk(name, folder)):
            self.add(part.model_copy(update={"path": self.project.relative(source) + part.name.removeprefix(name)}))

    def add_package(self, name: str, folder: Path) -> None:
        if folder.is_dir():
            self._add_all(self._at(name, folder.resolve(), _Walk(name, folder.resolve())), folder)

    def has(self, path: Path) -> bool:
        name = name_of(self.project, path)
        return any(is_under(name, root) for root in self._roots)

    def add_link(self, path: Path, to: Path) -> None:
        self.add(_link(name_of(self.project, path), name_of(self.project, to)))

    def texts_under(self, path: Path) -> Iterator[str]:
        name = name_of(self.project, path)
        for part in list(self._parts.values()):
            if part.kind == "file" and is_under(part.name, name):
                yield (self._contents.whole(part.digest) or b"").decode(errors="replace")

    def _add_all(self, parts: Iterable[Part], place: Path) -> None:
        try:
            for part in parts:
                self._parts.setdefault(part.name, part)
        except OSError as error:
            raise refuse(
                error.filename or place, str(error.strerror), _("check the path and its permissions")
            ) from None

    def _add_installed(self, name: str, program: Path) -> None:
        """Add an installed program. It finds its own files by where it lies, so it is run there."""
        self._linked[name] = name
        real = program.resolve()
        for path in installed.python_records(program):
            self.watch.note(path)
        if package := installed.node_package(real):
            self.add(self._package(name, package, _Walk(name, package)))
        elif distribution := installed.python_distribution(program, name.partition(MODULE)[2]):
            self.add(Part(name=name, kind="package", digest=digest(distribution.record), value=distribution.label))
        elif MODULE not in name:
            self._add_all([self._file(name, real, _Walk(name, real))], program)

    def _at(self, name: str, path: Path, walk: _Walk) -> Iterator[Part]:
        """Yield the parts at a path that is no link."""
        if path.is_dir():
            if (path / "pyvenv.cfg").is_file():
                self._linked[name] = name_of(self.project, path)
            elif installed.node_package(path) == path and not walk.in_package:
                yield self._package(name, path, walk)
            else:
                yield from self._in_folder(name, path, walk)
        elif holds_secrets(path.name):
            # A project that is linked into a home as a plugin keeps its secrets, and so does the home itself.
            is_home_or_plugin = is_under(name, HOME) or is_under(name, PLUGINS)
            is_kept = is_home_or_plugin and (walk.root == self.project.root or path.name.startswith(".credentials"))
            if not (is_kept or is_under(name, WORKSPACE)):
                self._linked[name] = name_of(self.project, path)
        elif path.is_file():
            yield self._file(name, path, walk)

    def _in_folder(self, name: str, folder: Path, walk: _Walk) -> Iterator[Part]:
        self.watch.note(folder)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            self.watch.note(entry.path)
            child, path = f"{name}/{entry.name}", Path(entry.path)
            if walk.skip(child) or self.left_out.skips(path) or installed.is_bookkeeping(path) or path in walk.above:
                continue
            if entry.name.encode(errors="replace").decode() != entry.name:
                raise refuse(repr(entry.path), _("this name cannot be stored"), _("rename the file"))
            if entry.is_symlink():
                yield from self._through_link(child, path, walk)
            else:
                yield from self._at(child, path, walk)

    def _through_link(self, name: str, link: Path, walk: _Walk) -> Iterator[Part]:
        real = Path(os.path.realpath(link))
        if not real.exists() or real in walk.above or self.left_out.is_inside_hidden(real):
            return
        among_packages = _NODE_MODULES in link.parts and _NODE_MODULES in real.parts
        if real.is_relative_to(walk.root) and (among_packages or not walk.follows_links):
            yield _link(name, "/".join([walk.name, *real.relative_to(walk.root).parts]))
        elif real != walk.root:
            yield from self._at(
                name, real, _Walk(name, real, in_package=walk.in_package, above=walk.above | {walk.root})
            )

    def _package(self, name: str, folder: Path, walk: _Walk) -> Part:
        """Make one part of a whole package. It changes when the files do, and not when it is only installed again."""
        files = self._in_folder(name, folder, _Walk(name, folder, in_package=True, above=walk.above))
        listing = json.dumps([part.model_dump(exclude={"path"}) for part in files]).encode()
        return Part(
            name=name,
            kind="package",
            digest=self._contents.add(listing, None),
            value=installed.node_label(folder),
            path=self._origin(name, folder),
        )

    def _file(self, name: str, path: Path, walk: _Walk) -> Part:
        self._files += 1
        if self._files > limits.FIXTURE_FILES:
            cause = _("the agent's files are more than {count}", count=limits.FIXTURE_FILES)
            raise refuse(walk.root, cause, _("name only the folder that the agent needs"))
        status = path.stat()
        if status.st_size > limits.PART_BYTES:
            self._linked.setdefault(name, name_of(self.project, path))
        key = path, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        if key not in self._contents.known_files:
            self._contents.known_files[key] = self._read(path, status.st_size, walk)
        return Part(
            name=name,
            kind="file",
            digest=self._contents.known_files[key],
            path=self._origin(name, path),
            executable=bool(status.st_mode & stat.S_IXUSR),
        )

    def _read(self, path: Path, size: int, walk: _Walk) -> str:
        if size > limits.PART_BYTES:
            return shortened(file_hash(path, keep_line_ends=True))
        data = with_lf(path.read_bytes())
        if self.left_out.is_private(path):
            return self._contents.keep_in_memory(data)
        return self._contents.add(data, self._redact.without_shapes() if walk.in_package else self._redact)

    def _origin(self, name: str, path: Path) -> str | None:
        return None if name == name_of(self.project, path) else self.project.relative(path)


def _link(name: str, to: str) -> Part:
    return Part(name=name, kind="link", digest=digest(to), value=to)


@cache
def _listing() -> TypeAdapter[list[Part]]:
    return TypeAdapter(list[Part])


def package_files(package: Part, listing: bytes | str) -> list[Part]:
    """Parse a package's listing into parts, each with the path that it was read from."""
    files = _listing().validate_json(listing)
    if not package.path:
        return files
    return [file.model_copy(update={"path": package.path + file.name.removeprefix(package.name)}) for file in files]
