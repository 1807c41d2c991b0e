"""Runs mixes of the baseline and the candidate, to find the change that causes a drop."""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from dsh_bench.cases.model import Case, Suite
from dsh_bench.compare.causes import MOST_TRIALS, Hypothesis, Mix, Search, expected_trials
from dsh_bench.compare.explanation import CaseDifference, Cause, Explanation, Finding
from dsh_bench.compare.model import Comparison
from dsh_bench.errors import BenchError, Interrupted, listed, refuse, suggest
from dsh_bench.files.contents import Contents
from dsh_bench.files.digest import digest
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.reports import phrases
from dsh_bench.reports.comparison import setup_phrase
from dsh_bench.results.confirmation import ConfirmationFolder
from dsh_bench.results.pool import Pool
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import RunFiles, read_run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.events import Emit, Notice, ignore
from dsh_bench.runner.plans import check_on_workers, conditions_for
from dsh_bench.runner.reruns import Reruns, stored_conditions
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.difference import changed_parts, text_diff
from dsh_bench.targets.mixing import Mixer, SnapshotChange
from dsh_bench.targets.recovery import Recovery
from dsh_bench.targets.trust import Consent
from dsh_bench.trial.spec import Conditions, TrialResult
from dsh_bench.workflows.behaviour import StoredBehaviour
from dsh_bench.workflows.compare import Compared, gather_evidence
from dsh_bench.workflows.confirm import ConfirmOptions

MOST_CASES = 3
_MOST_BARRED = 12
_MOST_LISTED = 20


@dataclass(frozen=True)
class SearchEstimate:
    """What finding out is likely to take. With no trials, nothing is spent."""

    changes: int
    trials: int
    most_trials: int
    cost_usd: float | None

    def __str__(self) -> str:
        values = {"changes": self.changes, "trials": self.trials, "most": self.most_trials}
        sentence = _("Changes to choose from: {changes}. Expect about {trials} trials, and at most {most}.", **values)
        cost = _("That is about {cost}.", cost=phrases.dollars(self.cost_usd)) if self.cost_usd else ""
        return f"{sentence} {cost}".strip()


def estimate(project: Project, compared: Compared, case_id: str | None = None, jobs: int = 1) -> SearchEstimate:
    mixer = _Changes(project, Contents(project.store.contents_folder), compared).mixer
    return _estimate(project, compared, mixer, _groups(compared, case_id), jobs)


def _estimate(project: Project, compared: Compared, mixer: Mixer, groups: list[list[str]], jobs: int) -> SearchEstimate:
    count = len(mixer.changes)
    if count < 2:
        return SearchEstimate(count, 0, 0, None)
    groups = _Searches(project, compared, mixer).unsettled(groups)
    trials = expected_trials(count, jobs) * len(groups)
    price = _trial_price(compared, [name for group in groups for name in group])
    return SearchEstimate(count, trials, MOST_TRIALS * len(groups), None if price is None else price * trials)


def _trial_price(compared: Compared, case_ids: list[str]) -> float | None:
    """Price a trial halfway between the two sides. A mix may act like either, and one that gives up is cheap."""
    prices = []
    for card in (compared.baseline.card, compared.candidate.card):
        costs = [trial.spent_usd for case in card.cases if case.id in case_ids for trial in case.measured]
        if costs and not card.setup.scripted:
            prices.append(fmean(costs))
    return fmean(prices) if prices else None


