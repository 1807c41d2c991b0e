"""Gives a trial a `/tmp` of its own, in a mount namespace. Import it only on Linux.

Landlock's rule for that folder covers all below it. So of the real `/tmp`, only what the trial may use is mounted
there, read-only unless it may be written.
"""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from dsh_bench.sandbox.privileges import MOUNTING, drop_capabilities
from dsh_bench.sandbox.threads import in_own_thread
from dsh_bench.sandbox.visibility import TMP

_NEW_MOUNTS, _NEW_USER, _OWN_ROOT = 0x20000, 0x10000000, 0x200
_READ_ONLY, _BIND, _RECURSIVE, _FOLLOWER = 0x1, 0x1000, 0x4000, 0x80000
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 442, -100, 0x8000
_PR_SET_DUMPABLE = 4
_IN_TMP = f"{TMP}/"

_libc = ctypes.PyDLL(None, use_errno=True)


@dataclass(frozen=True)
class Namespace:
    mounts: int
    user: int | None = None
    """A user without the right to mount needs one. Only a process with a single thread can enter it."""

    def enter(self) -> None:
        if self.user is not None:
            _check(_libc.setns(self.user, _NEW_USER))
        _check(_libc.unshare(_OWN_ROOT))
        _check(_libc.setns(self.mounts, _NEW_MOUNTS))

    def close(self) -> None:
        for descriptor in filter(None, (self.mounts, self.user)):
            os.close(descriptor)


class _Bind(NamedTuple):
    source: str
    name: str
    """Its path below `/tmp`."""
    is_writable: bool


class PrivateTmp:
    """What the trials of one target see of the real `/tmp`."""

    def __init__(
        self, readable: Iterable[Path], writable: Iterable[Path], masked: Iterable[Path], as_written: Iterable[Path]
    ) -> None:
        """Plan the mounts. `as_written` are paths as programs will spell them, whose links have to be there too."""
        is_writable = {path: False for path in readable if TMP in path.parents}
        is_writable |= {path: True for path in writable if TMP in path.parents}
        self._links = _links_around(is_writable) | _links_on(as_written)
        # As text, since making a trial's mounts with `Path` took longer than the kernel's part.
        self._is_writable = {str(path): flag for path, flag in is_writable.items()}
        self._masked = list(masked)

    def make(self, folder: str, trial_folder: str, readable: Iterable[Path]) -> Namespace:
        """Make a namespace in which the empty `folder` is `/tmp`.

        What it holds afterwards belongs to the mounts. Call it unconfined.
        """
        own = dict.fromkeys(map(str, readable), False) | {trial_folder: True}
        shown = self._is_writable | {path: is_writable for path, is_writable in own.items() if path.startswith(_IN_TMP)}
        in_writable = tuple(f"{path}/" for path, is_writable in shown.items() if is_writable)
        binds = []
        for path in sorted(shown):
            if path.startswith(in_writable) or not os.path.exists(path):
                continue
            bind = _Bind(path, path.removeprefix(_IN_TMP), shown[path])
            place = os.path.join(folder, bind.name)
            os.makedirs(place if os.path.isdir(path) else os.path.dirname(place), exist_ok=True)
            if not os.path.exists(place):
                os.close(os.open(place, os.O_CREAT, 0o666))
            binds.append(bind)
        for link, target in self._links.items():
            with contextlib.suppress(OSError):
                copy = Path(folder, link.relative_to(TMP))
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.symlink_to(target)
        mount = partial(_mount_all, folder, binds, self._masked)
        way = _namespace_maker()
        assert way
        return way(mount)


def is_possible() -> bool:
    return _namespace_maker() is not None


def enter_user_namespace() -> bool:
    """Move this process, for good, to where an ordinary user can mount as cheaply as root.

    It keeps its ids and groups, and what it starts has no capabilities. False if there is no need or no way, as in a
    process that has threads.
    """
    if _namespace_maker() is not _as_user:
        return False
    try:
        # Root would hand its capabilities on. And inside, all other users' files seem to be the overflow user's.
        if os.geteuid() in (0, int(Path("/proc/sys/kernel/overflowuid").read_text())):
            return False
        with contextlib.closing(_as_user(lambda: None)) as namespace:
            _check(_libc.setns(namespace.user, _NEW_USER))
    except (OSError, subprocess.SubprocessError):
        return False
    drop_capabilities(but=MOUNTING)
    _namespace_maker.cache_clear()
    return True


