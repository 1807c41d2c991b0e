"""Reads and writes text files."""

import json
import os
import threading
from pathlib import Path

from dsh_bench import limits
from dsh_bench.errors import refuse
from dsh_bench.i18n import _


def encoding_of(head: bytes) -> str:
    """Detect a file's encoding: UTF-8, unless it starts with a byte order mark."""
    encoding = json.detect_encoding(head)
    return "utf-8" if encoding.endswith(("-le", "-be")) else encoding


def read_text(path: Path) -> str:
    """Read a file that a user wrote, with LF line ends."""
    try:
        if path.exists() and not path.is_file():
            raise refuse(path, _("this is not a regular file"), _("name a file"))
        with path.open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, limits.DOCUMENT_BYTES) + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            cause = _("the file is larger than {size} MB", size=limits.DOCUMENT_BYTES // limits.MB)
            raise refuse(path, cause, _("split it, or move large data into a fixture"))
        return data.decode(encoding_of(data)).replace("\r\n", "\n")
    except OSError as error:
        raise refuse(path, str(error.strerror), _("check the path and its permissions")) from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise refuse(f"{path}:{line}", _("the text is not UTF-8"), _("save the file as UTF-8")) from None


def write_atomically(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Write a file so that readers see the old one or the whole new one, even if we are killed.

    With `durable`, it also outlasts a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
