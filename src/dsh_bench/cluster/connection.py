"""Reaching a scheduler, and finding its workers fit."""

import logging
import threading
import time
import warnings
from collections.abc import Callable

import distributed
from distributed.versions import VersionMismatchWarning

from dsh_bench.cluster.messages import other_software, software
from dsh_bench.errors import BenchError, Interrupted, refuse
from dsh_bench.i18n import _
from dsh_bench.sandbox.confinement import landlock_abi

_CONNECT_SECONDS = 10


def connect(address: str) -> distributed.Client:
    # Dask writes to the terminal by itself, even over the TUI. What matters is reported as a problem.
    for name in ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = _("no scheduler could be reached: {problem}", problem=error.__cause__ or error)
        hint = _("give the address that `dask scheduler` prints, such as tcp://host:8786. For tls://, set Dask's keys")
        raise refuse(f"--cluster {address}", cause, hint) from None


def wait_for_workers(
    client: distributed.Client, patience_s: float, stop: threading.Event, notify: Callable[[str], None]
) -> dict[str, int]:
    """The threads of each worker, once there is one."""
    deadline, has_told = time.monotonic() + patience_s, False
    while not (workers := client.nthreads()):
        if time.monotonic() >= deadline:
            hint = _("start one with `dask worker ADDRESS`")
            raise refuse("--cluster", _("no worker is connected"), hint)
        if not has_told:
            notify(_("No worker is connected yet. Waiting up to {seconds} s for one.", seconds=f"{patience_s:g}"))
            has_told = True
        if stop.wait(0.5):
            raise Interrupted
    return dict(workers)


def require_same_software(client: distributed.Client) -> None:
    problems = []
    for address, theirs in client.run(software, on_error="return").items():
        if isinstance(theirs, OSError):  # It has gone.
            continue
        if theirs != software():
            name = theirs if isinstance(theirs, str) else _("no dsh-bench that can serve a cluster")
            problem = other_software(_("the worker {name}", name=address), name, software())
            problems.append(problem)
    if problems:
        raise BenchError(*problems)


def can_all_confine(client: distributed.Client) -> bool:
    return all(client.run(landlock_abi, on_error="ignore").values())
