"""Work that needs a thread of its own."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from dsh_bench.errors import Interrupted
from dsh_bench.sandbox.output import TICK_SECONDS

T = TypeVar("T")


def in_own_thread(work: Callable[[], T]) -> T:
    """Linux binds confinement and mounts to a thread, for good. So such work gets a thread that ends with it."""
    thread, result = _started(work)
    thread.join()
    return result.result()


def unless_stopped(work: Callable[[], T], stop: threading.Event) -> T:
    """For work that blocks and cannot be interrupted. A stop raises `Interrupted`, and leaves its thread behind."""
    thread, result = _started(work)
    while thread.is_alive():
        if stop.is_set():
            raise Interrupted
        thread.join(TICK_SECONDS)
    return result.result()


def _started(work: Callable[[], T]) -> tuple[threading.Thread, Future[T]]:
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread, result


class SharedLock:
    def __init__(self) -> None:
        self._door, self._left = threading.Lock(), threading.Condition()
        self._inside = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._left:
            self._inside += 1
        try:
            yield
        finally:
            with self._left:
                self._inside -= 1
                self._left.notify_all()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._door:
            with self._left:
                self._left.wait_for(lambda: not self._inside)
            yield
