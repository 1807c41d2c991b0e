"""Simulates the gate's rule on suites whose true pass rates are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dsh_bench.compare.likelihood import RATES, Array, Factors, TrialCounts, rate_chances
from dsh_bench.compare.model import Strength
from dsh_bench.compare.rule import BASELINE, CANDIDATE, Decision, DecisionContext, most_reruns

_DROPS = (0.2, 0.3, 0.5, 0.9)
_FOUND_SHARE = 0.8
_CASES_PLAYED = 300
_GATES, _FEWEST_GATES, _RERUNS_PLAYED = 30, 6, 1500


@dataclass(frozen=True)
class PlayedGate:
    decision: Decision
    first: list[TrialCounts]
    """Each case's counts before any rerun."""
    tallies: list[TrialCounts]
    trials: int


def play_gate(
    rng: np.random.Generator,
    recorded: Sequence[TrialCounts],
    baseline: Array | None,
    candidate: Array,
    repeat: int = 1,
    confirmations: int = 1,
) -> PlayedGate:
    """Simulate one gate, with its reruns.

    `baseline` and `candidate` are each case's pass rate now. Without the first, the baseline cannot be rerun.
    """
    passes = rng.binomial(repeat, candidate).tolist()
    tallies = [
        tally._replace(candidate_passes=passed, candidate_failures=repeat - passed)
        for tally, passed in zip(recorded, passes, strict=True)
    ]
    unavailable = [(case, BASELINE) for case in range(len(tallies))] if baseline is None else []
    context = DecisionContext(unavailable=unavailable, reproduced=False)
    first = list(tallies)
    reruns, decision = 0, Decision(tallies, context)
    while (trial := decision.next_trial()) and reruns < confirmations * most_reruns(len(tallies)):
        case, side = trial
        rates = baseline if side == BASELINE and baseline is not None else candidate
        counts = list(tallies[case])
        failed = rng.random() >= rates[case]
        counts[2 + 2 * side + failed] += 1
        if failed and side == CANDIDATE:
            context = replace(context, reproduced=True)
        tallies[case] = TrialCounts(*counts)
        reruns, decision = reruns + 1, Decision(tallies, context)
    return PlayedGate(decision, first, tallies, repeat * len(tallies) + reruns)


def strength(recorded: dict[str, TrialCounts]) -> Strength:
    """Estimate what a gate against these trials will find. True rates are drawn from what the trials leave possible."""
    tallies, rng = list(recorded.values()), np.random.default_rng(0)
    shapes, cases = Factors(tallies).shapes, len(tallies)
    fewest = min(tally.recorded_passes + tally.recorded_failures for tally in tallies)
    if cases > _CASES_PLAYED:  # A larger suite finds at least as much, and reruns the same share of its cases.
        tallies = [tallies[index] for index in rng.choice(cases, _CASES_PLAYED, replace=False)]
    below = {tally: rate_chances(tally, shapes).cumsum() for tally in set(tallies)}
    cumulative = np.array([below[tally] for tally in tallies])

    def gates(drop: float) -> list[PlayedGate]:
        played: list[PlayedGate] = []
        while len(played) < _FEWEST_GATES or (len(played) < _GATES and _reruns(played) < _RERUNS_PLAYED):
            rates = RATES[(cumulative[:, :-1] < rng.random((len(tallies), 1))).sum(1)]
            played.append(play_gate(rng, tallies, rates, rates * (1 - drop)))
        return played

    def share(played: list[PlayedGate], finding: str) -> float:
        return sum(each.decision.finding == finding for each in played) / len(played)

    unchanged = gates(0)
    result = Strength(
        unguarded=_unguarded(recorded),
        fewest_trials=fewest,
        trials=round(np.mean([each.trials for each in unchanged]) * cases / len(tallies)),
        undecided_share=round(share(unchanged, "open"), 2),
    )
    for drop in _DROPS:
        if share(played := gates(drop), "worse") >= _FOUND_SHARE:
            result.drop_found, result.trials_to_find = drop, cases + round(_reruns(played) / len(played))
            break
    return result


def _reruns(played: list[PlayedGate]) -> int:
    return sum(each.trials - len(each.tallies) for each in played)


def _unguarded(recorded: dict[str, TrialCounts]) -> list[str]:
    """List the cases whose failure would raise no suspicion, since they fail so often anyway."""

    def typical(tally: TrialCounts) -> TrialCounts:
        passes = tally.recorded_passes > tally.recorded_failures
        return tally._replace(candidate_passes=int(passes), candidate_failures=int(not passes))

    others = list(map(typical, recorded.values()))
    noticed = {}
    for index, tally in enumerate(recorded.values()):
        if tally not in noticed:
            failing = [*others[:index], tally._replace(candidate_failures=1), *others[index + 1 :]]
            decision = Decision(failing)
            noticed[tally] = decision.suspects[index] or decision.broken[index]
    return [case_id for case_id, tally in recorded.items() if not noticed[tally]]
