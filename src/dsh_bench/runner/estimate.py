"""What a run is likely to take, from the last one like it."""

from contextlib import suppress

from dsh_bench.errors import BenchError
from dsh_bench.results.history import read_outline
from dsh_bench.results.scorecard import RunHead
from dsh_bench.results.store import Store
from dsh_bench.runner.events import Estimate

_RUNS_SEARCHED = 10


def estimate(store: Store, card: RunHead, trials: int) -> Estimate | None:
    for path in store.paths(card.suite_id)[: _RUNS_SEARCHED + 1]:
        with suppress(BenchError):
            if path.parent.name != card.run_id and _alike(past := read_outline(path), card):
                scale, cost = trials / past.summary.trials, past.summary.cost_usd
                return Estimate(
                    round(past.summary.duration_ms * scale / card.setup.jobs), None if cost is None else cost * scale
                )
    return None


def _alike(past: RunHead, card: RunHead) -> bool:
    same = all(getattr(past.setup, name) == getattr(card.setup, name) for name in ("scripted", "model", "command"))
    return same and past.summary.trials > 0 and not past.summary.errored_trials
