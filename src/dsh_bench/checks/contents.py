"""Reads the files that an agent left: only regular files, only inside the workspace, in bounded memory."""

import os
import threading
from collections.abc import Iterator

from dsh_bench import limits
from dsh_bench.checks.base import Failed, Submission, Unmeasured
from dsh_bench.documents.text import encoding_of
from dsh_bench.errors import Interrupted
from dsh_bench.files.overlay import LeavesWorkspace
from dsh_bench.reasons import Reason

_CHUNK = 1 << 20


def locate(submission: Submission, path: str) -> str | None:
    """Return where a path in the workspace leads, or None if nothing is there. A link out of it raises `Failed`."""
    try:
        return submission.sandbox.overlay.locate(path)
    except LeavesWorkspace:
        raise Failed(Reason("link-leaves-workspace")) from None
    except RecursionError:
        raise Failed(Reason("too-many-links")) from None


def regular_file(submission: Submission, path: str) -> str:
    """Return where a readable regular file lies. Raise `Failed` if there is none, and `Unmeasured` if it is huge."""
    found = locate(submission, path)
    if found is None:
        raise Failed(Reason("file-missing"))
    if not os.path.isfile(found):
        raise Failed(Reason("not-regular-file"))
    if not os.access(found, os.R_OK):
        raise Failed(Reason("file-unreadable"))
    _require_at_most(limits.CHECKED_FILE_BYTES, found)
    return found


def _require_at_most(limit: int, path: str) -> None:
    if os.path.getsize(path) > limit:
        raise Unmeasured(Reason("file-too-large", size=limit // limits.MB))


def chunks(path: str, *, keep_line_ends: bool = False, stop: threading.Event | None = None) -> Iterator[str]:
    """Yield a file's text in pieces. Bytes that are not text become escapes, so that different ones stay different."""
    with open(path, "rb", buffering=0) as raw:
        encoding = encoding_of(raw.read(4))
    with open(path, encoding=encoding, errors="backslashreplace", newline="") as file:
        while chunk := file.read(_CHUNK):
            if stop and stop.is_set():
                raise Interrupted
            if chunk.endswith("\r"):
                chunk += file.read(1)
            yield chunk if keep_line_ends else chunk.replace("\r\n", "\n")


def whole_text(path: str) -> str:
    _require_at_most(limits.WHOLE_FILE_BYTES, path)
    return "".join(chunks(path, keep_line_ends=True))


def line_holding(path: str, value: str, stop: threading.Event | None = None) -> int | None:
    """Return the number of the first line with `value` on it. CRLF counts as LF, unless the value has a CR."""
    line, carried = 1, ""
    for chunk in chunks(path, keep_line_ends="\r" in value, stop=stop):
        window = carried + chunk
        if (at := window.find(value)) >= 0:
            return line + window.count("\n", 0, at)
        keep_from = max(len(window) - len(value) + 1, 0)
        line, carried = line + window.count("\n", 0, keep_from), window[keep_from:]
    return None


def first_differing_line(one: str, other: str) -> int | None:
    sides = [chunks(one), chunks(other)]
    line, left, right = 1, "", ""
    while True:
        left, right = left or next(sides[0], ""), right or next(sides[1], "")
        if not (size := min(len(left), len(right))):
            return line if left or right else None
        if left[:size] != right[:size]:
            return line + left.count("\n", 0, next(at for at in range(size) if left[at] != right[at]))
        line, left, right = line + left.count("\n", 0, size), left[size:], right[size:]
