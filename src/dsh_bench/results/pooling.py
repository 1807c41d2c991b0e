"""Gathers the stored trials of one snapshot, from all the runs that tested it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from dsh_bench.errors import BenchError
from dsh_bench.results.confirmation import ROLES, ConfirmationFolder
from dsh_bench.results.history import read_outline
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import RunHead, Scorecard
from dsh_bench.results.store import Run, RunFiles, Store, read_run

_RUNS_SEARCHED = 200
_RUNS_READ_FOR_BEHAVIOUR = 12
_ENOUGH_TRIALS = 20_000
_REFUTED, _DECLINED = 3, 1.5  # In standard deviations.


@dataclass
class Pooled:
    cases: dict[str, Pool] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    """The runs, and the reruns of confirmations, that it took trials from."""

    def add(self, case_id: str, pool: Pool) -> None:
        self.cases[case_id] = self.cases.get(case_id, Pool()) + pool


class StoredTrials:
    """A suite's newest runs. Each is read whole only if a snapshot that is asked for has a share in it."""

    def __init__(self, store: Store, suite_id: str, apart: Sequence[Scorecard] = ()) -> None:
        """Read the outlines of a suite's runs.

        The caller counts the runs that are `apart` itself, and the confirmation of the second against the first.
        """
        self._counted = {name for card in apart for name in (card.run_id, *card.derived_from)}
        self._apart = {card.run_id for card in apart} | {"/".join(card.run_id for card in reversed(apart))}
        self._heads: list[tuple[str, RunFiles, RunHead]] = []
        for path in store.paths(suite_id)[:_RUNS_SEARCHED]:
            with suppress(BenchError):  # A damaged file is reported where it is asked for by name.
                self._heads += self._in_run(RunFiles(path))

    def of(self, card: Scorecard, before: str | None = None) -> Pooled:
        """Pool the other trials of this run's snapshot, on cases with the same fingerprints.

        What failed for a reason outside the snapshot would lower the bar for good. So a run that did far worse than
        this one and the newer ones is left out, and so is a case's decline since this run.
        """
        found, own = Pooled(), {case.id: case.pool for case in card.cases}
        known, since = dict(own), dict[str, Pool]()
        for name, pools in self._others(card, before):
            if _shortfall((known[case_id], pool) for case_id, pool in pools.items()) > _REFUTED:
                continue
            found.sources.append(name)
            for case_id, pool in pools.items():
                known[case_id] += pool
                if name < card.run_id:
                    found.add(case_id, pool)
                elif pool.passed or case_id in since or not own[case_id].passed:
                    since[case_id] = since.get(case_id, Pool()) + pool
        for case_id, pool in since.items():
            if _shortfall([(own[case_id] + found.cases.get(case_id, Pool()), pool)]) < _DECLINED:
                found.add(case_id, pool)
        return found

    def runs_like(self, card: Scorecard) -> Iterator[Run]:
        """Yield the newest other runs of its snapshot, but no merged or regraded one, which repeats trials."""
        if not card.setup.bench_version:
            return
        same = (
            files
            for _name, files, head in self._heads
            if head.setup.snapshot.id == card.setup.snapshot.id and not head.derived_from
        )
        for files in islice(same, _RUNS_READ_FOR_BEHAVIOUR):
            with suppress(BenchError):
                if files.scorecard.parent.name not in card.derived_from:
                    yield read_run(files.scorecard)

    def _others(self, card: Scorecard, before: str | None) -> Iterator[tuple[str, dict[str, Pool]]]:
        """Yield each other run's pools, newest first.

        A run of dsh-agent-bench recorded no snapshot, so no other is known to be like it.
        """
        if not card.setup.bench_version:
            return
        counted, trials = {*self._counted, card.run_id, *card.derived_from, *card.pooled_runs}, 0
        for name, files, head in self._heads:
            # A merged or regraded run holds the same trials as those that it was made from.
            origins = {name, *head.derived_from}
            is_same = head.setup.snapshot.id == card.setup.snapshot.id and (before is None or name < before)
            if is_same and counted.isdisjoint(origins) and trials < _ENOUGH_TRIALS:
                with suppress(BenchError):
                    pools = _comparable(read_run(files.scorecard).card, card)
                    counted |= origins
                    trials += sum(pool.measured for pool in pools.values())
                    if pools:
                        yield name, pools
            elif not counted.isdisjoint(origins):
                counted |= origins

    def _in_run(self, files: RunFiles) -> Iterator[tuple[str, RunFiles, RunHead]]:
        """Yield a run and its reruns, unless the baseline was then found to have got worse too."""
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


def _comparable(other: Scorecard, card: Scorecard) -> dict[str, Pool]:
    timed = {other.setup.jobs, *other.setup.earlier_jobs} == {card.setup.jobs}
    wanted, pools = {case.id: case.fingerprint for case in card.cases}, {}
    for case in other.cases:
        is_judged = any(result.judged for trial in case.trials for result in trial.assertions)
        same_judge = not is_judged or other.setup.judge == card.setup.judge
        if case.fingerprint and case.fingerprint == wanted.get(case.id) and same_judge and case.measured:
            pools[case.id] = Pool.of(case.trials, timed=timed)
    return pools


def _shortfall(pairs: Iterable[tuple[Pool, Pool]]) -> float:
    """Measure how much less often the second pools pass than the first, in standard deviations (Mantel-Haenszel)."""
    missing = variance = 0.0
    for first, second in pairs:
        trials, passes = first.measured + second.measured, first.passed + second.passed
        if trials > 1:
            missing += passes * second.measured / trials - second.passed
            variance += first.measured * second.measured * passes * (trials - passes) / trials**2 / (trials - 1)
    return missing / math.sqrt(variance) if variance else 0.0
