"""The checked-out files of the cases that name a commit. Trials of one case share them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from dsh_bench.cases.model import Case
from dsh_bench.runner.shelf import Shelf
from dsh_bench.sandbox.scratch import Scratch


class Checkouts:
    def __init__(self, scratch: Scratch) -> None:
        self._shelf = Shelf[Case](scratch)

    @contextmanager
    def opened(self, case: Case) -> Iterator[Case]:
        """The case with all of its files on disk."""
        if not case.needs_checkout:
            yield case
            return
        from dsh_bench.cases.history.checkout import checked_out

        with self._shelf.opened((case.source, case.commit), partial(checked_out, case)) as whole:
            yield case.with_files_of(whole)
