"""Finds and ends every process that a trial started, and no other. Each is ended by its id."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable

import psutil

MARKER = "DSH_BENCH_TRIAL"
"""Every child inherits this variable, whose value is the path of its trial's folder."""

_KILL_TIMEOUT_SECONDS = 5.0


class _SignalScope(threading.local):
    is_restricted = False
    """The kernel lets this thread signal nothing but what it started (`Policy.restrict_signals`)."""


signal_scope = _SignalScope()


def end_trial_processes(folder: str, leaders: Iterable[int]) -> None:
    """Kill a trial's processes. `leaders` are those that the bench started itself, each in a session of its own."""
    if signal_scope.is_restricted:
        _end_all(_signallable_pids)
    else:
        _end_all(lambda: _marked_pids(lambda value: value == folder, set(leaders)))


def end_processes_under(scratch: str) -> None:
    """Kill the processes of every trial in a scratch folder, for a run that was killed or is being killed."""
    _end_all(lambda: _marked_pids(lambda value: value.startswith(scratch + os.sep), set()))


def _end_all(find: Callable[[], list[int]]) -> None:
    """Kill what `find` returns until none is left, since a process can fork between being found and being ended."""
    deadline = time.monotonic() + _KILL_TIMEOUT_SECONDS
    while (pids := find()) and time.monotonic() < deadline:
        for pid in pids:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
        time.sleep(0.002)


def _signallable_pids() -> list[int]:
    """List the processes that this thread may signal. No change of session, parent or environment escapes that."""
    found = []
    own = os.getpid()
    for name in os.listdir("/proc"):
        if name.isdigit() and (pid := int(name)) != own:
            try:
                os.kill(pid, 0)  # Delivers nothing. It only asks whether the process is ours.
                with open(f"/proc/{pid}/stat", "rb") as file:
                    fields = file.read().rpartition(b")")[2].split()
            except OSError:
                continue
            if fields and (fields[0] != b"Z" or int(fields[17]) > 1):  # A zombie can still have live threads.
                found.append(pid)
    return found


def _marked_pids(is_ours: Callable[[str], bool], leaders: set[int]) -> list[int]:
    """List the processes with our marker, those in a session with one of them or a leader, and their descendants."""
    parents: dict[int, int] = {}
    sessions: dict[int, int] = {}
    found: set[int] = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE:
                parents[pid] = process.ppid()
                if sys.platform != "win32":
                    sessions[pid] = os.getsid(pid)
                if is_ours(process.environ().get(MARKER, "")):
                    found.add(pid)
    # A session can only be inherited, so one that began inside a trial holds nothing else.
    # A leader that is alive without our marker is no proof of that, so its session is left alone.
    ours = leaders | {
        sessions[pid] for pid in found if pid in sessions and (sessions[pid] in found or sessions[pid] not in parents)
    }
    ours -= {0, sessions.get(os.getpid(), 0)}
    found |= {pid for pid, session in sessions.items() if session in ours}
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return sorted(found - {os.getpid()})
