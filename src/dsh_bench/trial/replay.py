"""Does a trial's work without an agent: plays a solution or a mistake directly, or restores stored work."""

import base64
import os
import stat
from dataclasses import dataclass

from dsh_bench.agents.base import Attempt, Fault, OnActivity, Play
from dsh_bench.errors import refuse
from dsh_bench.files.writer import FolderWriter, LeavesFolder
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.sandbox.sandbox import Sandbox

_LINE_SECONDS = 60


@dataclass
class PlayedWork:
    """A case's solution or mistake, applied straight to the workspace."""

    sandbox: Sandbox
    play: Play | None
    """None does nothing."""
    emptied: tuple[str, ...]
    boot_fault: Fault | None = None

    def run(self, on_activity: OnActivity) -> Attempt:
        try:
            if self.play:
                self._play(self.play)
            writer = FolderWriter(self.sandbox.workspace.root)
            for path in self.emptied:
                writer.write(path, b"")
        except LeavesFolder as error:  # Through a link that the setup made.
            hint = _("use a relative path, such as src/main.py")
            raise refuse(error.filename, _('"{path}" leaves its folder', path=error.filename), hint) from None
        return Attempt(self.play.script.answer if self.play else "")

    def _play(self, play: Play) -> None:
        writer = FolderWriter(self.sandbox.workspace.root)
        for path in play.script.delete:
            writer.delete(path)
        if play.files:
            for member in play.files.members:
                play.files.copy_member(member, writer)
        for line in play.script.run:
            self.sandbox.run(line, _LINE_SECONDS)


@dataclass
class RestoredWork:
    """An earlier trial's stored changes, put back so that they can be graded again."""

    sandbox: Sandbox
    artifacts: Artifacts
    boot_fault: Fault | None = None

    def run(self, on_activity: OnActivity) -> Attempt:
        self.sandbox.workspace.ignored_are_lost = self.artifacts.lacks_only_ignored_files
        try:
            restore_changes(self.sandbox.workspace.root, self.artifacts.files)
        except ValueError as error:
            return Attempt(fault=Fault(Reason("not-regraded", reason=error)))
        return Attempt(self.artifacts.answer, trace=self.artifacts.trace)


def restore_changes(workspace: str, files: list[ChangedFile]) -> None:
    """Apply stored changes to a workspace.

    Raises `ValueError` for a path that leaves it, since stored files can come from elsewhere.
    """
    writer = FolderWriter(workspace)
    for file in sorted(files, key=lambda file: (file.change != "deleted", file.path)):
        try:
            path = writer.full_path(file.path)
        except LeavesFolder:
            raise ValueError(Reason("path-leaves-workspace", path=file.path)) from None
        old_mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
        writer.delete(path)
        if file.change == "deleted":
            continue
        content = file.content or ""
        if file.kind == "folder":
            writer.make_folder(path)
        elif file.kind == "link":
            writer.link(path, content)
        else:
            data = base64.b64decode(content) if file.kind == "binary" else content.encode()
            mode = old_mode if stat.S_ISREG(old_mode) else 0o644
            writer.write(path, data, mode | 0o111 if file.executable else mode & ~0o111)
