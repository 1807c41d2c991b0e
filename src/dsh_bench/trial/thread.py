"""Runs a trial on a thread of its own, which the kernel ties to the processes that it starts."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

from dsh_bench.errors import Interrupted
from dsh_bench.trial.progress import Ended, Message
from dsh_bench.trial.run import Hooks, run_trial
from dsh_bench.trial.spec import TrialSpec
from dsh_bench.trial.worker import Worker


class Ticket(Protocol):
    """Controls a trial that is being made ready. The trial spends nothing until it is started."""

    def start(self) -> None: ...

    def cancel(self) -> None: ...


class TrialThread:
    """Sets a trial up at once, and holds its agent back until `start`. Its last message is always `Ended`."""

    def __init__(self, spec: TrialSpec, worker: Worker, post: Callable[[Message], None]) -> None:
        self._spec, self._worker, self._post = spec, worker, post
        self._confinement = worker.context(spec.conditions).confinement
        self._released, self._cancelled = threading.Event(), False
        threading.Thread(target=self._run, name=f"trial-{spec.case.id}", daemon=True).start()

    def start(self) -> None:
        self._released.set()

    def cancel(self) -> None:
        self._cancelled = True
        self._released.set()

    def _wait_to_start(self) -> None:
        self._released.wait()
        if self._cancelled:
            raise Interrupted

    def _run(self) -> None:
        try:
            self._confinement.restrict_signals()
            with ExitStack() as afterwards:
                hooks = Hooks(self._post, self._wait_to_start, afterwards.callback)
                self._post(run_trial(self._spec, self._worker, hooks))
        except Interrupted:
            self._post(Ended())
        except BaseException as error:
            self._post(Ended(error))
        else:
            self._post(Ended())
