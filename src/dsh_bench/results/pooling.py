"""Gathering the stored trials of one snapshot, from all the runs that tested it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from dsh_bench.errors import BenchError
from dsh_bench.results.confirmation import ROLES, ConfirmationFolder
from dsh_bench.results.history import read_outline
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import RunHead, Scorecard
from dsh_bench.results.store import RunFiles, Store, read_run

_RUNS_SEARCHED = 200
_ENOUGH_TRIALS = 20_000


@dataclass
class Pooled:
    cases: dict[str, Pool] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    """The runs, and the reruns of confirmations, that it took trials from."""
    trials: int = 0


class StoredTrials:
    """A suite's newest runs. Each is read whole only if a snapshot that is asked for has a share in it."""

    def __init__(self, store: Store, suite_id: str, apart: Sequence[Scorecard] = ()) -> None:
        """The caller counts the runs that are `apart` itself, and the confirmation of the second against the first."""
        self._counted = {name for card in apart for name in (card.run_id, *card.derived_from)}
        self._apart = {card.run_id for card in apart} | {"/".join(card.run_id for card in reversed(apart))}
        self._heads: list[tuple[str, RunFiles, RunHead]] = []
        for path in store.paths(suite_id)[:_RUNS_SEARCHED]:
            with suppress(BenchError):  # A damaged file is reported where it is asked for by name.
                self._heads += self._in_run(RunFiles(path))

    def of(self, card: Scorecard, before: str | None = None) -> Pooled:
        """The other trials of this run's snapshot, on cases with the same fingerprints."""
        found, setup = Pooled(), card.setup
        if not setup.bench_version:
            return found
        counted = {*self._counted, card.run_id, *card.derived_from, *card.pooled_runs}
        wanted = {case.id: case.fingerprint for case in card.cases}
        for name, files, head in self._heads:
            # A merged or regraded run holds the same trials as those that it was made from.
            origins = {name, *head.derived_from}
            is_same = head.setup.snapshot.id == setup.snapshot.id and (before is None or name < before)
            if is_same and counted.isdisjoint(origins) and found.trials < _ENOUGH_TRIALS:
                with suppress(BenchError):
                    self._add(found, name, read_run(files.scorecard).card, card, wanted)
                    counted |= origins
            elif not counted.isdisjoint(origins):
                counted |= origins
        return found

    def _in_run(self, files: RunFiles) -> Iterator[tuple[str, RunFiles, RunHead]]:
        """Nothing is taken from a run during which the baseline was found to have got worse too."""
        run_id = files.scorecard.parent.name
        folders = [ConfirmationFolder(path) for path in sorted(files.confirmations.glob("*"))]
        if any(folder.notes().baseline_worse for folder in folders):
            return
        if run_id not in self._apart:
            yield run_id, files, read_outline(files.scorecard)
        for folder in folders:
            for role in ROLES:
                name, reruns = f"{run_id}/{folder.path.name}", folder.files(role)
                if name not in self._apart and reruns.scorecard.exists():
                    yield f"{name}/{role}", reruns, read_outline(reruns.scorecard)

    def _add(self, found: Pooled, name: str, other: Scorecard, card: Scorecard, wanted: dict[str, str | None]) -> None:
        timed = {other.setup.jobs, *other.setup.earlier_jobs} == {card.setup.jobs}
        before = found.trials
        for case in other.cases:
            is_judged = any(result.judged for trial in case.trials for result in trial.assertions)
            same_judge = not is_judged or other.setup.judge == card.setup.judge
            if case.fingerprint and case.fingerprint == wanted.get(case.id) and same_judge:
                pool = Pool.of(case.trials, timed=timed)
                found.cases[case.id] = found.cases.get(case.id, Pool()) + pool
                found.trials += pool.measured
        if found.trials > before:
            found.sources.append(name)