def why(
    project: Project,
    compared: Compared,
    case_id: str | None = None,
    options: ConfirmOptions | None = None,
    emit: Emit = ignore,
    stop: threading.Event | None = None,
) -> Explanation:
    """Find the change that causes each drop. The trials are stored as they end, and asking again goes on from them."""
    options, groups = options or ConfirmOptions(), _groups(compared, case_id)
    comparison = compared.comparison
    explanation = Explanation(
        suite_id=comparison.suite_id, baseline=comparison.baseline, candidate=comparison.candidate
    )
    named = {name for group in groups for name in group}
    explanation.other_cases = [] if case_id else [name for name in _worse(comparison) if name not in named]
    with Coordinator(project, emit, stop, options.budget) as coordinator:
        changes = _Changes(project, coordinator.contents, compared)
        explanation.changes = len(changes.mixer.changes)
        if explanation.changes < 2:
            causes = list(map(changes.described, changes.mixer.changes))
            explanation.findings = [_without_a_choice(comparison, group, causes) for group in groups]
        elif groups:
            guess = _estimate(project, compared, changes.mixer, groups, coordinator.width(options.jobs))
            if guess.trials:
                for line in (str(guess), *changes.legend()):
                    emit(Notice(line))
            spent_before = options.budget.spent_usd
            suite = coordinator.catalog.load(comparison.suite_id)
            _restore_both_sides(coordinator, suite, compared, options.consent)
            with Reruns[Mix](coordinator, suite, options.jobs) as reruns:
                investigation = _Investigation(coordinator, compared, changes, reruns, explanation)
                explanation.findings = list(map(investigation.find, groups))
            explanation.spent_usd = options.budget.spent_usd - spent_before
        explanation.interrupted = coordinator.stop.is_set()
    stored = StoredBehaviour(project.store, compared.baseline, compared.candidate)
    explanation.behaviour = [
        CaseDifference(case=name, **dict(each)) for name in sorted(named) for each in stored.of(name)
    ]
    return explanation


def _without_a_choice(comparison: Comparison, case_ids: list[str], causes: list[Cause]) -> Finding:
    """Explain a drop where at most one thing changed. A case that is asked about by name may not have one."""
    if not causes:
        return Finding(cases=case_ids, result="unchanged")
    cases = (case for case in comparison.cases if case.id in case_ids)
    worse = _worse(comparison)
    if any(case.id in worse or case.candidate.rate < case.baseline.rate for case in cases):
        return Finding(cases=case_ids, result="only", causes=causes)
    return Finding(cases=case_ids, result="no-drop")


def _worse(comparison: Comparison) -> list[str]:
    """List the cases that got worse, the clearest first."""
    cases = comparison.having("regressed", "unclear")
    return [
        case.id
        for case in sorted(cases, key=lambda case: (not case.confirmed, case.candidate.rate - case.baseline.rate))
    ]


def _groups(compared: Compared, case_id: str | None) -> list[list[str]]:
    """Group the cases into searches. Those of a broad drop share one, since none of them shows it alone."""
    comparison = compared.comparison
    comparable = [case for case in comparison.cases if case.comparable]
    if case_id:
        if case_id not in (known := [case.id for case in comparable]):
            raise refuse(case_id, _("the two runs have no such case in common"), suggest(case_id, known))
        return [[case_id]]
    if comparison.broad_drop and not any(case.confirmed for case in comparison.having("regressed")):
        return [
            [case.id for case in comparable if case.candidate.rate < case.baseline.rate]
            or [case.id for case in comparable]
        ]
    return [[name] for name in _worse(comparison)[:MOST_CASES]]


