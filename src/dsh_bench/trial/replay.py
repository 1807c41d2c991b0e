"""Work that needs no agent: a way through a case played directly, or an earlier trial's work put back."""

import base64
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.agents.base import Attempt, Fault, OnActivity, Play
from dsh_bench.errors import refuse
from dsh_bench.files.tree import is_inside, remove
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.sandbox.sandbox import Sandbox

_LINE_SECONDS = 60


@dataclass
class PlayedWork:
    sandbox: Sandbox
    play: Play | None
    """None does nothing."""
    emptied: tuple[str, ...]
    boot_fault: Fault | None = None

    def run(self, on_activity: OnActivity) -> Attempt:
        if self.play:
            self._play(self.play)
        for path in self.emptied:
            open(self._cleared(path), "x").close()
        return Attempt(self.play.script.answer if self.play else "")

    def _play(self, play: Play) -> None:
        for path in play.script.delete:
            self._cleared(path)
        if play.files:
            for member in play.files.members:
                present = os.path.join(self.sandbox.workspace.root, member.path)
                if not (stat.S_ISDIR(member.mode) and os.path.isdir(present) and not os.path.islink(present)):
                    play.files.copy_member(member, self._cleared(member.path))
        for line in play.script.run:
            self.sandbox.run(line, _LINE_SECONDS)

    def _cleared(self, relative: str) -> str:
        """The full path, with nothing at it. A link that the setup made cannot lead this outside."""
        root = self.sandbox.workspace.root
        path = os.path.join(root, relative)
        if relative == "." or not is_inside(os.path.dirname(path), root):
            hint = _("use a relative path, such as src/main.py")
            raise refuse(relative, _('"{path}" leaves its folder', path=relative), hint)
        remove(path)
        return path


@dataclass
class RestoredWork:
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
    """Raises `ValueError` for a path that leaves the workspace, since stored files can come from elsewhere."""
    for file in sorted(files, key=lambda file: (file.change != "deleted", file.path)):
        path = os.path.normpath(os.path.join(workspace, file.path))
        if path == workspace or not is_inside(os.path.dirname(path), workspace):
            raise ValueError(Reason("path-leaves-workspace", path=file.path))
        mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
        remove(path)
        if file.change == "deleted":
            continue
        os.makedirs(path if file.kind == "folder" else os.path.dirname(path), exist_ok=True)
        if file.kind == "link":
            os.symlink(file.content or "", path)
        elif file.kind != "folder":
            content = file.content or ""
            Path(path).write_bytes(base64.b64decode(content) if file.kind == "binary" else content.encode())
            kept = stat.S_IMODE(mode) if stat.S_ISREG(mode) else 0o644
            os.chmod(path, kept | 0o111 if file.executable else kept & ~0o111)
