"""How often `bench why` names the right change, on simulated agents. It prints the table of docs/why.md."""

import random
import sys
from collections import Counter
from collections.abc import Callable

from dsh_bench.compare.causes import MOST_TRIALS, Hypothesis, Mix, Search
from dsh_bench.results.pool import Pool

WORLDS = {
    "8 changes, 0.95 to 0.1": (8, "one", 0.95, 0.1),
    "8 changes, --jobs 4": (8, "one", 0.95, 0.1, 0, 4),
    "8 changes, --jobs 8": (8, "one", 0.95, 0.1, 0, 8),
    "2 changes": (2, "one", 0.95, 0.1),
    "40 changes": (40, "one", 0.95, 0.1),
    "8 changes, 0.8 to 0.1": (8, "one", 0.8, 0.1),
    "8 changes, 0.95 to 0.5": (8, "one", 0.95, 0.5),
    "two of 8, only together": (8, "both", 0.95, 0.1),
    "two of 8, each by itself": (8, "either", 0.95, 0.1),
    "none: a flaky case at 0.8": (8, "no-drop", 0.8, 0.8),
    "none: the provider got worse": (8, "baseline-worse", 0.95, 0.1),
    "all of 30 cases, 0.95 to 0.5": (8, "one", 0.95, 0.5, 30),
    "all of 30 cases, 0.95 to 0.7": (8, "one", 0.95, 0.7, 30),
}


def is_bad(story: Hypothesis) -> Callable[[Mix], bool]:
    if story.kind == "either":
        return lambda mix: not mix.isdisjoint(story.changes)
    return lambda mix: story.kind != "no-drop" and mix.issuperset(story.changes)


def search_once(
    chance: random.Random, count: int, kind: str, good: float, bad: float, suite_size: int = 0, jobs: int = 1
) -> tuple[str, int]:
    """It starts from a pin of five trials, and one failure of the candidate: of one case, or each that failed."""
    truth = Hypothesis(
        kind, tuple(sorted(chance.sample(range(count), {"one": 1, "both": 2, "either": 2}.get(kind, 0))))
    )
    cases = max(sum(chance.random() >= bad for _case in range(suite_size)), 1)
    pin = Pool(sum(chance.random() < good for _trial in range(5 * cases)), 5 * cases)
    search = Search(count, pin, Pool(0, cases), cases=cases)
    trials = 0
    running: list[Mix] = []
    while True:
        while len(running) < jobs and trials < MOST_TRIALS and (mix := search.next_mix(Counter(running))) is not None:
            running.append(mix)
            trials += 1
        if not running:
            break
        mix = running.pop(0)
        search.add(mix, Pool(int(chance.random() < (bad if is_bad(truth)(mix) else good)), 1))
    story = search.conclusion
    return "exact" if story == truth else "wrong" if story and story.changes else "nothing", trials


def simulate(world: str, searches: int) -> tuple[Counter[str], float]:
    chance = random.Random(world)
    results = [search_once(chance, *WORLDS[world]) for _search in range(searches)]
    return Counter(result for result, _trials in results), sum(trials for _result, trials in results) / searches


if __name__ == "__main__":
    searches = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| The truth | Exact | A wrong change | Nothing named | Trials |\n| --- | --- | --- | --- | --- |")
    for world in WORLDS:
        counts, trials = simulate(world, searches)
        shares = " | ".join(f"{counts[result] / searches:.1%}" for result in ("exact", "wrong", "nothing"))
        print(f"| {world} | {shares} | {trials:.1f} |", flush=True)
