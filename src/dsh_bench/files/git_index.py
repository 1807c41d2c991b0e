"""What git's index says is staged. `git status` rewrites the file just to note times and inodes."""

import struct

from dsh_bench import limits
from dsh_bench.files.digest import whole_hash

# The layout is that of https://git-scm.com/docs/index-format.
_HEADER = struct.Struct(">4sII")
_MODE_AT, _OBJECT_AT = 24, 40
_SHA1_BYTES, _SHA256_BYTES = 20, 32
_HAS_MORE_FLAGS = 0x40
_NUMBER_GOES_ON = 0x80


def is_index(path: str) -> bool:
    return path.endswith("/index") and ".git" in path.split("/")


def staged(path: str) -> bytes | None:
    """A hash of every entry's mode, object, flags and name. None if the file cannot be read as an index."""
    try:
        with open(path, "rb") as file:
            return whole_hash(_entries(file.read(limits.WHOLE_FILE_BYTES)))
    except (OSError, ValueError, IndexError, struct.error):
        return None


def _entries(data: bytes) -> bytes:
    signature, version, count = _HEADER.unpack_from(data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    is_sha256 = data[-_SHA256_BYTES:] == whole_hash(data[:-_SHA256_BYTES])
    entries, start = [], _HEADER.size
    for _ in range(count):
        flags = start + _OBJECT_AT + (_SHA256_BYTES if is_sha256 else _SHA1_BYTES)
        name = flags + (4 if data[flags] & _HAS_MORE_FLAGS else 2)
        if version == 4:  # A number comes first: how much of the previous name to drop.
            while data[name] & _NUMBER_GOES_ON:
                name += 1
            name += 1
        end = data.index(b"\0", name) + 1
        entries.append(data[start + _MODE_AT : start + _MODE_AT + 4] + data[start + _OBJECT_AT : end])
        start = end if version == 4 else end + (start - end) % 8
    return b"".join(entries)
