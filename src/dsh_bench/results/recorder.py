"""Writes a run, so that a crash at any moment loses no finished trial."""

import contextlib
import shutil
from itertools import chain

from filelock import FileLock, Timeout

from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.journal import Journal, JournalLine
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import CaseResult, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run, RunFiles, read_run
from dsh_bench.results.summary import summarize


def is_running(files: RunFiles) -> bool:
    if not files.lock.exists():
        return False
    try:
        with FileLock(files.lock, timeout=0):
            return False
    except Timeout:
        return True


class Recorder:
    """Holds a run's lock from its first trial to its final scorecard."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._cases = {case.id: case for case in run.card.cases}
        run.files.trials.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(run.files.lock, thread_local=False)
        try:
            self._lock.acquire(timeout=0.2)
        except Timeout:
            raise refuse(run.card.run_id, _("this run is still going"), _("wait for it, or stop it")) from None
        try:
            self._catch_up()
            run.card.finished_at, run.card.complete, run.card.stop_reason = None, False, None
            self._write()
            self._journal = Journal(run.files.journal)
        except BaseException:
            self._lock.release()
            raise

    def _catch_up(self) -> None:
        """Take in the trials that another process added between our reading this run and taking its lock."""
        files = self.run.files
        if not files.scorecard.exists():
            return
        for stored in read_run(files.scorecard).card.cases:
            if case := self._cases.get(stored.id):
                known = {trial.number for trial in case.measured}
                for trial in stored.measured:
                    if trial.number not in known:
                        case.put(trial)
        drafts = (files.scorecard.parent.glob(f".{path.name}.*.tmp") for path in (files.scorecard, files.markdown))
        for draft in chain(files.trials.glob(".*.tmp"), *drafts):
            draft.unlink()

    def include(self, case: CaseResult) -> None:
        """Add a case to a run that chooses its cases as it goes."""
        if case.id not in self._cases:
            self._cases[case.id] = case
            self.run.card.cases.append(case)
            self._write()

    def save(self, case_id: str, trial: Trial, artifacts: Artifacts | None = None, setup: Setup | None = None) -> None:
        """Store a trial, replacing any with its number. `setup` is what the runtime reported, if new."""
        if artifacts:
            path = self.run.files.artifacts(case_id, trial.number)
            write_atomically(path, artifacts.model_dump_json(exclude_defaults=True))
        self._cases[case_id].put(trial)
        self.run.card.setup = setup or self.run.card.setup
        self._journal.append(JournalLine(case=case_id, trial=trial, setup=setup))

    def finish(self, stop_reason: Reason | None = None) -> None:
        card = self.run.card
        card.finished_at = now()
        card.complete = all(len(case.trials) >= card.repeat for case in card.cases)
        card.stop_reason = None if card.complete else stop_reason
        try:
            with contextlib.suppress(OSError):  # A full disk has been reported by `save`.
                self._journal.close()
            self._write()
            self.run.files.journal.unlink()
        finally:
            self._lock.release()

    def discard(self) -> None:
        """Remove a run that never started a trial."""
        self._journal.close()
        self._lock.release()
        self.run.files.scorecard.unlink()
        shutil.rmtree(self.run.files.trials)
        with contextlib.suppress(OSError):
            self.run.files.scorecard.parent.rmdir()

    def _write(self) -> None:
        self.run.card.summary = summarize(self.run.card.cases)
        write_atomically(self.run.files.scorecard, self.run.card.model_dump_json(indent=2) + "\n", durable=True)
