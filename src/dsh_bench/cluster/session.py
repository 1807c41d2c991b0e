"""Serves one command on a Dask worker, and deletes every file that it was sent when the command ends.

Dask neither stops a running task nor tells a worker when a client dies. So the client holds a task with the session's
name as a lease, and the session ends itself once the scheduler has forgotten that task.
"""

import asyncio
import os
import pickle
import queue
import socket
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import distributed

from dsh_bench.cluster.messages import (
    Failure,
    FileRequest,
    Payload,
    Report,
    Stopped,
    software_mismatch,
    software_version,
)
from dsh_bench.cluster.reaper import reaper
from dsh_bench.cluster.remote_project import RemoteProject, RemoteWorker
from dsh_bench.cluster.unpacking import Unpacker
from dsh_bench.errors import BenchError, Interrupted, Problem
from dsh_bench.i18n import _
from dsh_bench.reasons import joined
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.threads import SharedLock
from dsh_bench.trial.progress import Ended, Message
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.thread import TrialThread

_WATCH_SECONDS = 2
# Dask calls functions, so what outlasts a call is kept here. Its workers may share a process.
_sessions: dict[tuple[str, str], "_Session"] = {}
_ended: deque[tuple[str, str]] = deque(maxlen=1000)
_opening = threading.Lock()


def run_trial(payload: Payload, ticket_id: str) -> bytes:
    """Run one trial, as a Dask task."""
    host = distributed.get_worker()
    answer = _answer(payload, host, lambda session, spec: session.run_trial(spec, ticket_id))
    if host.status == distributed.Status.closing:  # Whatever is shutting the worker down may have killed a check too.
        raise distributed.Reschedule
    return answer


async def run_call(payload: Payload, dask_worker: distributed.Worker) -> bytes:
    """Run a worker call, on none of the threads that trials wait for."""
    return await asyncio.to_thread(_answer, payload, dask_worker, lambda session, call: call(session.worker))


async def receive_files(name: str, contents: list[bytes], dask_worker: distributed.Worker) -> None:
    if session := _sessions.get((name, dask_worker.address)):
        await asyncio.to_thread(session.unpacker.receive, contents)


async def end(name: str, dask_worker: distributed.Worker) -> None:
    """Stop the command's trials, and delete its files."""
    _ended.append((name, dask_worker.address))
    if name in dask_worker.plugins:
        await dask_worker.plugin_remove(name)
    elif session := _sessions.get((name, dask_worker.address)):
        await session.teardown(dask_worker)


def _answer(payload: Payload, host: distributed.Worker, work: Callable[["_Session", Any], object]) -> bytes:
    """Do the work, and pickle its result or its failure. Nothing is raised, since Dask would log it unredacted."""
    redact: Callable[[str], str] = Redactor()
    try:
        session = _open_session(payload, host)
        redact = session.worker.redact
        return pickle.dumps(session.run(payload, work))
    except Interrupted:
        return pickle.dumps(Stopped())
    except BenchError as error:
        problems = error.problems
    except OSError as error:
        problems = (Problem.of_os_error(error),)
    except Exception as error:
        problems = (Problem("", f"{type(error).__name__}: {error}"),)
    worker = _("the worker {name}", name=f"{host.address} ({socket.gethostname()})")
    named = (replace(problem, place=joined(": ", [worker, problem.place])) for problem in problems)
    return pickle.dumps(Failure(tuple(problem.redacted(redact) for problem in named)))


def _open_session(payload: Payload, host: distributed.Worker) -> "_Session":
    if payload.software != software_version():
        raise BenchError(software_mismatch("", software_version(), payload.software))
    key = payload.session, host.address
    with _opening:
        if key in _ended:
            raise Interrupted
        if key not in _sessions:
            _sessions[key] = _Session(payload.session, pickle.loads(payload.project), host)
            host.loop.add_callback(_sessions[key].watch_lease)
        return _sessions[key]


class _Session(distributed.WorkerPlugin):
    """Holds a command's state on one worker. As a plugin, it is also torn down when the worker is."""

    def __init__(self, name: str, project: RemoteProject, host: distributed.Worker) -> None:
        self.name, self._host = name, host
        self.worker = RemoteWorker(project.on_this_machine(dask_private_paths(host)))
        self.worker.enter_context(reaper(self.worker.scratch.path))
        self.unpacker = Unpacker(self.worker, lambda digests: self._send(FileRequest(host.address, digests)))
        self._stop, self._in_use = self.worker.scratch.stop, SharedLock()

    def run(self, payload: Payload, work: Callable[["_Session", Any], object]) -> object:
        with self._in_use.shared():
            if self._stop.is_set():
                raise Interrupted
            with self.unpacker.opened(payload.body) as body:
                return work(self, body)

    def run_trial(self, spec: TrialSpec, ticket_id: str) -> TrialResult:
        inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        TrialThread(spec, self.worker, inbox.put).start()
        attempt, result = os.urandom(8).hex(), None
        while not isinstance(message := inbox.get(), Ended):
            if isinstance(message, TrialResult):
                result = message
            else:
                self._send(Report(ticket_id, attempt, self._host.address, message))
        if not result:
            raise message.error or Interrupted
        if result.trial.sandbox_dir:
            result.trial.sandbox_dir = f"{socket.gethostname()}:{result.trial.sandbox_dir}"
        return result

    async def watch_lease(self) -> None:
        """Register as a plugin, and end the session once the client's lease is gone."""
        await self._host.plugin_add(self, name=self.name)
        while not self._stop.is_set():
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(OSError, RuntimeError):  # Without its scheduler, the worker closes by itself.
                states = await self._host.scheduler.get_task_status(keys=[self.name])
                if states[self.name] in (None, "forgotten") and not self._stop.is_set():
                    await end(self.name, self._host)
                    await self._discard_unread()

    async def _discard_unread(self) -> None:
        with suppress(KeyError):  # The client has closed its queue.
            await self._host.scheduler.queue_get(name=self.name, batch=True)

    async def teardown(self, worker: distributed.Worker) -> None:
        _ended.append((self.name, worker.address))
        _sessions.pop((self.name, worker.address), None)
        self._stop.set()
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with self._in_use.exclusive():
            self.worker.close()

    def _send(self, message: FileRequest | Report) -> None:
        """Send a message and wait, to keep the sequence. A failure means that the client or the scheduler has gone."""
        if self._stop.is_set():
            return
        putting = self._host.scheduler.queue_put(name=self.name, data=pickle.dumps(message))
        sent = asyncio.run_coroutine_threadsafe(putting, self._host.loop.asyncio_loop)  # type: ignore[attr-defined]
        while not (wait([sent], 0.2).done or self._stop.is_set()):
            pass


def dask_private_paths(host: distributed.Worker) -> list[Path]:
    """List Dask's own files. With the cluster's TLS keys, an agent could run anything on it."""
    security = host.security
    tls = [
        getattr(security, f"tls_{role}_{kind}")
        for role in ("client", "scheduler", "worker")
        for kind in ("key", "cert")
    ]
    return [
        Path(path).absolute() for path in (host.local_directory, "/etc/dask", *tls) if path and os.path.exists(path)
    ]