class _Changes:
    def __init__(self, project: Project, contents: Contents, compared: Compared) -> None:
        setups = compared.baseline.card.setup, compared.candidate.card.setup
        self._redact = redactor(project).for_configuration()
        self._texts = Recovery(project, contents, self._redact, *setups)
        old, new = (setup.snapshot for setup in setups)
        for part in set(old.parts) ^ set(new.parts):
            if part.kind == "file":
                self._texts.whole(part)
        self.mixer = Mixer(old, new, contents)
        self._effort = next((each for each in compared.comparison.setup_changes if each.field == "effort"), None)

    def legend(self) -> Iterator[str]:
        """Yield a line for each change, with the number by which a trial's mix names it."""
        for number, change in enumerate(self.mixer.changes[:_MOST_LISTED], 1):
            cause = self.described(change)
            if change.plugin:
                name = _("the plugin {name}", name=change.plugin)
            elif change.hunk:
                file = cause.changes[0].after or cause.part
                name = _("{file}, line {number}", file=file, number=change.hunk.after.start + 1)
            else:
                name = listed([setup_phrase(each) for each in cause.changes])
            yield f"  {number}. {name}"
        if (more := len(self.mixer.changes) - _MOST_LISTED) > 0:
            yield "  " + _("and {count} more", count=more)

    def described(self, change: SnapshotChange) -> Cause:
        mixer = self.mixer
        sides = mixer.before, mixer.after
        old, new = (Snapshot(parts=tuple(part for part in side.parts if part.name in change.names)) for side in sides)
        details = changed_parts(old, new, self._texts)
        if self._effort:  # A snapshot lacks an effort that was left to DSH. The comparison has the one that DSH chose.
            details = [self._effort if each.field == "effort" else each for each in details]
        if change.hunk and details[0].diff:
            name = change.names[0]
            details[0].diff = text_diff(*(self._redact(mixer.patched(name, hunks)) for hunks in ([], [change.hunk])))
        diff = "\n".join(
            each.diff or f"{each.field}: {each.before or 'none'} → {each.after or 'none'}" for each in details
        )
        part = change.plugin or ", ".join(each.field for each in details)
        return Cause(part=part, diff=diff, is_plugin=bool(change.plugin), changes=details)


class _Searches:
    """Restores each search from its stored trials. It is asked for them in the order of their cases."""

    def __init__(self, project: Project, compared: Compared, mixer: Mixer) -> None:
        cards = compared.baseline.card, compared.candidate.card
        self._evidence, self._count = gather_evidence(project, *cards), len(mixer.changes)
        self._folder = ConfirmationFolder.of(project.store, *cards).mixes_folder / digest(repr(mixer.changes))
        self._culprits: set[int] = set()

    def files(self, mix: Mix) -> RunFiles:
        return RunFiles(self._folder / f"{sum(1 << place for place in mix):x}.json")

    def start(self, case_ids: list[str]) -> Search:
        own = [self._evidence.cases[case_id] for case_id in case_ids]
        before = sum((each.baseline for each in own), Pool())
        after = sum((each.candidate + each.earlier for each in own), Pool())
        exact = self._evidence.scripted
        search = Search(self._count, before, after, cases=len(own), exact=exact, favoured=self._culprits)
        for each in own:
            search.add(frozenset(), each.reruns["baseline"])
            search.add(frozenset(range(self._count)), each.reruns["candidate"])
        for path in self._folder.glob("*.json"):
            mix = frozenset(place for place, bit in enumerate(reversed(f"{int(path.stem, 16):b}")) if bit == "1")
            for result in filter(None, map(read_run(path).card.case, case_ids)):
                search.add(mix, Pool.of(result.trials))
        return search

    def conclude(self, search: Search) -> Hypothesis | None:
        """Return a search's conclusion. The changes that it blames are favoured in the searches that follow."""
        story = search.conclusion
        self._culprits.update(story.changes if story else ())
        return story

    def unsettled(self, groups: list[list[str]]) -> list[list[str]]:
        return [group for group in groups if not self.conclude(self.start(group))]


