"""The agent's changes in the form that is stored."""

import base64
import os
import re
import stat

from dsh_bench import limits
from dsh_bench.files.workspace import FileChange, Workspace
from dsh_bench.i18n import N_, say
from dsh_bench.redaction import Redactor, clip
from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.sandbox.output import Capture

_MARGIN_BYTES = 16_384  # Read past the cut, so that a secret that lies across it is recognised.
_OUTSIDE = re.compile(r"(?<![\w/])(/tmp|~|\$HOME|\$TMPDIR)/|/dsh-bench-run-")
IGNORED_NOT_STORED = say("the files that .gitignore covers are not stored")
"""Unlike any other flaw of the stored files, it hinders only the checks that need those."""
ONLY_GIT_NOT_STORED = say("changes inside .git are not stored")
"""Nothing else is missing."""


def store_changes(workspace: Workspace, artifacts: Artifacts, redact: Redactor, file_limit: int) -> None:
    """Add the changed files to `artifacts`, redacted and within the limits."""
    budget = limits.STORED_BYTES
    for change in workspace.changes:
        if len(artifacts.files) >= limits.STORED_FILES or budget <= 0:
            artifacts.files_left_out += 1
            artifacts.altered.setdefault("files", say("there were too many changed files to store"))
            continue
        file = ChangedFile(path=redact(change.path), change=change.change)
        if (flaw := _fill(file, change, workspace, redact, file_limit)) or file.path != change.path:
            artifacts.altered.setdefault(
                "files", say("{path} was {flaw}", path=file.path, flaw=say(flaw or "redacted"))
            )
        budget -= len(file.content or "") + len(file.before or "")
        artifacts.files.append(file)
    lacks_more = workspace.ignored or any(_OUTSIDE.search(file.content or "") for file in artifacts.files)
    if workspace.git_changed:
        neither = say("changes inside .git are not stored, nor are ignored files")
        artifacts.altered.setdefault("files", neither if lacks_more else ONLY_GIT_NOT_STORED)
    if lacks_more:
        artifacts.altered.setdefault("files", IGNORED_NOT_STORED)


def lacks_ignored_files(artifacts: Artifacts) -> bool:
    return artifacts.altered.get("files") == IGNORED_NOT_STORED


def _fill(file: ChangedFile, change: FileChange, workspace: Workspace, redact: Redactor, limit: int) -> str | None:
    """Returns what was done to the content, if it is not stored as it was."""
    stamp = change.stamp
    if change.is_folder:
        file.kind = "folder"
        return None
    if stamp.link is not None:
        file.kind, file.content = "link", redact(stamp.link)
        return None if file.content == stamp.link else N_("redacted")
    if not stat.S_ISREG(stamp.mode):
        file.kind = "special"
        return N_("not a regular file")
    file.executable = bool(stamp.mode & stat.S_IXUSR)
    if before := workspace.original(change.path, limit + 1):
        file.before = redact(before.decode(errors="replace")) if len(before) <= limit and b"\0" not in before else None
    if change.change == "deleted":
        return None
    try:
        with open(os.path.join(workspace.root, change.path), "rb") as source:
            if stamp.size > limit:
                file.before, file.content = None, _excerpt(source.fileno(), stamp.size, redact, limit)
                file.kind = "binary" if file.content is None else "text"
                return N_("cut")
            data = source.read(stamp.size)
    except PermissionError:
        return N_("unreadable")
    text = data.decode(errors="replace")
    if "\0" in text or text.encode() != data:
        file.kind, file.before = "binary", None
        readable = text.replace("\0", "")  # So that a secret in UTF-16 is seen too.
        if redact(readable) != readable:
            return N_("redacted")
        file.content = base64.b64encode(data).decode()
        return None
    file.content = redact(text)
    return None if file.content == text else N_("redacted")


def _excerpt(descriptor: int, size: int, redact: Redactor, limit: int) -> str | None:
    """The head and tail of a large text file."""
    text = Capture.of_file(descriptor, size, limit // 2 + _MARGIN_BYTES).text
    return None if "\0" in text else clip(redact(text), limit)
