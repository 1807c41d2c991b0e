"""Runs each trial as a Dask task. Dask places it, and runs it again if its worker is lost.

A coroutine on the Dask client's event loop awaits each task's future. Done-callbacks would share one thread, where a
result that is lost with its worker holds up all others until that trial has run again.
"""

import asyncio
import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, Literal, TypeVar

import distributed

from dsh_bench.agents.base import Fault
from dsh_bench.cluster import session
from dsh_bench.cluster.connection import CONNECTION_LOST, TIMEOUT_SECONDS, Connection, connection_lost
from dsh_bench.cluster.messages import Failure, FileRequest, Payload, Report, Stopped, refusal, software_version
from dsh_bench.cluster.packing import Packer
from dsh_bench.cluster.remote_project import RemoteProject
from dsh_bench.cluster.ticket import ClusterTicket
from dsh_bench.errors import BenchError, Interrupted, Problem
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.trial.progress import Message
from dsh_bench.trial.project_copies import PackageNames
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.thread import Ticket
from dsh_bench.trial.worker import Worker, WorkerCall

log = logging.getLogger(__name__)

T = TypeVar("T")
_UPLOADS_AT_ONCE = 4


class ClusterExecutor(ExitStack):
    def __init__(self, address: str, local: Worker, notify: Callable[[str], None]) -> None:
        """Connect, and check the workers. `local` has the project and the agents' files, and runs no trial."""
        super().__init__()
        project, self._stop = local.project, local.scratch.stop
        self._patience_s, self._notify = project.settings.outage_wait_seconds, notify
        self._session = f"dsh-bench-{os.urandom(8).hex()}"
        self._packer, self._packing = Packer(local), ThreadPoolExecutor(1)
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self._tickets: dict[str, ClusterTicket] = {}
        self._followers: dict[str, Any] = {}
        """The asyncio task that follows each of those tickets."""
        self._has_begun = False
        self._closing = threading.Event()
        with ExitStack() as opening:
            opening.callback(self._packing.shutdown, cancel_futures=True)
            self._connection = connection = Connection(address, self._stop)
            opening.callback(connection.close)
            self._client = connection.client
            self.slots = sum(self._workers().values())
            connection.require_same_software()
            packages = PackageNames.of(project.root)
            remote = RemoteProject.of(project, packages, is_confined=connection.all_have_landlock())
            self._project = self._packer.pack(remote, project.root)
            self._lease = self._client.submit(int, key=self._session)
            """Workers go on only while this task exists."""
            # Not on the loop: a queue that is awaited is opened twice, and then outlives its one `close`.
            self._inbox = connection.call(lambda: asyncio.to_thread(distributed.Queue, self._session, self._client))
            self.enter_context(opening.pop_all())
        self.callback(connection.spawn(self._serve()).result)
        self.callback(self._closing.set)

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        payload = self._packing.submit(self._pack, spec, spec.case.source)
        return ClusterTicket(spec.number, post, lambda ticket: self._connection.spawn(self._follow(ticket, payload)))

    def ask(self, call: WorkerCall[T]) -> T:
        payload = self._pack(call, _("the command line"))
        for address in sorted(self._workers()):  # Always the same one, which remembers what it has found out.
            for answer in self._answers(payload, [address]):
                return answer  # type: ignore[no-any-return]
        raise connection_lost()

    def ask_each(self, call: WorkerCall[T]) -> list[T]:
        payload = self._pack(call, _("the command line"))
        return self._answers(payload, sorted(self._workers())) or [self.ask(call)]

    def _answers(self, payload: Payload, workers: list[str]) -> list[Any]:
        """Run a call on these workers, and return the results of those that are still there."""
        replies = self._connection.run_on_workers(session.run_call, payload, workers=workers)
        answers = [pickle.loads(reply) for reply in replies.values() if isinstance(reply, bytes)]
        if problems := [problem for each in answers if isinstance(each, Failure) for problem in each.problems]:
            raise refusal(problems)
        return [answer for answer in answers if not isinstance(answer, Stopped)]

    def _workers(self) -> dict[str, int]:
        return self._connection.wait_for_workers(self._patience_s, self._notify)

    def _pack(self, body: object, place: object) -> Payload:
        if self._stop.is_set():
            raise Interrupted
        return Payload(self._session, software_version(), self._project, self._packer.pack(body, place))

    # Everything below runs on the client's event loop.

    async def _follow(self, ticket: ClusterTicket, payload: Future[Payload]) -> None:
        """Run a trial once it is packed, and end its ticket whatever happens."""
        self._tickets[ticket.id], self._followers[ticket.id] = ticket, asyncio.current_task()
        try:
            answer = await self._run_task(await asyncio.wrap_future(payload), ticket.id)
            if isinstance(answer, TrialResult):
                ticket.finish(answer)
            elif self._stop.is_set():
                ticket.end()
            elif isinstance(answer, Fault):
                ticket.fail(answer)
            else:
                self._refuse(ticket, answer.problems, "run")
        except BenchError as error:
            self._refuse(ticket, error.problems, "trial")
        except Interrupted:
            ticket.end()
        except BaseException as error:
            ticket.end(error)
        finally:
            del self._tickets[ticket.id], self._followers[ticket.id]

    async def _run_task(self, payload: Payload, ticket_id: str) -> TrialResult | Failure | Fault:
        if self._stop.is_set():
            raise Interrupted
        if not self._connection.is_open:
            return Fault(CONNECTION_LOST, "run")
        try:
            task = self._client.submit(session.run_trial, payload, ticket_id, key=f"trial-{ticket_id}")
            try:
                answer: TrialResult | Failure | Stopped = pickle.loads(await task)
            finally:
                task.release()  # Or Dask would run it again if its worker were lost later.
        except distributed.KilledWorker:
            answer = Stopped()
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or not self._connection.is_open:
                return Fault(CONNECTION_LOST, "run")
            return Fault(Reason("worker-failed", problem=error), "run")  # Such as a late worker without dsh-bench.
        return Fault(Reason("every-worker-lost")) if isinstance(answer, Stopped) else answer

    def _refuse(self, ticket: ClusterTicket, problems: Iterable[Problem], scope: Literal["trial", "run"]) -> None:
        """Refuse the command, or fail just this trial if others have begun: they are paid for, and must be kept."""
        if self._has_begun:
            ticket.fail(Fault(BenchError(*problems).reason, scope))
        else:
            ticket.end(refusal(problems))

    async def _serve(self) -> None:
        """Answer the workers until the command ends or is stopped, then end their sessions."""
        listener, watcher = asyncio.create_task(self._listen()), asyncio.create_task(self._watch_for_workers())
        while not (self._closing.is_set() or self._stop.is_set()):
            await asyncio.sleep(0.05)
        watcher.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self._end_sessions(), TIMEOUT_SECONDS)
        self._drop_trials()
        with suppress(Exception):
            await asyncio.wait_for(self._close_inbox(listener), TIMEOUT_SECONDS)

    async def _listen(self) -> None:
        """Read the workers' messages until one is None, or the connection is lost."""
        while self._connection.is_open:
            try:
                batch = [await self._inbox.get(), *await self._inbox.get(batch=True)]
            except Exception:
                await asyncio.sleep(0.2)
                continue
            for data in batch:
                if data is None:
                    return
                self._receive(pickle.loads(data))

    def _receive(self, message: FileRequest | Report) -> None:
        if isinstance(message, FileRequest):
            self._connection.spawn(self._upload(message))
        elif ticket := self._tickets.get(message.ticket_id):
            self._has_begun = True
            ticket.report(message)

    async def _upload(self, request: FileRequest) -> None:
        log.info("sending %d files to %s", len(request.digests), request.worker)
        batches = self._packer.batches(request.digests)
        async with self._uploads:
            while batch := await asyncio.to_thread(next, batches, None):
                await self._client.run(session.receive_files, self._session, batch, workers=[request.worker])

    async def _watch_for_workers(self) -> None:
        """Fail the open trials once the cluster has had no worker for too long."""
        empty_since = None
        while True:
            await asyncio.sleep(0.2)
            if not self._tickets or await self._has_workers():
                empty_since = None
            elif empty_since is None:
                empty_since = time.monotonic()
                for ticket in list(self._tickets.values())[:1]:
                    ticket.report_delay(Reason("waiting-for-worker", seconds=f"{self._patience_s:g}"))
            elif time.monotonic() > empty_since + self._patience_s:
                self._drop_trials(Fault(Reason("no-worker"), "run"))

    async def _has_workers(self) -> bool:
        """Ask the scheduler. A lost connection counts as yes, since each trial reports that itself."""
        with suppress(Exception):
            return bool(await self._client.nthreads())
        return True

    def _drop_trials(self, fault: Fault | None = None) -> None:
        """End every open ticket, as an error if there is a fault, and take its task back from Dask."""
        for ticket in self._tickets.values():
            if fault:
                ticket.fail(fault)
            ticket.end()
            self._followers[ticket.id].cancel()

    async def _end_sessions(self) -> None:
        """Stop the workers' trials, and wait for those that had begun: one that was graded still has a result."""
        if self._connection.is_open:
            await self._client.run(session.end, self._session, on_error="ignore")
            while any(ticket.has_begun for ticket in self._tickets.values()):
                await asyncio.sleep(0.05)

    async def _close_inbox(self, listener: asyncio.Task[None]) -> None:
        """Close the queue after its last read, since the scheduler logs a traceback for a read of a closed one."""
        if self._connection.is_open:
            await self._inbox.put(None)
            await listener
            self._inbox.close()
