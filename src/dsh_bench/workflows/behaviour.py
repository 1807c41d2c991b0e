"""Gathers a case's stored trials, to see what the failing ones do differently. It spends nothing."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from dsh_bench.compare.behaviour import TrialFeatures, differences
from dsh_bench.compare.model import Difference
from dsh_bench.results.confirmation import ROLES, ConfirmationFolder
from dsh_bench.results.pooling import StoredTrials
from dsh_bench.results.store import Run, Store

_MOST_TRIALS = 30


class StoredBehaviour:
    """The stored trials of a comparison.

    The passing trials are either side's. The failing ones are not the baseline's, which may fail otherwise.
    """

    def __init__(self, store: Store, baseline: Run, candidate: Run) -> None:
        self._candidate = candidate.card
        self._exact = baseline.card.setup.scripted and candidate.card.setup.scripted
        folder = ConfirmationFolder.of(store, baseline.card, candidate.card)
        stored = StoredTrials(store, candidate.card.suite_id, [baseline.card, candidate.card])
        if baseline.card.is_pin and (own := store.files(baseline.card.run_id, baseline.card.suite_id)).trials.exists():
            baseline = Run(baseline.card, own)
        self._sides = [
            [run, *filter(None, [folder.reruns(role)]), *stored.runs_like(run.card)]
            for role, run in zip(ROLES, (baseline, candidate), strict=True)
        ]
        self._mixes = list(folder.mixes())

    def of(self, case_id: str) -> list[Difference]:
        before, after = self._sides
        passing = list(islice(self._trials(case_id, [*before, *after, *self._mixes], "pass"), _MOST_TRIALS))
        failing = list(islice(self._trials(case_id, [*after, *self._mixes], "fail"), _MOST_TRIALS))
        return differences(passing, failing, exact=self._exact)

    def _trials(self, case_id: str, runs: Sequence[Run], outcome: str) -> Iterator[TrialFeatures]:
        own = self._candidate.case(case_id)
        for run in _once_each(runs):
            if own and (case := run.card.case(case_id)) and case.fingerprint == own.fingerprint:
                trials = (trial for trial in case.trials if trial.outcome == outcome)
                yield from (TrialFeatures.of(trial, run.artifacts(case_id, trial.number)) for trial in trials)


def _once_each(runs: Iterable[Run]) -> Iterable[Run]:
    return {run.files.scorecard: run for run in runs}.values()