@cache
def _namespace_maker() -> Callable[[Callable[[], None]], Namespace] | None:
    """Find a way to make a namespace by trying, as some systems give a user one and then refuse every mount in it."""
    for way in (_as_administrator, _as_user):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            way(partial(_mount_all, str(TMP), [], [])).close()
            return way
    return None


def _as_administrator(mount: Callable[[], None]) -> Namespace:
    def make() -> Namespace:
        _check(_libc.unshare(_NEW_MOUNTS))
        mount()
        return Namespace(os.open("/proc/thread-self/ns/mnt", os.O_RDONLY))

    return in_own_thread(make)


def _as_user(mount: Callable[[], None]) -> Namespace:
    maps = {
        "setgroups": "deny",
        "uid_map": f"{os.geteuid()} {os.geteuid()} 1",
        "gid_map": f"{os.getegid()} {os.getegid()} 1",
    }

    def make() -> None:
        _libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)  # Or it could not write its own maps.
        _check(_libc.unshare(_NEW_USER | _NEW_MOUNTS))
        for name, text in maps.items():
            Path("/proc/self", name).write_bytes(text.encode())
        mount()

    waiting = ["/bin/sh", "-c", "echo; read line"]
    with subprocess.Popen(waiting, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=make) as holder:
        assert holder.stdout
        holder.stdout.readline()
        return Namespace(*(os.open(f"/proc/{holder.pid}/ns/{kind}", os.O_RDONLY) for kind in ("mnt", "user")))


def _mount_all(folder: str, binds: list[_Bind], masked: list[Path]) -> None:
    _mount(None, "/", None, _RECURSIVE | _FOLLOWER)  # None of what follows reaches the machine's own mounts.
    names = {bind.name for bind in binds}
    for top in {name.partition("/")[0] for name in names} - names:
        _bind(f"{folder}/{top}", f"{folder}/{top}", writable=False)
    for bind in binds:
        _bind(bind.source, f"{folder}/{bind.name}", writable=bind.is_writable)
    for path in masked:
        if path.is_dir():
            _mount("none", path, b"tmpfs", _READ_ONLY)
        else:
            _mount(os.devnull, path, None, _BIND)
    _bind(folder, TMP, writable=True)


def _bind(source: str | Path, place: str | Path, *, writable: bool) -> None:
    _mount(source, place, None, _BIND | _RECURSIVE)
    if not writable:
        attributes = (ctypes.c_uint64 * 4)(_READ_ONLY)
        size = ctypes.c_size_t(ctypes.sizeof(attributes))
        _check(_libc.syscall(_MOUNT_SETATTR, _AT_CWD, os.fsencode(place), _AT_RECURSIVE, attributes, size))


def _mount(source: str | Path | None, place: str | Path, kind: bytes | None, flags: int) -> None:
    _check(_libc.mount(source and os.fsencode(source), os.fsencode(place), kind, ctypes.c_ulong(flags), None))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), f"cannot mount a private /tmp: {os.strerror(ctypes.get_errno())}")


def _links_around(paths: Iterable[Path]) -> dict[Path, str]:
    """Find the links in the folders above these paths, by which a program may be reaching them."""
    folders = {parent for path in paths for parent in path.parents if TMP in parent.parents}
    known = folders | set(paths)
    if not known:
        return {}
    found = {}
    for folder in folders | {TMP}:
        with contextlib.suppress(OSError):
            for link in (Path(entry.path) for entry in os.scandir(folder) if entry.is_symlink()):
                if folder != TMP or Path(os.path.realpath(link)) in known:
                    found[link] = os.readlink(link)
    return found


def _links_on(paths: Iterable[Path]) -> dict[Path, str]:
    steps = (step for path in paths if TMP in path.parents for step in (path, *path.parents))
    links = (step.parent.resolve() / step.name for step in steps if os.path.islink(step))
    return {link: os.readlink(link) for link in links if TMP in link.parents}
