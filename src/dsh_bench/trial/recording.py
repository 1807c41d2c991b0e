"""Records what an agent did in the form that is stored: redacted, and within the limits."""

import base64
import os
import re
import stat

from dsh_bench import limits
from dsh_bench.agents.base import Attempt
from dsh_bench.cases.model import Case
from dsh_bench.files.workspace import FileChange, Workspace
from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor, clip
from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.sandbox.output import Capture

_MARGIN_BYTES = 16_384  # Read past the cut, so that a secret that lies across it is recognised.
_OUTSIDE = re.compile(r"(?<![\w/])(/tmp|~|\$HOME|\$TMPDIR)/|/dsh-bench-run-")


def record_work(case: Case, attempt: Attempt, workspace: Workspace, redact: Redactor, file_limit: int) -> Artifacts:
    artifacts = Artifacts(answer=redact.clip(attempt.answer, file_limit))
    if attempt.answer_cut or artifacts.answer != attempt.answer:
        artifacts.altered["answer"] = Reason("answer-altered")
    if attempt.trace:
        entries = [entry.redacted(redact) if entry.kind == "tool" else entry for entry in attempt.trace.entries]
        artifacts.trace = attempt.trace.model_copy(update={"entries": entries})
        if entries != attempt.trace.entries:
            artifacts.altered["trace"] = Reason("trace-altered")
    else:
        artifacts.task = [redact.clip(task, limits.TRACE_TEXT_CHARS) for task in case.turns]
    if flaw := _add_changed_files(workspace, artifacts, redact, file_limit) or _left_out(workspace, artifacts):
        artifacts.altered["files"] = flaw
    return artifacts


def _add_changed_files(workspace: Workspace, artifacts: Artifacts, redact: Redactor, file_limit: int) -> Reason | None:
    """Add the changed files to `artifacts`. Returns the first way in which they are not stored as they were."""
    budget, flaws = limits.STORED_BYTES, []
    for change in workspace.changes:
        if len(artifacts.files) >= limits.STORED_FILES or budget <= 0:
            artifacts.files_left_out += 1
            continue
        file = ChangedFile(path=redact(change.path), change=change.change)
        if (flaw := _fill(file, change, workspace, redact, file_limit)) or file.path != change.path:
            flaws.append(Reason("file-altered", path=file.path, flaw=flaw or Reason("flaw-redacted")))
        budget -= len(file.content or "") + len(file.before or "")
        artifacts.files.append(file)
    return next(iter(flaws), Reason("too-many-files") if artifacts.files_left_out else None)


def _left_out(workspace: Workspace, artifacts: Artifacts) -> Reason | None:
    """Say what the agent changed that is never stored: git's own files, and ignored or outside ones."""
    lacks_ignored = workspace.ignored or any(_OUTSIDE.search(file.content or "") for file in artifacts.files)
    if workspace.git_changed:
        return Reason("git-and-ignored-not-stored") if lacks_ignored else Reason("git-not-stored")
    return Reason("ignored-not-stored") if lacks_ignored else None


def _fill(file: ChangedFile, change: FileChange, workspace: Workspace, redact: Redactor, limit: int) -> Reason | None:
    """Give the file its content. Returns what was done to the content, if it is not stored as it was."""
    stamp = change.stamp
    if change.is_folder:
        file.kind = "folder"
        return None
    if stamp.link is not None:
        file.kind, file.content = "link", redact(stamp.link)
        return None if file.content == stamp.link else Reason("flaw-redacted")
    if not stat.S_ISREG(stamp.mode):
        file.kind = "special"
        return Reason("flaw-special")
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
                return Reason("flaw-cut")
            data = source.read(stamp.size)
    except PermissionError:
        return Reason("flaw-unreadable")
    text = data.decode(errors="replace")
    if "\0" in text or text.encode() != data:
        file.kind, file.before = "binary", None
        readable = text.replace("\0", "")  # So that a secret in UTF-16 is seen too.
        if redact(readable) != readable:
            return Reason("flaw-redacted")
        file.content = base64.b64encode(data).decode()
        return None
    file.content = redact(text)
    return None if file.content == text else Reason("flaw-redacted")


def _excerpt(descriptor: int, size: int, redact: Redactor, limit: int) -> str | None:
    """Return the head and tail of a large text file."""
    text = Capture.of_file(descriptor, size, limit // 2 + _MARGIN_BYTES).text
    return None if "\0" in text else clip(redact(text), limit)
