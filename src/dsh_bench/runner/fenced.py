"""Sandbox work outside a run, such as proving a case or grading a stored trial."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from dsh_bench.errors import Interrupted
from dsh_bench.sandbox.confinement import Confinement

T = TypeVar("T")


def fenced(confinement: Confinement, work: Callable[[], T]) -> T:
    """Do it on a thread of its own, as a trial is, so that every process that it starts can be found."""
    if confinement.scratch.stop.is_set():
        raise Interrupted
    with ThreadPoolExecutor(1, initializer=confinement.fence_thread) as thread:
        try:
            return thread.submit(work).result()
        except KeyboardInterrupt:
            confinement.scratch.stop.set()
            raise
