"""How often `compare --confirm` is right, and what it costs, on simulated suites.

The outcomes are drawn from a seed, and every decision is made by the product's own code.
A case is stable (passes 0.99 of the time) with chance 0.7, flaky (0.3 to 0.9) with chance 0.2, or hard (0.02).
A drop lowers the pass rate of one stable case.
"""

import argparse
import random
from collections import Counter
from functools import cache

from dsh_bench.compare.classify import classify
from dsh_bench.compare.model import CaseChange, Counts
from dsh_bench.compare.runs import is_broad_drop, movement, verdict
from dsh_bench.compare.sequential import MOST_PAIRS, rule
from dsh_bench.compare.settle import Reruns, settle
from dsh_bench.results.scorecard import CaseResult, Trial


@cache
def first_runs(before: bool, after: bool, cases: int) -> CaseChange:
    old, new = (CaseResult(id="", trials=[Trial(outcome="pass" if passed else "fail")]) for passed in (before, after))
    return classify(old, new, cases)


def one_comparison(rng: random.Random, size: int, drop: float | None, earlier_runs: int) -> tuple[str, bool, int]:
    """The verdict, whether the dropped case was confirmed, and the trials spent."""
    before = [rng.choices([0.99, rng.uniform(0.3, 0.9), 0.02], [0.7, 0.2, 0.1])[0] for _ in range(size)]
    after = list(before)
    if drop is not None:
        before[0], after[0] = 0.99, drop

    def pair(index: int) -> tuple[bool, bool]:
        return rng.random() < before[index], rng.random() < after[index]

    cases = [first_runs(*pair(index), size) for index in range(size)]
    broad_drop = is_broad_drop(*movement(cases))
    suspects = [index for index, case in enumerate(cases) if case.in_doubt]
    found = {}
    for index in suspects:
        cases[index] = cases[index].model_copy(update={"id": str(index)})
        passed = sum(pair(index)[0] for _ in range(earlier_runs))
        reruns = found[str(index)] = Reruns(earlier=Counts(passed=passed, measured=earlier_runs), ran_out=True)
        while len(reruns.pairs) < MOST_PAIRS and not rule(reruns.pairs, len(suspects), reruns.earlier):
            reruns.pairs.append(pair(index))
    settle(cases, found)
    trials = 2 * size + 2 * sum(len(reruns.pairs) for reruns in found.values())
    return verdict(cases, broad_drop, in_doubt=False), cases[0].change == "regressed" and cases[0].confirmed, trials


def rates(size: int, drop: float | None, earlier_runs: int, comparisons: int, seed: int) -> dict[str, float]:
    rng = random.Random(f"{seed} {size} {drop} {earlier_runs}")
    totals: Counter[str] = Counter()
    for _ in range(comparisons):
        result, confirmed, trials = one_comparison(rng, size, drop, earlier_runs)
        totals.update({result: 1, "confirmed": confirmed, "trials": trials})
    return {name: totals[name] / comparisons for name in ("regressed", "inconclusive", "confirmed", "trials")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Cases | Change | Regressed | Drop confirmed | Inconclusive | Trials |\n|--:|---|--:|--:|--:|--:|")
    for size in (8, 30, 100, 300):
        for drop, earlier_runs in [(None, 0), (None, 5), (0, 0), (0.1, 0), (0.3, 0), (0.5, 0)]:
            found = rates(size, drop, earlier_runs, options.comparisons, options.seed)
            change = f"drop to {drop}" if drop is not None else "none, 5 earlier runs" if earlier_runs else "none"
            confirmed = "" if drop is None else f"{found['confirmed']:.1%}"
            row = [
                size,
                change,
                f"{found['regressed']:.1%}",
                confirmed,
                f"{found['inconclusive']:.1%}",
                f"{found['trials']:.0f}",
            ]
            print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
