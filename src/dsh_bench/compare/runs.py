"""The comparison of two scorecards, and its verdict."""

from collections.abc import Collection, Mapping

from dsh_bench.compare.classify import classify, was_edited
from dsh_bench.compare.drift import drift
from dsh_bench.compare.measures import measures
from dsh_bench.compare.model import CaseChange, Comparison, Side, Verdict
from dsh_bench.compare.settle import Reruns, settle
from dsh_bench.compare.setups import setup_changes
from dsh_bench.compare.statistics import ALPHA, missable_rate, sign_test_p_value
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.summary import pass_rate
from dsh_bench.targets.difference import Texts


def compare_runs(
    baseline: Scorecard,
    candidate: Scorecard,
    *,
    reruns: Mapping[str, Reruns] | None = None,
    gate_on: Collection[str] | None = None,
    texts: Texts | None = None,
) -> Comparison:
    """`reruns` are what confirmations have found.

    `gate_on` holds the ids of the suite's cases today. With it, the suite must still be the one that was pinned.
    """
    old, new = ({case.id: case for case in card.cases} for card in (baseline, candidate))
    shared = [(old[name], new[name]) for name in new if name in old and not was_edited(old[name], new[name])]
    pairs = [(before, after) for before, after in shared if before.measured and after.measured]
    cases = [classify(old.get(name), new.get(name), len(pairs)) for name in new | old]
    worse, better = movement(cases)
    settle(cases, reruns or {})

    errored = candidate.summary.errored_trials or any(len(before.measured) < len(before.trials) for before, _ in shared)
    doubts = {
        "unclear": any(case.change == "unclear" for case in cases),
        "errors": bool(errored),
        "incomplete": not (baseline.complete and candidate.complete),
        "nothing-comparable": not pairs,
        "suite-changed": gate_on is not None and any(_unpinned(case, gate_on) for case in cases),
    }
    passing = [case.candidate.measured for case in cases if case.change == "unchanged" and case.candidate.always]
    judges = baseline.setup.judge, candidate.setup.judge
    # dsh-agent-bench's durations include the checks and the review.
    setups = baseline.setup, candidate.setup
    timed_alike = {(jobs, bool(setup.bench_version)) for setup in setups for jobs in (setup.jobs, *setup.earlier_jobs)}
    return Comparison(
        suite_id=candidate.suite_id,
        verdict=verdict(cases, is_broad_drop(worse, better), any(doubts.values())),
        doubts=[doubt for doubt, present in doubts.items() if present],
        baseline=Side.of(baseline, pass_rate(before for before, _ in pairs)),
        candidate=Side.of(candidate, pass_rate(after for _, after in pairs)),
        setup_changes=setup_changes(baseline.setup, candidate.setup, texts),
        cases=cases,
        drift=[each for before, after in pairs for each in drift(before, after)],
        judge_changed=all(judges) and judges[0] != judges[1],
        worse=worse,
        better=better,
        broad_drop=is_broad_drop(worse, better),
        missable_rate=round(missable_rate(min(passing)), 3) if passing else None,
        measures=measures(pairs, same_concurrency=len(timed_alike) == 1),
    )


def movement(cases: list[CaseChange]) -> tuple[int, int]:
    """How many cases got worse, and how many better."""
    steps = [case.candidate.rate - case.baseline.rate for case in cases if case.comparable and not case.judged]
    return sum(step < 0 for step in steps), sum(step > 0 for step in steps)


def is_broad_drop(worse: int, better: int) -> bool:
    return worse > better and sign_test_p_value(worse, better) <= ALPHA


def verdict(cases: list[CaseChange], broad_drop: bool, in_doubt: bool) -> Verdict:
    changes = {case.change for case in cases}
    if broad_drop or "regressed" in changes:
        return "regressed"
    if in_doubt or changes & {"unclear", "errored"}:
        return "inconclusive"
    return "improved" if "fixed" in changes else "stable"


def _unpinned(case: CaseChange, ids_today: Collection[str]) -> bool:
    if case.change == "removed":
        return case.id not in ids_today  # One that a filter left out is still there.
    return case.change in ("edited", "added") and not case.candidate.always
