"""Where trials are carried out."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol

from dsh_bench.errors import Interrupted
from dsh_bench.runner.spec import TrialResult, TrialSpec
from dsh_bench.runner.trial import Hooks, Progress, run_trial
from dsh_bench.runner.worker import Worker


@dataclass(frozen=True)
class Ended:
    """A trial's last message. Nothing of it is left running."""

    error: BaseException | None = None


Message = Progress | TrialResult | Ended


class Ticket(Protocol):
    def start(self) -> None: ...

    def cancel(self) -> None: ...


class Executor(Protocol):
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
