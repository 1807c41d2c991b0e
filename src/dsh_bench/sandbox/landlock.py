"""Confines processes with Landlock. Import it only on Linux.

Landlock binds the calling thread and whatever that thread starts. So a process is confined by starting it from a
short-lived thread that has confined itself, which costs far less than a launcher program.
"""

import ctypes
import errno
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import py_landlock as landlock
from py_landlock import AccessFs, Scope
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs

from dsh_bench.sandbox.private_tmp import Namespace
from dsh_bench.sandbox.privileges import drop_capabilities, stub_out_chown
from dsh_bench.sandbox.threads import in_own_thread

T = TypeVar("T")

_READ = int(AccessFs.READ_FILE | AccessFs.EXECUTE)
_ON_FILES = _READ | int(AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV)
_APPEND = int(AccessFs.WRITE_FILE | AccessFs.MAKE_REG | AccessFs.MAKE_DIR)
_DEVICES = [f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")]
_PR_SET_DUMPABLE = 4
_OLDEST_USABLE_ABI = 2  # Version 1 refuses every rename between folders.

# Each trial adds some 100 rules. py-landlock's own call lets go of the interpreter lock for each, and winning it
# back from the other trial's thread then costs more than the rule.
_libc = ctypes.PyDLL(None, use_errno=True)
_ADD_RULE, _PATH_BENEATH = 445, 1


def abi_version() -> int:
    """Return the version of Landlock, or 0 where it cannot be used."""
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
    """The rules that all of a target's trials share.

    A rule is bound to the file that its path leads to, so the paths are opened anew for each trial.
    """

    def __init__(self, readable: Iterable[Path], writable: Iterable[Path], appendable: Iterable[Path] = ()) -> None:
        """Build the rules.

        In an `appendable` folder files can be made and written, but not read, emptied or deleted.
        """
        abi = landlock.ABIVersion(abi_version())
        self._all = int(get_supported_fs(abi))
        self._scopes = int(get_supported_scope(abi))
        wanted: list[tuple[str | Path, int]] = [("/", int(AccessFs.READ_DIR))]
        wanted += [(path, _READ) for path in readable]
        wanted += [(path, self._all) for path in (*writable, *map(Path, _DEVICES))]
        wanted += [(path, _APPEND) for path in appendable]
        self._rules = [_rule(path, access) for path, access in wanted]

    def ruleset(self, readable: Iterable[str], writable: Iterable[str]) -> int:
        """Make a ruleset of the shared rules plus one trial's own. The caller must close the descriptor."""
        own = [_rule(path, _READ) for path in readable] + [_rule(path, self._all) for path in writable]
        return _ruleset(self._all, self._scopes, self._rules + own)

    def restrict_signals(self) -> bool:
        """Let the calling thread signal only the processes that it starts from now on, and their descendants.

        False on kernels before 6.12, which cannot do that.
        """
        if not self._scopes & Scope.SIGNAL:
            return False
        # Each layer of rules refuses renames between folders unless it allows them.
        ruleset = _ruleset(int(AccessFs.REFER), int(Scope.SIGNAL), [_rule("/", int(AccessFs.REFER))])
        try:
            _restrict(ruleset)
        finally:
            os.close(ruleset)
        # Whatever this thread can signal will be killed, so see the kernel refuse a process that is not ours.
        try:
            os.kill(os.getppid() or 1, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return False


def start_confined(ruleset: int, namespace: Namespace | None, cwd: str, start: Callable[..., T]) -> T:
    """Start a process under a ruleset. `start` is a `subprocess.Popen` that lacks only its last options."""

    def enter_after_fork() -> None:
        assert namespace
        namespace.enter()
        os.chdir(cwd)
        drop_capabilities()

    def confined() -> T:
        if namespace and namespace.user is None:
            namespace.enter()
        _restrict(ruleset)
        drop_capabilities()
        stub_out_chown()
        return start(preexec_fn=enter_after_fork if namespace and namespace.user is not None else None)

    return in_own_thread(confined)


def _restrict(ruleset: int) -> None:
    set_no_new_privs()
    landlock.restrict_self(landlock.RulesetFd(ruleset), None)


def _rule(path: str | Path, access: int) -> tuple[bytes, int]:
    return os.fsencode(path), access if os.path.isdir(path) else access & _ON_FILES


def _ruleset(handled: int, scopes: int, rules: list[tuple[bytes, int]]) -> int:
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled, scoped=scopes))
    for path, access in rules:
        descriptor = _libc.open(path, os.O_PATH | os.O_CLOEXEC)
        if descriptor < 0 and ctypes.get_errno() not in (errno.EMFILE, errno.ENFILE):
            continue  # It has gone since it was listed.
        rule = landlock.PathBeneathAttr(access, descriptor)
        failed = descriptor < 0 or _libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, ctypes.byref(rule), 0)
        code = ctypes.get_errno()
        _libc.close(descriptor)
        if failed:
            os.close(ruleset)
            raise OSError(code, os.strerror(code), os.fsdecode(path))
    return int(ruleset)
