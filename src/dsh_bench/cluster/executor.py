"""The executor that gives trials to a Dask cluster. Dask places them, and runs again those of a worker that is lost."""

import asyncio
import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Literal, TypeVar

import distributed

from dsh_bench import limits
from dsh_bench.agents.base import Fault
from dsh_bench.cluster import session
from dsh_bench.cluster.connection import can_all_confine, connect, require_same_software, wait_for_workers
from dsh_bench.cluster.messages import Failure, FilesWanted, Order, Report, Stopped, software
from dsh_bench.cluster.packing import Packer
from dsh_bench.cluster.remote_project import RemoteProject
from dsh_bench.cluster.ticket import ClusterTicket
from dsh_bench.errors import BenchError, Interrupted, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.trial.progress import Message
from dsh_bench.trial.project_copies import PackageNames
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.thread import Ticket
from dsh_bench.trial.worker import Worker, WorkerCall

log = logging.getLogger(__name__)

T = TypeVar("T")
_BATCH_BYTES = 16 * limits.MB
_STOP_SECONDS = 10
_MOST_SENDINGS = 4
_CONNECTION_LOST = Reason("cluster-lost")


class ClusterExecutor(ExitStack):
    def __init__(self, address: str, local: Worker, notify: Callable[[str], None]) -> None:
        """`local` has the project and the agents' files. It runs no trial."""
        super().__init__()
        project, self._stop = local.project, local.scratch.stop
        self._patience_s, self._notify = project.settings.outage_wait_seconds, notify
        self._name = f"dsh-bench-{os.urandom(8).hex()}"
        self._packer = Packer(local)
        self._open: dict[str, ClusterTicket] = {}
        self._has_begun = False
        self._closing = threading.Event()
        with ExitStack() as opening:
            self._packing, self._sending, self._talking = (ThreadPoolExecutor(count) for count in (1, 4, 1000))
            for pool in (self._packing, self._sending, self._talking):
                opening.callback(pool.shutdown, wait=pool is self._packing, cancel_futures=True)
            self._client = connect(address)
            opening.callback(self._client.close, timeout=_STOP_SECONDS)
            self.slots = sum(self._workers().values())
            self._call(partial(require_same_software, self._client))
            is_confined = self._call(partial(can_all_confine, self._client))
            remote = RemoteProject.of(project, PackageNames.of(project.root), is_confined=is_confined)
            self._project = self._packer.pack(remote, project.root)
            self._lease = self._client.submit(int, key=self._name)
            """Workers go on only while this task exists."""
            self._inbox = self._call(partial(distributed.Queue, self._name, self._client))
            self._listener = threading.Thread(target=self._listen, name="cluster-inbox", daemon=True)
            self._listener.start()
            opening.callback(self._close_inbox)
            self.enter_context(opening.pop_all())
        watcher = threading.Thread(target=self._watch, name="cluster", daemon=True)
        watcher.start()
        self.callback(watcher.join)
        self.callback(self._closing.set)

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        order = self._packing.submit(self._trial_order, spec)
        return ClusterTicket(spec.number, post, lambda ticket: order.add_done_callback(partial(self._send, ticket)))

    def ask(self, call: WorkerCall[T]) -> T:
        order = self._order(call, _("the command line"))
        for address in sorted(self._workers()):  # Always the same one, which remembers what it has found out.
            for answer in self._answers(order, [address]):
                return answer  # type: ignore[no-any-return]
        raise _connection_lost()

    def ask_each(self, call: WorkerCall[T]) -> list[T]:
        order = self._order(call, _("the command line"))
        return self._answers(order, sorted(self._workers())) or [self.ask(call)]

    def _answers(self, order: Order, workers: list[str]) -> list[Any]:
        """Without those of workers that have gone."""
        replies = self._call(partial(self._client.run, session.run_call, order, workers=workers, on_error="return"))
        answers = [pickle.loads(reply) for reply in replies.values() if isinstance(reply, bytes)]
        if problems := [problem for each in answers if isinstance(each, Failure) for problem in each.problems]:
            raise _refusal(problems)
        return [answer for answer in answers if not isinstance(answer, Stopped)]

    def _workers(self) -> dict[str, int]:
        try:
            return wait_for_workers(self._client, self._patience_s, self._stop, self._notify)
        except (OSError, RuntimeError, AttributeError):  # Dask drops its handle on a scheduler that has gone.
            raise _connection_lost() from None

    def _call(self, function: Callable[[], T]) -> T:
        """On another thread, so that this one can heed Ctrl-C."""
        call = self._talking.submit(function)
        while not (wait([call], 0.2).done or self._stop.is_set()):
            pass
        if self._stop.is_set():
            raise Interrupted
        if isinstance(call.exception(), OSError):
            raise _connection_lost()
        return call.result()

    def _order(self, body: object, place: object) -> Order:
        if self._stop.is_set():
            raise Interrupted
        return Order(self._name, software(), self._project, self._packer.pack(body, place))

    def _trial_order(self, spec: TrialSpec) -> Order:
        return self._order(spec, spec.case.source)

    def _send(self, ticket: ClusterTicket, order: Future[Order]) -> None:
        name = os.urandom(8).hex()
        self._open[name] = ticket
        self._talking.submit(self._follow, name, ticket, order)

    def _follow(self, name: str, ticket: ClusterTicket, order: Future[Order]) -> None:
        try:
            answer = self._answer_to(order.result(), name, ticket)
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
            del self._open[name]

    def _answer_to(self, order: Order, name: str, ticket: ClusterTicket) -> TrialResult | Failure | Fault:
        """A worker that is shut down hands its trial back, to be sent again."""
        for sending in range(_MOST_SENDINGS):
            if self._stop.is_set() or ticket.has_ended:
                raise Interrupted
            try:
                task = self._client.submit(session.carry_out, order, name, key=f"trial-{name}-{sending}")
                answer: TrialResult | Failure | Stopped = pickle.loads(_result(task, ticket))
            except Interrupted:
                raise
            except distributed.KilledWorker:
                break
            except Exception as error:
                if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                    return Fault(_CONNECTION_LOST, "run")
                # Such as one that joined late, and has no dsh-bench.
                return Fault(Reason("worker-failed", problem=error), "run")
            if not isinstance(answer, Stopped):
                return answer
        return Fault(Reason("every-worker-lost"))

    def _refuse(self, ticket: ClusterTicket, problems: Iterable[Problem], scope: Literal["trial", "run"]) -> None:
        """Once trials are under way they are paid for, and must not be dropped."""
        if self._has_begun:
            ticket.fail(Fault(BenchError(*problems).reason, scope))
        else:
            ticket.end(_refusal(problems))

    def _listen(self) -> None:
        """Until it reads None, or the connection is closed or lost."""
        while self._client.status == "running":
            try:
                messages = [self._inbox.get(), *self._inbox.get(batch=True)]
            except (Exception, asyncio.CancelledError):
                time.sleep(0.2)
                continue
            for message in messages:
                if message is None:
                    return
                self._hear(pickle.loads(message))

    def _close_inbox(self) -> None:
        """After its last read, since the scheduler logs a traceback for a read of a closed queue."""
        if self._client.status == "running":
            ending = self._talking.submit(self._inbox.put, None)
            if wait([ending], _STOP_SECONDS).done and not ending.exception():
                self._listener.join(_STOP_SECONDS)
            self._inbox.close()

    def _hear(self, message: FilesWanted | Report) -> None:
        if isinstance(message, FilesWanted):
            self._sending.submit(self._supply, message)
        elif ticket := self._open.get(message.ticket):
            self._has_begun = True
            ticket.report(message)

    def _supply(self, need: FilesWanted) -> None:
        log.info("sending %d files to %s", len(need.digests), need.worker)
        for batch in _batches(map(self._packer.content, need.digests)):
            self._client.run(session.receive, self._name, batch, workers=[need.worker])

    def _watch(self) -> None:
        """Tell the workers when to stop, and give up on a cluster that has none."""
        empty_since = None
        while not (self._closing.wait(0.2) or self._stop.is_set()):
            if not self._open or self._has_workers():
                empty_since = None
            elif empty_since is None:
                empty_since = time.monotonic()
                reason = Reason("waiting-for-worker", seconds=f"{self._patience_s:g}")
                for ticket in list(self._open.values())[:1]:
                    ticket.tell(reason)
            elif time.monotonic() > empty_since + self._patience_s:
                for ticket in list(self._open.values()):
                    ticket.fail(Fault(Reason("no-worker"), "run"))
        self._end_sessions()

    def _has_workers(self) -> bool:
        """A lost connection counts as yes, since each trial reports that itself."""
        with suppress(Exception):
            return bool(self._talking.submit(self._client.nthreads).result(_STOP_SECONDS))
        return True

    def _end_sessions(self) -> None:
        """A trial that had been graded still brings its result."""
        ending = self._talking.submit(self._client.run, session.end, self._name, on_error="ignore")
        deadline = time.monotonic() + _STOP_SECONDS
        wait([ending], _STOP_SECONDS)
        while any(ticket.has_begun for ticket in list(self._open.values())) and time.monotonic() < deadline:
            time.sleep(0.05)
        for ticket in list(self._open.values()):
            ticket.end()


def _result(task: "distributed.Future[bytes]", ticket: ClusterTicket) -> bytes:
    """The task is then let go, so that Dask never runs it again."""
    try:
        # Not `result(timeout=...)`, whose timeout also cuts the download of the result short.
        is_done = threading.Event()
        task.add_done_callback(lambda _task: is_done.set())
        while not (is_done.wait(1) or task.done()):
            if ticket.has_ended:
                raise Interrupted
        return task.result()
    finally:
        task.release()


def _connection_lost() -> BenchError:
    return refuse("--cluster", _CONNECTION_LOST.worded(), _("run the command again"))


def _refusal(problems: Iterable[Problem]) -> BenchError:
    return BenchError(*(problem.worded() for problem in problems))


def _batches(contents: Iterator[bytes]) -> Iterator[list[bytes]]:
    batch, size = list[bytes](), 0
    for data in contents:
        batch.append(data)
        size += len(data)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
