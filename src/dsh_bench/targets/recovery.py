"""Finds the contents of an earlier snapshot: in the store, on disk, in the pin, or in git."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from dsh_bench.documents.text import read_text
from dsh_bench.errors import BenchError
from dsh_bench.files.contents import Contents, as_text, with_lf
from dsh_bench.files.digest import digest
from dsh_bench.files.git import past_versions
from dsh_bench.redaction import MARK, Redactor
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import Part
from dsh_bench.settings.project import Project
from dsh_bench.targets.exclusions import Exclusions
from dsh_bench.targets.parts import Parts, package_files
from dsh_bench.targets.stage import copied_parts


class Recovery:
    """A finder of earlier contents. Whatever its source, a content is taken only if it has the right digest."""

    def __init__(self, project: Project, contents: Contents, redact: Redactor, *setups: Setup) -> None:
        self._project, self._contents, self._redact = project, contents, redact.for_configuration()
        self._texts = {name: text for setup in setups for name, text in setup.texts.items()}

    @cached_property
    def _left_out(self) -> Exclusions:
        return Exclusions(self._project, ())

    def gather(self, setup: Setup) -> None:
        """Make all that can be found of its snapshot ready for a stage, which names what is still missing."""
        for part in copied_parts(setup.snapshot):
            if part.kind == "package":
                self._gather_package(part)
            elif part.kind == "file":
                self.whole(part)

    def whole(self, part: Part) -> bytes | None:
        """Find a part's unredacted content, and keep it in memory."""
        if (data := self._contents.whole(part.digest)) is not None:
            return data
        for data in self._candidates(part):
            if digest(data) == part.digest:
                self._contents.keep_in_memory(data)
                return data
        return None

    def text(self, part: Part) -> str | None:
        """Return a part's redacted text. None for a binary file, a private one, and one that cannot be found."""
        if self._left_out.is_private(self._project.path(part.label)):
            return None
        if (stored := self._stored_text(part)) is not None:
            return self._redact(stored)
        text = None if (data := self.whole(part)) is None else as_text(data)
        return None if text is None else self._redact(text)

    def files_of(self, package: Part) -> list[Part] | None:
        listing = self._contents.whole(package.digest) or self._texts.get(package.digest, "").encode()
        if digest(listing) != package.digest:
            return None
        self._contents.keep_in_memory(listing)
        return package_files(package, listing)

    def _gather_package(self, package: Part) -> None:
        if self.files_of(package) is None:  # It may be installed here just as it was.
            folder = self._project.path(package.label)
            Parts(self._project, "", self._contents, self._redact).add_package(package.name, folder)
        for file in self.files_of(package) or ():
            if file.kind == "file":
                self.whole(file)

    def _stored_text(self, part: Part) -> str | None:
        return self._texts.get(part.digest, self._contents.redacted(part.digest))

    def _candidates(self, part: Part) -> Iterator[bytes]:
        path, stored = self._project.path(part.label), self._stored_text(part)
        if stored is not None:
            yield stored.encode()
        if path.is_file():
            with suppress(OSError, BenchError):
                yield with_lf(path.read_bytes())
                today = read_text(path)
                yield today.encode()
                if stored is not None:
                    yield self._with_secrets(stored, today).encode()
        if path.is_relative_to(self._project.root):
            yield from map(with_lf, past_versions(self._project.root, self._project.relative(path)))

    def _with_secrets(self, stored: str, today: str) -> str:
        """Restore each redacted line of the stored text from the line of today's file that is redacted the same way."""
        lines: dict[str, list[str]] = {}
        for line, redacted in zip(today.split("\n"), self._redact(today).split("\n"), strict=False):
            if MARK in redacted:
                lines.setdefault(redacted, []).append(line)
        return "\n".join(lines[line].pop(0) if lines.get(line) else line for line in stored.split("\n"))
