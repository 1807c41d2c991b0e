"""Writes a snapshot out as files, which is what its trials run from."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dsh_bench.documents.schema import validate
from dsh_bench.documents.text import encoding_of
from dsh_bench.errors import refuse
from dsh_bench.files.contents import Contents, as_text
from dsh_bench.files.python_layout import environments_in
from dsh_bench.files.tree import Tree
from dsh_bench.files.watch import Watch
from dsh_bench.files.writer import FolderWriter, LeavesFolder
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK, Redactor
from dsh_bench.results.snapshot import (
    AGENTS_HOME,
    ENV,
    HOME,
    PATCH,
    PERSONA,
    PLUGINS,
    WORKSPACE,
    Part,
    Snapshot,
    is_under,
)
from dsh_bench.settings.dsh_home import PATCH_FILE
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.installed import editable_folders
from dsh_bench.targets.names import local, locate, name_of, path_pattern
from dsh_bench.targets.parts import Parts, package_files
from dsh_bench.targets.variables import expanded, variable_part

log = logging.getLogger(__name__)

_FOLDERS = {HOME: "home", AGENTS_HOME: "agents", PLUGINS: "plugins", WORKSPACE: "workspace"}


class Stage:
    """A snapshot on disk. Files keep their relative places, and a path to one of them is pointed at its copy."""

    def __init__(
        self, project: Project, target: str, snapshot: Snapshot, contents: Contents, folder: Path, redact: Redactor
    ) -> None:
        self.project, self.target, self.snapshot, self.folder = project, target, snapshot, folder
        self._contents, self._redact = contents, redact
        self._linked = {name: locate(project, path) for name, path in snapshot.linked}
        self.spec = spec_of(project, target, snapshot, contents)
        self.writable = [project.path(path) for path in self.spec.writable]
        self._copied = {root: locate(project, root) for root in snapshot.roots if root not in self._linked}
        self._originals = self._pattern_of_originals()
        self._unchanged: dict[str, Watch] = {}
        self._write()
        self._instructions = Tree.read(own, any_links=True) if (own := folder / "workspace").is_dir() else None
        self.env = {name: self.with_staged_paths(value) for name, value in self._variables()}
        self.hidden = [path for root, path in self._copied.items() if self._changed(root)]
        """Today's versions of the files that have changed since. No trial may see them."""
        log.info("%s: snapshot %s is in %s, with %d parts", target, snapshot.id, folder, len(snapshot.parts))

    @property
    def readable(self) -> list[Path]:
        return [self.folder, *self._linked.values(), *map(self.project.path, self.spec.readable)]

    @property
    def home(self) -> Path | None:
        return self.folder / "home" if self.spec.home else None

    def folder_of(self, role: str) -> Path:
        """Return the folder of the parts with this role. It may not exist."""
        return self.folder / _FOLDERS[role]

    def instructions(self, *, for_history: bool) -> Tree | None:
        """Return the instructions for a workspace.

        Those that the target does not name are only for cases from history.
        """
        return self._instructions if for_history or self.spec.instructions else None

    def text(self, name: str) -> str:
        data = self._content(self.snapshot.by_name[name])
        return data.decode(encoding_of(data))

    def staged_path(self, original: Path) -> Path | None:
        """Return where the agent finds a file, if it is in the snapshot."""
        if any(original.is_relative_to(path) for path in self._linked.values()):
            return original
        if self.spec.home and original.is_relative_to(self.spec.home):
            copy = self.folder / "home" / original.relative_to(self.spec.home)
        else:
            copy = self._copy_of(name_of(self.project, original))
        return copy if copy.exists() else None

    def with_staged_paths(self, text: str) -> str:
        """Point each path in a text that names one of the snapshot's files at the copy."""
        if not self._originals:
            return text
        return self._originals.sub(lambda match: str(self._mirror(Path(match[0]))), text)

    def with_original_paths(self, text: str) -> str:
        """Point the paths of copies back at the user's own files, which a message should name."""
        text = text.replace(str(self.folder / "home"), self.spec.home or HOME)
        return text.replace(str(self.folder / "files"), "")

    def python_path(self, program: Path) -> dict[str, str]:
        """Build a `PYTHONPATH` with the snapshot's sources, since an editable install would import today's."""
        copies = [str(copy) for folder in editable_folders(program) if (copy := self.staged_path(folder))]
        return {"PYTHONPATH": os.pathsep.join(dict.fromkeys(copies))} if copies else {}

    def changed_in_place(self, texts: Iterable[str]) -> str | None:
        """Find a changed file that the agent uses where it lies: one that is never copied, or that the texts name."""
        text = "\n".join(texts)
        for root in self.snapshot.roots:
            is_used = root in self._linked or re.search(path_pattern(self._copied[root]), text)
            if is_used and (changed := self._changed(root)):
                return changed
        large = (name for name in self._linked if name in self.snapshot.by_name and name not in self.snapshot.roots)
        return next((self.snapshot.by_name[name].label for name in large if self._large_file_changed(name)), None)

    def missing_in_place(self) -> str | None:
        """Find something that is never copied, and that this machine lacks or has in another version."""
        absent = (name for name, path in self._linked.items() if not os.path.exists(path))
        return next(absent, None) or self.changed_in_place([])

    def _variables(self) -> Iterator[tuple[str, str]]:
        for part in self.snapshot.named(ENV):
            name, written = (
                part.name.removeprefix(ENV),
                str(_unredacted_value(self.project, self.target, part, self._contents)),
            )
            if variable_part(self.project, name, written, self._redact).digest != part.digest:
                cause = _("{written} has another value now", written=part.value)
                raise refuse(part.name, cause, _("set it as it was"))
            yield name, expanded(self.project, written)

    def _pattern_of_originals(self) -> re.Pattern[str] | None:
        paths = sorted(self._copied.values(), key=lambda path: -len(str(path)))
        patterns = list(map(path_pattern, paths))
        if any(path.is_relative_to(self.project.root) for path in paths):  # As in ROOT=/project; cat $ROOT/agent/x
            patterns.append(path_pattern(self.project.root) + r"(?!/[\w.])")
        return re.compile("|".join(patterns)) if patterns else None

    def _write(self) -> None:
        writer = FolderWriter(self.folder)
        writer.make_folder("home")
        links: dict[Path, Path] = {}
        for part in self._files():
            copy = self._copy_of(part.name)
            if part.kind == "link":
                links[copy] = Path(os.path.relpath(self._copy_of(str(part.value)), copy.parent))
            else:
                data = self._content(part)
                text = as_text(data) if self._originals else None
                writer.write(
                    copy, self.with_staged_paths(text).encode() if text else data, 0o755 if part.executable else 0o644
                )
        for root, original in self._copied.items():
            if os.path.isdir(original) and not self._copy_of(root).exists():  # An empty folder has no part.
                writer.make_folder(self._copy_of(root))
        in_place = [*self.writable, *environments_in(self.project.root)]
        links |= {self._mirror(path): path for path in in_place}
        links |= {self._copy_of(name): path for name, path in self._linked.items() if name not in self.snapshot.roots}
        for link, to in links.items():  # Last, so that nothing is written through one.
            if not os.path.lexists(link):
                with suppress(LeavesFolder):  # It lies in a folder that is linked already.
                    writer.link(link, to)

    def _files(self) -> Iterator[Part]:
        for part in copied_parts(self.snapshot):
            if part.kind == "package":
                yield from (each for each in package_files(part, self._content(part)) if each.name not in self._linked)
            elif part.name != PERSONA and not part.name.startswith(PATCH):
                yield part

    def _content(self, part: Part) -> bytes:
        if (data := self._contents.whole(part.digest)) is None:
            raise refuse(part.label, _("it has changed, and its earlier version was not kept"))
        return data

    def _copy_of(self, name: str) -> Path:
        for role, folder in _FOLDERS.items():
            if is_under(name, role):
                return self.folder / folder / os.path.normpath("/" + name.removeprefix(role)).lstrip("/\\")
        return self._mirror(self.project.path(name))

    def _mirror(self, original: Path) -> Path:
        return self.folder / "files" / original.drive.rstrip(":") / original.relative_to(original.anchor)

    def _new_parts(self) -> Parts:
        own = [*self.writable, *map(Path, filter(None, [self.spec.home]))]
        return Parts(self.project, self.target, self._contents, self._redact, own)

    def _changed(self, root: str) -> str | None:
        """Find the first part under a root that has changed since the snapshot."""
        if root in self._unchanged and self._unchanged[root].saw_no_change():
            return None
        parts = self._new_parts()
        parts.add_root(root)
        today = {part.identity: part for part in parts.snapshot().parts}
        then = {part.identity: part for part in self.snapshot.parts if is_under(part.name, root)}
        if today.keys() == then.keys():
            self._unchanged[root] = parts.watch
            return None
        either = today | then
        return min(either[identity].label for identity in today.keys() ^ then.keys())

    def _large_file_changed(self, name: str) -> bool:
        parts = self._new_parts()
        parts.add_path(self._linked[name])
        return [part.digest for part in parts.snapshot().parts] != [self.snapshot.by_name[name].digest]


