"""Where the judge's opinion changed while the deterministic assertions did not."""

from collections.abc import Iterator
from statistics import fmean

from dsh_bench.compare.model import Drift, Opinion
from dsh_bench.results.scorecard import CaseResult

_NOTABLE_SCORE_CHANGE = 0.2


def drift(before: CaseResult, after: CaseResult) -> Iterator[Drift]:
    """An unscored review is no opinion, and a review against other criteria is another question."""
    if _deterministic(before) != _deterministic(after):
        return
    old, new = _opinions(before), _opinions(after)
    for key in old:
        if key not in new:
            continue
        one, other = _typical(old[key]), _typical(new[key])
        moved = round(abs((one.score or 0) - (other.score or 0)), 6) >= _NOTABLE_SCORE_CHANGE
        if moved or one.approved != other.approved:
            yield Drift(id=after.id, kind=key[0], before=one, after=other)


def _deterministic(case: CaseResult) -> set[bool]:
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


def _typical(opinions: list[Opinion]) -> Opinion:
    """Over repeats: the mean score, approved only if always, and the reason for the lowest."""
    lowest = min(opinions, key=lambda opinion: (opinion.approved, opinion.score or 0))
    scores = [opinion.score for opinion in opinions if opinion.score is not None]
    return Opinion(score=round(fmean(scores), 3) if scores else None, approved=lowest.approved, reason=lowest.reason)
