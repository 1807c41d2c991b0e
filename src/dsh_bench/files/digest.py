"""Hashes texts and files. A digest is short, since it only has to tell whether something changed."""

from hashlib import sha256
from pathlib import Path

_CHUNK = 1 << 20
_DIGITS = 16


def digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return shortened(sha256(data).digest())


def file_hash(path: str | Path, *, keep_line_ends: bool) -> bytes:
    """Compute the full SHA-256 of a file of any size. Unless line ends are kept, CRLF counts as LF."""
    total = sha256()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            if chunk.endswith(b"\r"):
                chunk += file.read(1)
            total.update(chunk if keep_line_ends else chunk.replace(b"\r\n", b"\n"))
    return total.digest()


def whole_hash(data: bytes) -> bytes:
    return sha256(data).digest()


def shortened(whole: bytes) -> str:
    """Shorten a full hash to a digest."""
    return whole.hex()[:_DIGITS]