def spec_of(project: Project, target: str, snapshot: Snapshot, contents: Contents) -> TargetSpec:
    """Rebuild a target's settings from its snapshot. Its `dsh` is a version, and its files are not among them."""
    parts = (part for part in snapshot.parts if part.kind == "setting" and part.name in TargetSpec.keys())  # noqa: SIM118
    settings = {part.name: _unredacted_value(project, target, part, contents) for part in parts}
    if "home" in settings:
        settings["home"] = str(project.path(snapshot.by_name["home"].path or ""))
    return validate(TargetSpec, settings, target)


def _unredacted_value(project: Project, target: str, part: Part, contents: Contents) -> object:
    """Return a setting's value, with any secret filled in from today's target of the same name."""
    if not isinstance(part.value, str):
        return part.value
    value = contents.settings.get((target, part.digest)) if MARK in part.value else part.value
    if value is None:
        cause = _("it held a secret, which was not stored, and today's target has another value")
        raise refuse(part.name, cause, _("pass secrets through `env`, as ${NAME}"))
    return value if part.name == "command" else local(project, value)


def patch_parts(snapshot: Snapshot) -> list[Part]:
    """List every patch that reaches the profile, in the order in which DSH applies them."""
    in_home = (f"{HOME}/profiles/{snapshot.value('profile')}/{PATCH_FILE}", f"{HOME}/{PATCH_FILE}")
    return [*(snapshot.by_name[name] for name in in_home if name in snapshot.by_name), *snapshot.named(PATCH)]


def copied_parts(snapshot: Snapshot) -> list[Part]:
    """List the files, links and packages that a stage has copies of."""
    linked = dict(snapshot.linked)
    return [part for part in snapshot.parts if part.kind in ("file", "link", "package") and part.name not in linked]
