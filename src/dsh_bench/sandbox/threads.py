"""Runs work in a thread of its own, and defines a lock that threads can share."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from dsh_bench.errors import Interrupted
from dsh_bench.sandbox.output import TICK_SECONDS

T = TypeVar("T")


def in_own_thread(work: Callable[[], T]) -> T:
    """Run work in a thread that ends with it, since Linux binds confinement and mounts to a thread for good."""
    thread, result = _start_thread(work)
    thread.join()
    return result.result()


def unless_stopped(work: Callable[[], T], stop: threading.Event) -> T:
    """Run work that blocks and cannot be interrupted. A stop raises `Interrupted`, and leaves its thread behind."""
    thread, result = _start_thread(work)
    while thread.is_alive():
        if stop.is_set():
            raise Interrupted
        thread.join(TICK_SECONDS)
    return result.result()


def _start_thread(work: Callable[[], T]) -> tuple[threading.Thread, Future[T]]:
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
    """A readers-writer lock. A waiting writer keeps new readers out."""

    def __init__(self) -> None:
        self._entry, self._released = threading.Lock(), threading.Condition()
        self._readers = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._entry, self._released:
            self._readers += 1
        try:
            yield
        finally:
            with self._released:
                self._readers -= 1
                self._released.notify_all()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._entry:
            with self._released:
                self._released.wait_for(lambda: not self._readers)
            yield