class _Investigation:
    """Chooses the mixes to run for each search, and notes what stands in their way."""

    def __init__(
        self, coordinator: Coordinator, compared: Compared, changes: _Changes, reruns: Reruns[Mix], found: Explanation
    ) -> None:
        self._coordinator, self._candidate, self._found = coordinator, compared.candidate.card, found
        self._changes, self._mixer, self._reruns = changes, changes.mixer, reruns
        self._searches = _Searches(coordinator.project, compared, self._mixer)
        self._barred: set[Mix] = set()
        self._errors: Counter[Mix] = Counter()
        self._is_stopped = False

    def find(self, case_ids: list[str]) -> Finding:
        cases, search = list(map(self._case, case_ids)), self._searches.start(case_ids)
        try:
            if not (self._is_stopped or search.conclusion) and self._can_be_passed(cases):
                self._run(search, cases)
        except Interrupted:
            self._coordinator.stop.set()
        self._is_stopped |= self._coordinator.stop.is_set()
        story = self._searches.conclude(search)
        places = story.changes if story else search.suspects()
        causes = [self._changes.described(self._mixer.changes[place]) for place in places]
        return Finding(cases=case_ids, result=story.kind if story else "undecided", causes=causes)

    def _run(self, search: Search, cases: list[Case]) -> None:
        started = 0

        def choose() -> tuple[Case, Mix] | None:
            nonlocal started
            while started < MOST_TRIALS and len(self._barred) < _MOST_BARRED:
                for barred in self._barred:
                    search.exclude(barred)
                pending = Counter(mix for _case_id, mix in self._reruns.pending.elements())
                if (mix := search.next_mix(pending)) is None:
                    break
                if mix in self._reruns or self._add_mix(mix):
                    started += 1
                    return cases[started % len(cases)], mix
            return None

        def take_in(_case: Case, mix: Mix, result: TrialResult) -> None:
            self._found.trials += 1
            search.add(mix, Pool.of([result.trial]))
            self._errors[mix] += result.trial.outcome == "error"
            if self._errors[mix] > 1:
                self._bar(mix, result.trial.reason)

        if reason := self._reruns.run(choose, take_in):
            self._is_stopped = True
            self._found.obstacles.append(reason)

    def _case(self, case_id: str) -> Case:
        suite, recorded = self._reruns.suite, self._candidate.case(case_id)
        case = next((case for case in suite.cases if case.id == case_id), None)
        if not (case and recorded and recorded.fingerprint in (None, case.fingerprint)):
            raise refuse(case_id, _("the case has been edited or removed since these runs"), f"bench run {suite.id}")
        return case

    def _conditions(self, snapshot: Snapshot, cases: list[Case]) -> Conditions:
        project, target = self._coordinator.project, self._candidate.setup.target
        return conditions_for(project, self._reruns.suite, cases, target, snapshot, reviewed=False)

    def _can_be_passed(self, cases: list[Case]) -> bool:
        if reason := self._reruns.solution_failure(cases[0], self._conditions(self._candidate.setup.snapshot, cases)):
            self._found.obstacles.append(reason)
        return not reason

    def _add_mix(self, mix: Mix) -> bool:
        try:
            conditions = self._conditions(self._mixer.mix(mix), self._reruns.suite.cases)
            card = self._reruns.new_scorecard(conditions, self._candidate.run_id)
        except BenchError as error:
            self._bar(mix, error.reason)
            return False
        numbers = tuple(sorted(place + 1 for place in mix))
        self._reruns.add(mix, conditions, card, self._searches.files(mix), "mix", numbers)
        return True

    def _bar(self, mix: Mix, reason: Reason) -> None:
        self._barred.add(mix)
        if (reason := redactor(self._coordinator.project)(reason)) not in self._found.unstartable:
            self._found.unstartable.append(reason)


def _restore_both_sides(coordinator: Coordinator, suite: Suite, compared: Compared, consent: Consent) -> None:
    """Make the files and secrets of both sides available to their mixes, or raise a `BenchError` that says why not."""
    baseline, candidate = compared.baseline, compared.candidate
    for run, other in ((baseline, candidate), (candidate, baseline)):
        coordinator.require_price(run.card.setup)
        check_on_workers(coordinator, stored_conditions(coordinator, suite, suite.cases, run, other, consent), {}, None)
    # A mix goes by the candidate's name, and may need a secret that was lent to the baseline.
    lent = coordinator.contents.settings
    lent |= {(candidate.card.setup.target, name): value for (_target, name), value in list(lent.items())}
