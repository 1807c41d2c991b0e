"""Where trials are carried out."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from dsh_bench.errors import Interrupted
from dsh_bench.runner.spec import TrialResult, TrialSpec
from dsh_bench.runner.trial import Hooks, TrialProgress, run_trial
from dsh_bench.runner.worker import Worker

T = TypeVar("T")
Errand = Callable[[Worker], T]
"""Work other than a trial that needs a worker's keys or toolchains. It can be pickled, and so can its answer."""


@dataclass(frozen=True)
class Ended:
    """A trial's last message. Nothing of it is left running."""

    error: BaseException | None = None


Message = TrialProgress | TrialResult | Ended


class Ticket(Protocol):
    def start(self) -> None: ...

    def cancel(self) -> None: ...


class Executor(Protocol):
    slots: int
    """How many trials run at once, unless the user says."""

    def ask(self, errand: Errand[T]) -> T:
        """Of one worker."""

    def ask_each(self, errand: Errand[T]) -> list[T]:
        """Of every worker, of which there is at least one."""

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        """Make a trial ready. It spends nothing until its ticket is started. `post` may be called from any thread."""


@dataclass
class _ThreadTicket:
    called: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False

    def start(self) -> None:
        self.called.set()

    def cancel(self) -> None:
        self.cancelled = True
        self.called.set()

    def wait(self) -> None:
        self.called.wait()
        if self.cancelled:
            raise Interrupted


@dataclass
class ThreadExecutor:
    """Each trial has a thread of its own, which the kernel ties to the processes that it starts."""

    worker: Worker
    slots: int = 1

    def ask(self, errand: Errand[T]) -> T:
        return errand(self.worker)

    def ask_each(self, errand: Errand[T]) -> list[T]:
        return [errand(self.worker)]

    def submit(self, spec: TrialSpec, post: Callable[[Message], None]) -> Ticket:
        ticket = _ThreadTicket()
        confinement = self.worker.prepare(spec.conditions).confinement

        def work() -> None:
            try:
                confinement.fence_thread()
                with ExitStack() as afterwards:
                    post(run_trial(spec, self.worker, Hooks(post, ticket.wait, afterwards.callback)))
            except Interrupted:
                post(Ended())
            except BaseException as error:
                post(Ended(error))
            else:
                post(Ended())

        threading.Thread(target=work, name=f"trial-{spec.case.id}", daemon=True).start()
        return ticket
