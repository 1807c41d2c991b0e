"""How often the gate is right, and what it spends, on suites whose true pass rates are known.

Outcomes are drawn from a seed, and every decision is made by the product's own rule. The pin is all that a gate knows.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from multiprocessing import Pool as Processes

import numpy as np
from simulate_worlds import TUNED, UNCHANGED, UNTUNED

from dsh_bench.compare.assessment import Assessment
from dsh_bench.compare.evidence import CaseEvidence, Evidence
from dsh_bench.compare.intervals import rate_change
from dsh_bench.compare.likelihood import TrialCounts
from dsh_bench.compare.rule import most_reruns
from dsh_bench.compare.simulation import PlayedGate, play_gate
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import Trial

WORLDS = TUNED | UNCHANGED | UNTUNED


@dataclass(frozen=True)
class Row:
    world: str
    cases: int = 30
    pin: int = 5
    repeat: int = 1
    reruns_baseline: bool = True
    confirmations: int = 1


def figures(row: Row, gates: int, seed: int) -> dict[str, float]:
    """The share of each verdict, the mean trials, and how often the interval holds the true change in pass rate."""
    totals: Counter[str] = Counter()
    for number in range(gates):
        rng = np.random.default_rng([seed, number])
        pinned, baseline, candidate = WORLDS[row.world](rng, row.cases)
        recorded = [TrialCounts(passes, row.pin - passes) for passes in rng.binomial(row.pin, pinned).tolist()]
        now = baseline if row.reruns_baseline else None
        played = play_gate(rng, recorded, now, candidate, row.repeat, row.confirmations)
        verdict = {"worse": "regressed", "better": "improved", "same": "stable"}.get(played.decision.finding)
        totals[verdict or "inconclusive"] += 1
        totals["trials"] += played.trials
        totals["covered"] += _covers(played, float(np.mean(candidate - pinned)))
    return {name: totals[name] / gates for name in ("regressed", "improved", "inconclusive", "trials", "covered")}


def _covers(played: PlayedGate, truth: float) -> bool:
    factors = played.decision.factors
    stored, pooled = (
        [(Pool(t[0] + t[2], sum(t[:4])), Pool(t[4], sum(t[4:]))) for t in tallies]
        for tallies in (played.first, played.tallies)
    )
    change = rate_change(stored, pooled, factors.variance[factors.row_of].tolist())
    return change.low <= truth <= change.high


def cost_alarms(rise: float, gates: int, seed: int, provider: float = 0) -> float:
    """The share of gates over a limit of 25%: 15 passing cases, a spread of 0.3 in the logarithm, and a pin of five.

    `rise` is the candidate's own, and `provider` that of both sides since the pin.
    """
    rng, alarms = np.random.default_rng(seed), 0
    now = {"baseline": 1 + provider, "candidate": (1 + provider) * (1 + rise)}

    def pool(typical: float, trials: int = 1) -> Pool:
        return Pool.of(Trial(outcome="pass", cost_usd=typical * rng.lognormal(0, 0.3)) for _ in range(trials))

    for _gate in range(gates):
        costs = {str(number): cost for number, cost in enumerate(rng.lognormal(-3, 1, 15))}
        cases = {name: CaseEvidence(pool(cost, 5), pool(cost * now["candidate"])) for name, cost in costs.items()}
        evidence = Evidence(cases, confirming=True, max_cost_increase=0.25)
        for _rerun in range(most_reruns(len(cases))):
            if not (trial := Assessment(evidence).next_trial()):
                break
            name, role = trial
            cases[name].reruns[role] += pool(costs[name] * now[role])
        alarms += Assessment(evidence).cost.state == "over"
    return alarms / gates


TABLES = {
    "goals": [
        *(Row(world, pin=pin) for pin in (5, 1) for world in TUNED),
        Row("one case to 0.5", repeat=3),
    ],
    "untuned": [
        *(Row(world) for world in UNTUNED),
        Row("unchanged", confirmations=5),
        Row("one case to 0.1", reruns_baseline=False),
    ],
    "unchanged": [
        Row(world, cases, pin, reruns_baseline=reruns)
        for cases in (8, 30, 80, 300)
        for world in UNCHANGED
        for pin in (5, 1)
        for reruns in (True, False)
    ],
}


def _line(job: tuple[Row, int, int]) -> str:
    row, found = job[0], figures(*job)
    notes = [row.world]
    if row.repeat > 1:
        notes.append(f"`--repeat {row.repeat}`")
    if not row.reruns_baseline:
        notes.append("baseline not rerun")
    if row.confirmations > 1:
        notes.append(f"confirmed {row.confirmations} times")
    shares = " | ".join(f"{found[name]:.1%}" for name in ("regressed", "improved", "inconclusive"))
    return (
        f"| {', '.join(notes)} | {row.cases} | {row.pin} | {shares} | {found['trials']:.1f} | {found['covered']:.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*TABLES, "cost"], nargs="?", default="goals")
    parser.add_argument("--gates", type=int, default=2000, help="for each row, and a quarter as many past 100 cases")
    parser.add_argument("--seed", type=int, default=2027)
    given = parser.parse_args()
    if given.table == "cost":
        for rise, provider in ((0, 0), (0.6, 0), (0, 0.6)):
            share = cost_alarms(rise, given.gates, given.seed, provider)
            print(f"the candidate +{rise:.0%}, both sides +{provider:.0%}: a regression in {share:.1%}")
        return
    print("| World | Cases | Pinned trials | Regressed | Improved | Inconclusive | Trials | Interval right |")
    print("| --- | --: | --: | --: | --: | --: | --: | --: |")
    with Processes() as processes:
        jobs = [(row, given.gates // 4 if row.cases > 100 else given.gates, given.seed) for row in TABLES[given.table]]
        for line in processes.imap(_line, jobs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
