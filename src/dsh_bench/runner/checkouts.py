"""The checked-out files of the cases that name a commit. Trials of one case share them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_bench.cases.model import Case
from dsh_bench.files.tree import remove
from dsh_bench.sandbox.scratch import Scratch

_KEPT_IDLE = 16


@dataclass
class _Checkout:
    folder: Path
    case: Case | None = None
    users: int = 0
    writing: threading.Lock = field(default_factory=threading.Lock)


class Checkouts:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._known: dict[tuple[Path, str], _Checkout] = {}
        self._counting = threading.Lock()

    @contextmanager
    def opened(self, case: Case) -> Iterator[Case]:
        """The case with all of its files on disk."""
        if not case.commit or case.fixture:
            yield case
            return
        from dsh_bench.cases.history.checkout import checked_out

        key = case.source, case.commit.id
        with self._counting:
            checkout = self._known.pop(key) if key in self._known else _Checkout(self._scratch.new_folder())
            self._known[key] = checkout  # It is now the newest.
            checkout.users += 1
        try:
            with checkout.writing:
                if not checkout.case:
                    remove(str(checkout.folder))
                    checkout.folder.mkdir()
                    checkout.case = checked_out(case, checkout.folder)
            full = checkout.case
            yield replace(
                case, fixture=full.fixture, hidden=full.hidden, solution=full.solution, outdated=full.outdated
            )
        finally:
            with self._counting:
                checkout.users -= 1
                idle = [key for key, each in self._known.items() if not each.users]
                oldest = [self._known.pop(key) for key in idle[:-_KEPT_IDLE]]
            for each in oldest:
                remove(str(each.folder))
