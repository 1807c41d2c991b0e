"""Defines where trials are carried out: on this machine's threads, or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from dsh_bench.trial.progress import Message
from dsh_bench.trial.spec import TrialSpec
from dsh_bench.trial.thread import Ticket, TrialThread
from dsh_bench.trial.worker import Worker, WorkerCall

T = TypeVar("T")


class Executor(Protocol):
    slots: int
    """How many trials run at once, unless the user says."""

    def ask(self, call: WorkerCall[T]) -> T:
        """Run `call` on one worker, and return its result."""

    def ask_each(self, call: WorkerCall[T]) -> list[T]:
        """Run `call` on every worker, of which there is at least one."""

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        """Make a trial ready. `post` may be called from any thread."""


@dataclass
class ThreadExecutor:
    """Runs trials on this machine."""

    worker: Worker
    slots: int = 1

    def ask(self, call: WorkerCall[T]) -> T:
        return call(self.worker)

    def ask_each(self, call: WorkerCall[T]) -> list[T]:
        return [call(self.worker)]

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        return TrialThread(spec, self.worker, post)
