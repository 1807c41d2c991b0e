"""Compares two scorecards: each case's change, the drift in the judge's opinions, and the verdict."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from statistics import fmean

from dsh_bench.compare.assessment import Assessment
from dsh_bench.compare.classify import classify, was_edited, worse_only_to_the_judge
from dsh_bench.compare.evidence import CaseEvidence, Evidence
from dsh_bench.compare.model import CaseChange, Comparison, Doubt, Drift, Opinion, Side, Verdict
from dsh_bench.compare.rule import BETTER_ODDS
from dsh_bench.compare.setups import setup_changes
from dsh_bench.files.digest import digest
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import CaseResult, Scorecard
from dsh_bench.targets.difference import Texts

_MISSED_SHARE = 0.05
_NOTABLE_SCORE_CHANGE = 0.2


def own_evidence(baseline: Scorecard, candidate: Scorecard) -> Evidence:
    """Collect the evidence that the two scorecards hold themselves, without other runs or reruns."""
    pairs = [(old, new) for old, new in _shared(baseline, candidate) if old.measured and new.measured]
    # Where trials tell equally much the first is run, so each comparison takes the cases in an order of its own.
    pairs.sort(key=lambda pair: digest(candidate.run_id + pair[1].id))
    setups = baseline.setup, candidate.setup
    # dsh-agent-bench's durations include the checks and the review.
    timings = {(jobs, bool(setup.bench_version)) for setup in setups for jobs in (setup.jobs, *setup.earlier_jobs)}
    cases = {new.id: CaseEvidence(old.pool, new.pool, judged=worse_only_to_the_judge(old, new)) for old, new in pairs}
    return Evidence(
        cases,
        side_by_side=baseline.run_id in candidate.beside,
        scripted=baseline.setup.scripted and candidate.setup.scripted,
        timed_alike=len(timings) == 1,
    )


def compare_runs(
    baseline: Scorecard,
    candidate: Scorecard,
    evidence: Evidence | None = None,
    *,
    gate_on: Collection[str] | None = None,
    texts: Texts | None = None,
) -> Comparison:
    """Compare two runs, by default on their own evidence.

    `gate_on` holds the ids of the suite's cases today. With it, the suite must still be the one that was pinned.
    """
    evidence = evidence or own_evidence(baseline, candidate)
    assessment = Assessment(evidence)
    old, new = ({case.id: case for case in card.cases} for card in (baseline, candidate))

    def is_left_out(name: str) -> bool:
        if name not in old:
            return baseline.filtered
        return candidate.filtered and (gate_on is None or name in gate_on)

    cases = [classify(old.get(name), new.get(name), assessment, left_out=is_left_out(name)) for name in new | old]
    shared = _shared(baseline, candidate)
    doubts = _statistical_doubts(assessment, cases)
    others: dict[Doubt, bool] = {
        "errors": candidate.summary.errored_trials > 0 or any(len(old.measured) < len(old.trials) for old, _ in shared),
        "incomplete": not (baseline.complete and candidate.complete),
        "nothing-comparable": not evidence.cases,
        "suite-changed": gate_on is not None and any(map(_breaks_the_pin, cases)),
    }
    doubts += [doubt for doubt, present in others.items() if present]
    pools = [assessment.pooled(case) for case in evidence.cases.values()]
    decision, judges = assessment.decision, (baseline.setup.judge, candidate.setup.judge)
    is_worse, change = assessment.finding == "worse", assessment.rate_change
    return Comparison(
        suite_id=candidate.suite_id,
        verdict=_verdict(assessment, doubts),
        doubts=doubts,
        pass_rate_change=change,
        baseline=Side.of(baseline, _pass_rate([before for before, _ in pools])),
        candidate=Side.of(candidate, _pass_rate([after for _, after in pools])),
        setup_changes=setup_changes(baseline.setup, candidate.setup, texts),
        cases=cases,
        drift=[each for before, after in shared if after.id in evidence.cases for each in _judge_drift(before, after)],
        judge_changed=all(judges) and judges[0] != judges[1],
        worse=sum(after.rate < before.rate for before, after in pools),
        better=sum(after.rate > before.rate for before, after in pools),
        broad_drop=is_worse and bool(decision) and _is_broad_drop(assessment),
        broad_rise=bool(change and change.estimate > 0) and _is_broad_rise(assessment),
        baseline_unchecked=bool(is_worse and decision and not decision.baseline_checked)
        or assessment.cost.is_unchecked,
        can_confirm=_can_confirm(assessment),
        obstacles=evidence.obstacles,
        max_cost_increase=evidence.max_cost_increase,
        too_costly=assessment.cost.state == "over",
        missable_rate=None if assessment.exact else _missable_rate(pools),
        measures=assessment.cost.measures,
    )


def _shared(baseline: Scorecard, candidate: Scorecard) -> list[tuple[CaseResult, CaseResult]]:
    old = {case.id: case for case in baseline.cases}
    return [(old[new.id], new) for new in candidate.cases if new.id in old and not was_edited(old[new.id], new)]


def _statistical_doubts(assessment: Assessment, cases: list[CaseChange]) -> list[Doubt]:
    doubts: list[Doubt] = []
    if assessment.finding == "baseline-worse":
        doubts.append("baseline-worse")
    elif any(case.in_doubt for case in cases):
        doubts.append("unclear")
    elif assessment.finding == "open":
        doubts.append("broad")
    if assessment.cost.state == "open":
        doubts.append("cost")
    elif assessment.cost.state == "unknown":
        doubts.append("cost-unknown")
    return doubts


def _verdict(assessment: Assessment, doubts: list[Doubt]) -> Verdict:
    if assessment.finding == "worse" or assessment.cost.state == "over":
        return "regressed"
    if doubts:
        return "inconclusive"
    return "improved" if assessment.finding == "better" else "stable"


def _breaks_the_pin(case: CaseChange) -> bool:
    return case.change == "removed" or (case.change in ("edited", "added") and not case.candidate.always)


def _is_broad_drop(assessment: Assessment) -> bool:
    assert assessment.decision
    is_spread = assessment.decision.fell.broad_chance > 0.5 and len(assessment.broken) < len(assessment.evidence.cases)
    return is_spread or not assessment.broken


def _is_broad_rise(assessment: Assessment) -> bool:
    """Tell whether the suite as a whole got better.

    A broken case beside a broad rise spoils that scenario's odds, so the interval counts too.
    """
    decision, change = assessment.decision, assessment.rate_change
    if decision and decision.rose.odds >= BETTER_ODDS and (decision.rose.broad_chance > 0.5 or not assessment.fixed):
        return True
    return assessment.finding == "worse" and change is not None and change.low > 0


def _can_confirm(assessment: Assessment) -> bool:
    """Tell whether more trials would tell more. What kept a side from being rerun may have been put right since."""
    evidence = assessment.evidence
    if any(evidence.cases[case_id].judged_again is None for case_id in assessment.held):
        return True
    if not evidence.confirming:
        assessment = Assessment(replace(evidence, confirming=True))
    return assessment.next_trial() is not None or (assessment.finding == "open" and bool(evidence.obstacles))


def _pass_rate(pools: list[Pool]) -> float | None:
    return round(fmean(pool.rate for pool in pools), 6) if pools else None


def _missable_rate(pools: list[tuple[Pool, Pool]]) -> float | None:
    """Return a pass rate to which an always-passing case could fall and, one time in twenty, show no failure."""
    trials = [after.measured for before, after in pools if not (before.failed or after.failed)]
    return round(_MISSED_SHARE ** (1 / min(trials)), 3) if trials else None


def _judge_drift(before: CaseResult, after: CaseResult) -> Iterator[Drift]:
    """Yield the judge's opinions of a case that changed while its deterministic assertions did not.

    An unscored review is no opinion, and a review against other criteria is another question.
    """
    if _outcomes_without_the_judge(before) != _outcomes_without_the_judge(after):
        return
    old, new = _opinions(before), _opinions(after)
    for key in old:
        if key not in new:
            continue
        one, other = _merged_opinion(old[key]), _merged_opinion(new[key])
        moved = round(abs((one.score or 0) - (other.score or 0)), 6) >= _NOTABLE_SCORE_CHANGE
        if moved or one.approved != other.approved:
            yield Drift(id=after.id, kind=key[0], before=one, after=other)


def _outcomes_without_the_judge(case: CaseResult) -> set[bool]:
    return {trial.outcome == "pass" or trial.failed_only_by_judge for trial in case.measured}


def _opinions(case: CaseResult) -> dict[tuple[str, object], list[Opinion]]:
    found: dict[tuple[str, object], list[Opinion]] = {}
    for trial in case.measured:
        if (review := trial.review) and review.approved is not None:
            opinion = Opinion(score=review.score, approved=review.approved, reason=review.reason)
            found.setdefault(("llmReview", review.criteria_hash), []).append(opinion)
        for index, result in enumerate(trial.assertions):
            if result.judged and not result.error:
                opinion = Opinion(score=result.score, approved=result.passed, reason=result.detail)
                found.setdefault((result.kind, index), []).append(opinion)
    return found


def _merged_opinion(opinions: list[Opinion]) -> Opinion:
    """Merge the opinions of repeats: the mean score, approved only if always, and the reason for the lowest."""
    lowest = min(opinions, key=lambda opinion: (opinion.approved, opinion.score or 0))
    scores = [opinion.score for opinion in opinions if opinion.score is not None]
    return Opinion(score=round(fmean(scores), 3) if scores else None, approved=lowest.approved, reason=lowest.reason)
