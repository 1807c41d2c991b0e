"""Works out what a comparison's evidence shows about passes and cost, and which trial to run next."""

from collections.abc import Mapping
from functools import cached_property

from dsh_bench.compare.cost import Cost
from dsh_bench.compare.evidence import CaseEvidence, Evidence, Rerun
from dsh_bench.compare.intervals import rate_change
from dsh_bench.compare.likelihood import TrialCounts
from dsh_bench.compare.model import RateChange
from dsh_bench.compare.rule import Conclusion, Decision, DecisionContext
from dsh_bench.results.confirmation import ROLES
from dsh_bench.results.pool import Pool


class Assessment:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.held: set[str] = set()
        """Cases that look worse only in the judge's opinion. They count once today's judge has agreed."""
        self.uses_earlier = True
        self.exact = evidence.scripted and all(map(_never_varies, evidence.cases.values()))
        """Whether one trial is proof, since a scripted model does the same every time."""
        self._ids: list[str] = []
        self.decision = None if self.exact else self._decide()
        if self.decision and (held := self._doubted_by_the_judge(self.decision)):
            self.held = held
            self.decision = self._decide()
        if self.decision and self.decision.has_fallen:
            self._require_own_evidence()

    @property
    def finding(self) -> Conclusion:
        if self.decision:
            return self.decision.finding
        if self.broken:
            return "worse"
        return "better" if self.fixed else "same"

    @cached_property
    def suspects(self) -> set[str]:
        return self._named(self.decision.suspects) if self.decision else set()

    @cached_property
    def broken(self) -> set[str]:
        return self._named(self.decision.broken) if self.decision else self._moved(-1)

    @cached_property
    def fixed(self) -> set[str]:
        return self._named(self.decision.fixed) if self.decision else self._moved(1)

    def stored(self, case: CaseEvidence) -> tuple[Pool, Pool]:
        """Return the baseline's and the candidate's trials of a case, before any rerun."""
        return case.baseline, case.candidate + case.earlier if self._counts_earlier(case) else case.candidate

    def pooled(self, case: CaseEvidence) -> tuple[Pool, Pool]:
        """Return the baseline's and the candidate's trials of a case, reruns included."""
        before, after = self.stored(case)
        return before + case.reruns["baseline"], after + case.reruns["candidate"]

    @cached_property
    def rate_change(self) -> RateChange | None:
        if not (cases := self.evidence.cases):
            return None
        variances = dict.fromkeys(cases, 0.0 if self.exact else 0.25)
        if self.decision:
            factors = self.decision.factors
            variances |= zip(self._ids, factors.variance[factors.row_of].tolist(), strict=True)
        return rate_change(
            list(map(self.stored, cases.values())), list(map(self.pooled, cases.values())), list(variances.values())
        )

    @cached_property
    def cost(self) -> Cost:
        cases = self.evidence.cases
        return Cost(self.evidence, {name: self.pooled(case)[1] for name, case in cases.items()}, exact=self.exact)

    def next_trial(self, pending: Mapping[Rerun, int] = {}) -> Rerun | None:
        """Return the trial that would tell most, given those that are under way, or None if none is needed."""
        if self.decision and self.decision.wants_trials:
            under_way = {
                (self._ids.index(case_id), ROLES.index(role)): count
                for (case_id, role), count in pending.items()
                if case_id not in self.held
            }
            trial = self.decision.next_trial(under_way)
            assert trial
            return self._ids[trial[0]], ROLES[trial[1]]
        return self.cost.next_trial(pending) if self.finding in ("same", "better") else None

    def _decide(self) -> Decision | None:
        evidence = self.evidence
        self._ids = [case_id for case_id in evidence.cases if case_id not in self.held]
        cases = [evidence.cases[case_id] for case_id in self._ids]
        unavailable = [(index, ROLES.index(role)) for index, case in enumerate(cases) for role in case.blocked]
        reproduced = any(case.reruns["candidate"].failed for case in cases)
        context = DecisionContext(evidence.confirming, not evidence.side_by_side, unavailable, reproduced)
        return Decision(list(map(self._tally, cases)), context) if cases else None

    def _tally(self, case: CaseEvidence) -> TrialCounts:
        before, again, reruns = case.baseline, case.reruns["baseline"], case.reruns["candidate"]
        passed, failed = case.candidate.passed + reruns.passed, case.candidate.failed + reruns.failed
        if self._counts_earlier(case):
            passed, failed = passed + case.earlier.passed, failed + case.earlier.failed
        return TrialCounts(before.passed, before.failed, again.passed, again.failed, passed, failed)

    def _counts_earlier(self, case: CaseEvidence) -> bool:
        """Tell whether the candidate's earlier runs count. Past passes do not speak for a case that now only fails."""
        has_flipped = not (case.earlier.failed or case.candidate.passed or case.reruns["candidate"].passed)
        return self.uses_earlier and not has_flipped

    def _doubted_by_the_judge(self, decision: Decision) -> set[str]:
        """Return the cases to leave out of the decision, since only the judge finds them worse."""
        cases = self.evidence.cases
        unsettled = {name for name, case in cases.items() if case.judged and case.judged_again != "candidate-is-worse"}
        if not unsettled or decision.finding not in ("same", "better"):
            return unsettled
        return {name for name in unsettled if cases[name].judged_again}

    def _require_own_evidence(self) -> None:
        """Leave out earlier runs unless this run agrees with them: they may have failed for a reason that has gone."""
        if any(case.earlier.measured for case in self.evidence.cases.values()):
            self.uses_earlier = False
            own = self._decide()
            if own and max(own.fell.odds, own.both_fell.odds) < 1:
                self.decision = own
            else:
                self.uses_earlier = True

    def _named(self, flags: list[bool]) -> set[str]:
        return {case_id for case_id, flag in zip(self._ids, flags, strict=True) if flag}

    def _moved(self, direction: int) -> set[str]:
        cases = ((name, case) for name, case in self.evidence.cases.items() if name not in self.held)
        return {name for name, case in cases if (case.candidate.rate - case.baseline.rate) * direction > 0}


def _never_varies(case: CaseEvidence) -> bool:
    """Tell whether each side always has one outcome. A judge or a flaky check can make even scripted trials differ."""
    sides = case.baseline + case.reruns["baseline"], case.candidate + case.earlier + case.reruns["candidate"]
    return not case.judged and all(side.passed in (0, side.measured) for side in sides)
