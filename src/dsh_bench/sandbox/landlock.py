"""Confinement with Landlock. Import it only on Linux.

Landlock binds the calling thread and whatever that thread starts. So a process is confined by starting it from a
short-lived thread that has confined itself, which costs far less than a launcher program.
"""

import contextlib
import ctypes
import os
import stat
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

import py_landlock as landlock
from py_landlock import AccessFs, Scope
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs

T = TypeVar("T")

_READ = int(AccessFs.READ_FILE | AccessFs.EXECUTE)
_ON_FILES = _READ | int(AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV)
_DEVICES = [f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")]
_PR_SET_DUMPABLE = 4
_CAPABILITY_VERSION_3 = 0x20080522
_OLDEST_USABLE_ABI = 2  # Version 1 refuses every rename between folders.

_libc = ctypes.CDLL(None, use_errno=True)
# Each trial adds some 200 rules. py-landlock's own call lets go of the interpreter lock for each, and winning it
# back from the other trial's thread then costs more than the rule.
_quick_syscall = ctypes.PyDLL(None, use_errno=True).syscall
_ADD_RULE, _PATH_BENEATH = 445, 1


def abi_version() -> int:
    """0 where Landlock cannot be used."""
    try:
        version = int(landlock.get_abi_version())
    except landlock.LandlockError:
        return 0
    return version if version >= _OLDEST_USABLE_ABI else 0


def hide_own_memory() -> None:
    """Close `/proc/<bench>/environ` and `mem`. A child shares its rules with the thread that started it,
    so without this it could read them through that thread for as long as the thread lives."""
    _libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


class Policy:
    """The rules that all of a target's trials share, with their paths held open."""

    def __init__(self, readable: Iterable[Path], writable: Iterable[Path]) -> None:
        abi = landlock.ABIVersion(abi_version())
        self._all = int(get_supported_fs(abi))
        self._scopes = int(get_supported_scope(abi))
        wanted: list[tuple[str | Path, int]] = [("/", int(AccessFs.READ_DIR))]
        wanted += [(path, _READ) for path in readable]
        wanted += [(path, self._all) for path in (*writable, *map(Path, _DEVICES))]
        self._rules = []
        for path, access in wanted:
            with contextlib.suppress(OSError):  # It has gone since it was listed.
                self._rules.append(_rule(path, access))

    def ruleset(self, readable: Iterable[str], writable: Iterable[str]) -> int:
        """The shared rules plus one trial's own, as a descriptor for the caller to close."""
        own = [_rule(path, _READ) for path in readable] + [_rule(path, self._all) for path in writable]
        try:
            return _ruleset(self._all, self._scopes, self._rules + own)
        finally:
            for rule in own:
                os.close(rule.parent_fd)

    def fence_thread(self) -> bool:
        """From now on the calling thread can signal only the processes that it starts, and their descendants.

        False on kernels before 6.12, which cannot do that.
        """
        if not self._scopes & Scope.SIGNAL:
            return False
        # Each layer of rules refuses renames between folders unless it allows them.
        renames = _rule("/", int(AccessFs.REFER))
        ruleset = _ruleset(int(AccessFs.REFER), int(Scope.SIGNAL), [renames])
        try:
            _restrict(ruleset)
        finally:
            os.close(ruleset)
            os.close(renames.parent_fd)
        # Whatever this thread can signal will be killed, so see the fence refuse a process that is not ours.
        try:
            os.kill(os.getppid() or 1, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return False

    def close(self) -> None:
        while self._rules:
            os.close(self._rules.pop().parent_fd)


def call_confined(ruleset: int, start: Callable[[], T]) -> T:
    result: Future[T] = Future()

    def confined() -> None:
        try:
            _restrict(ruleset)
            # Root's capabilities would open other processes' environments.
            if _libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()):
                raise OSError(ctypes.get_errno(), "cannot drop capabilities")
            result.set_result(start())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=confined, name="confined-spawn")
    thread.start()
    thread.join()
    return result.result()


def _restrict(ruleset: int) -> None:
    set_no_new_privs()
    landlock.restrict_self(landlock.RulesetFd(ruleset), None)


def _rule(path: str | Path, access: int) -> landlock.PathBeneathAttr:
    descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        access &= _ON_FILES
    return landlock.PathBeneathAttr(allowed_access=access, parent_fd=descriptor)


def _ruleset(handled: int, scopes: int, rules: list[landlock.PathBeneathAttr]) -> int:
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled, scoped=scopes))
    for rule in rules:
        if _quick_syscall(_ADD_RULE, ruleset, _PATH_BENEATH, ctypes.byref(rule), 0):
            os.close(ruleset)
            raise OSError(ctypes.get_errno(), "cannot add a Landlock rule")
    return int(ruleset)
