"""Revising the cases in doubt, from what a confirmation found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dsh_bench.compare.model import CaseChange, Counts
from dsh_bench.compare.sequential import MOST_PAIRS, Pair, rule
from dsh_bench.i18n import N_
from dsh_bench.results.confirmation import JudgedAgain


@dataclass
class Reruns:
    """All that confirmations have found out about one case."""

    pairs: list[Pair] = field(default_factory=list)
    earlier: Counts = field(default_factory=Counts)
    judged_again: JudgedAgain | None = None
    ran_out: bool = False
    """The money or the pairs ran out."""
    obstacle: str | None = None
    """Why it could not be rerun."""


def settle(cases: list[CaseChange], found: Mapping[str, Reruns]) -> None:
    suspects = [case for case in cases if case.in_doubt]
    for case in suspects:
        if reruns := found.get(case.id):
            _settle(case, reruns, len(suspects))


def _settle(case: CaseChange, reruns: Reruns, suspects: int) -> None:
    pairs = reruns.pairs
    case.baseline_reruns = Counts(passed=sum(pair[0] for pair in pairs), measured=len(pairs))
    case.candidate_reruns = Counts(passed=sum(pair[1] for pair in pairs), measured=len(pairs))
    ruling = rule(pairs, suspects, reruns.earlier)
    if reruns.judged_again == "candidate-passes":
        case.change, case.detail = "flaky", N_("judge drift: today's judge passes the candidate's stored answer")
    elif reruns.judged_again == "both-fail":
        case.change, case.detail = "unclear", N_("judge drift: today's judge fails the baseline's stored answer too")
        case.obstacle = N_("reruns cannot settle this: change the rubric or the judge, or pin a new baseline")
    elif ruling == "regressed":
        case.change, case.confirmed, case.detail = (
            "regressed",
            True,
            N_("the reruns show a drop too large to be chance"),
        )
    elif ruling == "flaky":
        case.change, case.detail = "flaky", N_("in the reruns the candidate did not do clearly worse")
    elif ruling == "baseline-fails":
        case.change, case.detail = (
            "unclear",
            N_("the baseline fails it now too: its pass was luck, or something outside the setup changed"),
        )
    elif reruns.obstacle:
        case.obstacle = reruns.obstacle
    elif reruns.ran_out and pairs and len(pairs) % MOST_PAIRS == 0:
        case.change, case.detail = "unclear", N_("this many reruns could not settle it; confirming again adds more")
    elif reruns.ran_out:
        case.change, case.detail = "unclear", N_("the budget ended before the reruns could settle it")
