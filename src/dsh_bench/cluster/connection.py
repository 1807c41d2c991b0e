"""Connects to a Dask scheduler, and checks its workers."""

import asyncio
import logging
import threading
import time
import warnings
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import distributed
from distributed.versions import VersionMismatchWarning

from dsh_bench.cluster.messages import software_mismatch, software_version, translated
from dsh_bench.errors import BenchError, Interrupted, refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.confinement import landlock_abi

T = TypeVar("T")
TIMEOUT_SECONDS = 10
CONNECTION_LOST = Reason("cluster-lost")


class Connection:
    """Wraps a Dask client so that every wait heeds Ctrl-C, and a lost scheduler is a `BenchError`."""

    def __init__(self, address: str, stop: threading.Event) -> None:
        self.client, self._stop = _connect(address), stop
        self._loop = self.client.loop.asyncio_loop  # type: ignore[union-attr]

    def close(self) -> None:
        self.client.close(timeout=TIMEOUT_SECONDS)

    @property
    def is_open(self) -> bool:
        return bool(self.client.status == "running")

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        """Start a coroutine on the client's event loop, where the client's methods can be awaited."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def call(self, function: Callable[[], Awaitable[T]]) -> T:
        """Call a function on that loop, and wait for its result."""

        async def call_on_loop() -> T:
            return await function()

        future = self.spawn(call_on_loop())
        while not (wait([future], 0.2).done or self._stop.is_set()):
            pass
        if self._stop.is_set():
            raise Interrupted
        try:
            return future.result()
        except Exception as error:
            if isinstance(error, OSError) or not self.is_open:
                raise connection_lost() from None
            raise

    def run_on_workers(
        self, function: Callable[..., object], *args: object, workers: list[str] | None = None
    ) -> dict[str, Any]:
        """Return each worker's result, or its exception, by its address. It does not queue behind trials."""
        return dict(self.call(lambda: self.client.run(function, *args, workers=workers, on_error="return")))

    def wait_for_workers(self, patience_s: float, notify: Callable[[str], None]) -> dict[str, int]:
        """Return the number of threads of each worker, once there is a worker."""
        deadline, has_notified = time.monotonic() + patience_s, False
        while not (workers := self.call(self.client.nthreads)):
            if time.monotonic() >= deadline:
                raise refuse("--cluster", _("no worker is connected"), _("start one with `dask worker ADDRESS`"))
            if not has_notified:
                notify(_("No worker is connected yet. Waiting up to {seconds} s for one.", seconds=f"{patience_s:g}"))
                has_notified = True
            if self._stop.wait(0.5):
                raise Interrupted
        return dict(workers)

    def require_same_software(self) -> None:
        problems = []
        for address, theirs in self.run_on_workers(software_version).items():
            has_left = isinstance(theirs, OSError)
            if not has_left and theirs != software_version():
                name = theirs if isinstance(theirs, str) else _("no dsh-bench that can serve a cluster")
                problems.append(software_mismatch(_("the worker {name}", name=address), name, software_version()))
        if problems:
            raise BenchError(*problems)

    def all_have_landlock(self) -> bool:
        return 0 not in self.run_on_workers(landlock_abi).values()


def connection_lost() -> BenchError:
    return refuse("--cluster", translated(CONNECTION_LOST), _("run the command again"))


def _connect(address: str) -> distributed.Client:
    # Dask writes to the terminal by itself, even over the TUI. What matters is reported as a problem.
    for name in ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    try:
        return distributed.Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = _("no scheduler could be reached: {problem}", problem=error.__cause__ or error)
        hint = _("give the address that `dask scheduler` prints, such as tcp://host:8786. For tls://, set Dask's keys")
        raise refuse(f"--cluster {address}", cause, hint) from None
