"""Classifies how one case changed. The first rule that fits decides."""

from dsh_bench.compare.assessment import Assessment
from dsh_bench.compare.evidence import CaseEvidence
from dsh_bench.compare.model import CaseChange, Change, Counts
from dsh_bench.i18n import N_
from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.pool import Pool
from dsh_bench.results.scorecard import CaseResult


def was_edited(before: CaseResult, after: CaseResult) -> bool:
    """Tell whether the case's fingerprint changed. Scorecards of dsh-agent-bench have none, so they never say so."""
    return bool(before.fingerprint and after.fingerprint) and before.fingerprint != after.fingerprint


def classify(
    before: CaseResult | None, after: CaseResult | None, assessment: Assessment, *, left_out: bool
) -> CaseChange:
    """Return how a case changed. `left_out` says that the side which lacks it ran only some of the suite."""
    case = after or before
    assert case
    result = CaseChange(id=case.id, title=case.title, change="errored")
    if after and (trial := after.first("fail", "error")):
        result.failure = trial.reason
        unmet = next((each for each in trial.assertions if not each.passed), None)
        if unmet and unmet.tests and trial.outcome == "fail" and not trial.agent_failure:
            result.failing_tests = unmet.tests.failing
    if evidence := assessment.evidence.cases.get(case.id):
        result.baseline, result.candidate = map(_counts, assessment.stored(evidence))
        if evidence.reruns["baseline"].measured or evidence.reruns["candidate"].measured:
            result.baseline_reruns, result.candidate_reruns = map(_counts, evidence.reruns.values())
        result.newly_failing = _newly_failing(before, after) if before and after else []
        result.obstacle, result.judged = evidence.obstacle, case.id in assessment.held
        result.confirmed = case.id in assessment.broken or case.id in assessment.fixed
        result.change, result.detail = _by_evidence(case.id, evidence, assessment)
        if result.judged and evidence.judged_again == "both-fail":
            result.obstacle = Reason("judge-drift-unsettled")
        return result
    result.baseline, result.candidate = (_counts(Pool.of(side.trials if side else ())) for side in (before, after))
    result.change, result.detail = _not_compared(before, after, left_out)
    if before and result.change == "errored" and result.candidate.measured:
        result.failure = next((trial.reason for trial in before.trials), NO_REASON)
    return result


def _newly_failing(before: CaseResult, after: CaseResult) -> list[str]:
    old = [set(trial.failing_tests) for trial in before.measured]
    always_failed = set.intersection(*old) if old and not before.pool.passed else set()
    failing = (name for trial in after.measured for name in trial.failing_tests)
    return [name for name in dict.fromkeys(failing) if name not in always_failed]


def _counts(pool: Pool) -> Counts:
    return Counts(passed=pool.passed, measured=pool.measured)


def _not_compared(before: CaseResult | None, after: CaseResult | None, left_out: bool) -> tuple[Change, str]:
    if not before:
        return ("not-run", N_("the baseline did not run it")) if left_out else ("added", N_("only in the candidate"))
    if not after:
        return ("not-run", N_("the candidate did not run it")) if left_out else ("removed", N_("only in the baseline"))
    if was_edited(before, after):
        return "edited", N_("the case itself was changed")
    if not after.trials:
        return "not-run", N_("the candidate stopped before it")
    if not after.measured:
        return "errored", N_("the candidate has no measured trial")
    if not before.trials:
        return "not-run", N_("the baseline did not run it")
    return "errored", N_("the baseline has no measured trial")


def _by_evidence(case_id: str, case: CaseEvidence, assessment: Assessment) -> tuple[Change, str]:
    before, after = map(_counts, assessment.pooled(case))
    if case_id in assessment.held:
        if case.judged_again == "candidate-passes":
            return "flaky", N_("judge drift: today's judge passes the candidate's stored answer")
        if case.judged_again == "both-fail":
            return "unclear", N_("judge drift: today's judge fails the baseline's stored answer too")
        return "unclear", N_("it got worse only in the judge's opinion")
    if case_id in assessment.broken:
        if assessment.exact:
            return "regressed", N_("a scripted model does the same every time")
        return "regressed", N_("the drop is too large to be chance")
    if assessment.finding == "baseline-worse" and case.reruns["baseline"].failed and after.rate < case.baseline.rate:
        return "unclear", N_("the baseline fails it now too")
    if before.always and after.never:
        return "regressed", N_("it passed before and fails now, which may be chance")
    if case_id in assessment.suspects:
        return "unclear", N_("it fails more often than before, which may be chance")
    if case_id in assessment.fixed:
        return "fixed", N_("the rise is too large to be chance")
    if before.never and after.always:
        return "fixed", N_("it failed before and passes now, which may be luck")
    if (before.always and after.always) or (before.never and after.never):
        return "unchanged", ""
    return "flaky", N_("it passes only some of the time")


def worse_only_to_the_judge(before: CaseResult, after: CaseResult) -> bool:
    """Tell whether the case passes less often, but would not if every judged assertion had passed."""

    def rates(case: CaseResult) -> tuple[float, float]:
        """Return the case's share of passes, and the same with every judged assertion passing."""
        measured = case.measured
        return case.passes / len(measured), sum(t.outcome == "pass" or t.failed_only_by_judge for t in measured) / len(
            measured
        )

    (old, old_unjudged), (new, new_unjudged) = rates(before), rates(after)
    return new < old and new_unjudged >= old_unjudged
