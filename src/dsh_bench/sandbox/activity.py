"""Observes what the processes of one command are doing, without touching them."""

import contextlib
import math
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_DURATION = re.compile(r"(\d+\.?\d*|\.\d+)([smhd]?)")
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass
class ProcessActivity:
    cpu_s: float = 0.0
    written_bytes: int = 0
    runnable: bool = False
    """One of them wants a core or the disk. On a busy machine it may get little of either."""
    serving: bool = False
    """One of them listens for connections or watches files."""
    talking: bool = False
    """They are connected to each other, as tests are to a server of their own."""
    only_sleeps: bool = True
    """Each of them is a `sleep`, or waits for another of them."""
    sleep_left_s: float | None = None
    """How soon the first `sleep` among them will end."""


def activity_of(variable: str, value: str) -> ProcessActivity:
    """Measure the processes that have this value in their environment, and their descendants."""
    activity = ProcessActivity()
    sleeps_s = []
    listening_ports, called_ports = set(), set()
    for process in _process_trees(variable, value):
        with contextlib.suppress(psutil.Error, OSError):
            times = process.cpu_times()
            activity.cpu_s += times.user + times.system + times.children_user + times.children_system
            if os.name != "nt":  # Windows calls every process running.
                activity.runnable |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            if (length_s := _sleep_length_s(process.cmdline())) is not None:
                sleeps_s.append(process.create_time() + length_s - time.time())
            elif not process.children():
                activity.only_sleeps = False
            for socket in process.net_connections("tcp"):
                if socket.status == psutil.CONN_LISTEN and socket.laddr:
                    listening_ports.add(socket.laddr.port)
                elif socket.status == psutil.CONN_ESTABLISHED and socket.raddr:
                    called_ports.add(socket.raddr.port)
            activity.serving |= _watches_files(process.pid) or _has_unix_socket(process)
            if hasattr(process, "io_counters"):  # Not on macOS.
                activity.written_bytes += process.io_counters().write_bytes
    activity.serving |= bool(listening_ports)
    activity.talking = bool(listening_ports & called_ports)
    activity.sleep_left_s = min(sleeps_s, default=None)
    return activity


def _process_trees(variable: str, value: str) -> set[psutil.Process]:
    processes: set[psutil.Process] = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process not in processes and process.environ().get(variable) == value:
                processes |= {process, *process.children(recursive=True)}
    return processes


def _sleep_length_s(words: list[str]) -> float | None:
    if not words or Path(words[0]).stem != "sleep":
        return None
    total_s = 0.0
    for word in words[1:]:
        if word in ("inf", "infinity"):
            return math.inf
        if not (duration := _DURATION.fullmatch(word)):
            return None
        total_s += float(duration[1]) * _UNIT_SECONDS[duration[2]]
    return total_s


def _has_unix_socket(process: psutil.Process) -> bool:
    """Tell whether it has a named Unix socket, other than those of Python's multiprocessing."""
    paths = [] if os.name == "nt" else [str(socket.laddr) for socket in process.net_connections("unix")]
    return any(path and "/pymp-" not in path for path in paths)


def _watches_files(pid: int) -> bool:
    """Tell whether a process uses inotify. Only Linux shows that."""
    for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
        with contextlib.suppress(OSError):
            if os.readlink(descriptor) == "anon_inode:inotify":
                return True
    return False
