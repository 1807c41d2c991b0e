"""How one case changed. The first rule that fits decides."""

from dsh_bench.compare.model import CaseChange, Change, Counts
from dsh_bench.compare.statistics import ALPHA, drop_p_value
from dsh_bench.i18n import N_
from dsh_bench.results.scorecard import CaseResult


def counts(case: CaseResult | None) -> Counts:
    return Counts(passed=case.passes, measured=len(case.measured)) if case else Counts()


def was_edited(before: CaseResult, after: CaseResult) -> bool:
    """Scorecards of dsh-agent-bench have no fingerprints."""
    return bool(before.fingerprint and after.fingerprint) and before.fingerprint != after.fingerprint


def classify(before: CaseResult | None, after: CaseResult | None, shared_cases: int) -> CaseChange:
    case = after or before
    assert case
    result = CaseChange(
        id=case.id, title=case.title, change="errored", baseline=counts(before), candidate=counts(after)
    )
    if after and (trial := after.first("fail", "error")):
        result.failure = trial.reason
    if not before:
        result.change, result.detail = "added", N_("only in the candidate")
    elif not after:
        result.change, result.detail = "removed", N_("only in the baseline")
    elif was_edited(before, after):
        result.change, result.detail = "edited", N_("the case itself was changed")
    elif not after.trials:
        result.detail = N_("the candidate stopped before it")
    elif not result.candidate.measured:
        result.detail = N_("the candidate has no measured trial")
    elif not result.baseline.measured:
        result.detail = N_("the baseline has no measured trial")
        result.failure = next((trial.reason for trial in before.trials), "")
    elif result.candidate.rate < result.baseline.rate and _held_but_for_the_judge(before, after):
        result.change, result.judged, result.detail = "unclear", True, N_("it got worse only in the judge's opinion")
    else:
        result.change, result.confirmed, result.detail = by_counts(result.baseline, result.candidate, shared_cases)
    return result


def by_counts(before: Counts, after: Counts, shared_cases: int) -> tuple[Change, bool, str]:
    """The change, whether it is confirmed, and why."""
    level = ALPHA / max(shared_cases, 1)  # Bonferroni.
    if drop_p_value(before.passed, before.measured, after.passed, after.measured) <= level:
        return "regressed", True, N_("the drop is too large to be chance")
    if before.always and after.never:
        return "regressed", False, N_("it always passed, and now always fails")
    if before.always and not after.always:
        return "unclear", False, N_("it always passed, and now sometimes fails")
    if after.never and not before.never:
        return "unclear", False, N_("it sometimes passed, and now always fails")
    if before.never and after.always:
        return "fixed", False, N_("it always failed, and now always passes")
    if drop_p_value(after.passed, after.measured, before.passed, before.measured) <= level:
        return "fixed", True, N_("the rise is too large to be chance")
    if (before.always and after.always) or (before.never and after.never):
        return "unchanged", False, ""
    return "flaky", False, N_("it passes only some of the time")


def _held_but_for_the_judge(before: CaseResult, after: CaseResult) -> bool:
    def rate(case: CaseResult) -> float:
        measured = case.measured
        return sum(trial.outcome == "pass" or trial.failed_only_by_judge for trial in measured) / len(measured)

    return rate(after) >= rate(before)
