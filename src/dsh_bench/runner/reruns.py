"""Reruns stored agents, one chosen trial at a time. A confirmation and `why` differ only in how they choose."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Generic, TypeVar

from dsh_bench.cases.model import Case, Suite, shared_fixture_hash
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.redaction import MARK
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import WORKING_FOLDER, Snapshot
from dsh_bench.results.store import Run, RunFiles, read_run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import Job
from dsh_bench.runner.events import RerunRole, RunFinished, RunStarted
from dsh_bench.runner.plans import Plan, case_result, check_on_workers, conditions_for, new_scorecard
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.recovery import Recovery
from dsh_bench.targets.target import resolve_target, target_names
from dsh_bench.targets.trust import Consent, is_local, require_trust
from dsh_bench.trial.control import solution_failure
from dsh_bench.trial.progress import TrialProgress
from dsh_bench.trial.spec import Conditions, TrialResult

Arm = TypeVar("Arm", bound=Hashable)
"""The name of one of the agents that are rerun: a side of a comparison, or a mix of the two."""


class Reruns(ExitStack, Generic[Arm]):
    """Runs trials on several arms. Each arm has a scorecard, which a later command goes on with."""

    def __init__(self, coordinator: Coordinator, suite: Suite, jobs: int | None) -> None:
        super().__init__()
        self._coordinator, self.suite = coordinator, suite
        self.jobs = coordinator.width(jobs)
        self.pending: Counter[tuple[str, Arm]] = Counter()
        """How many trials are under way, by case and arm."""
        self._arms: dict[Arm, tuple[Plan, Recorder]] = {}
        self._last_numbers: Counter[tuple[str, Arm]] = Counter()

    def __contains__(self, arm: Arm) -> bool:
        return arm in self._arms

    def new_scorecard(self, conditions: Conditions, run_id: str) -> Scorecard:
        """Have every worker make an arm ready, and describe it. Raises a `BenchError` that says why, if one cannot."""
        setup = check_on_workers(self._coordinator, conditions, {}, self.jobs)
        return new_scorecard(self.suite, [], run_id, setup)

    def add(
        self,
        arm: Arm,
        conditions: Conditions,
        card: Scorecard,
        files: RunFiles,
        role: RerunRole,
        mix: tuple[int, ...] = (),
    ) -> None:
        """Start to record an arm's trials, after any that its files already hold."""
        run = read_run(files.scorecard) if files.scorecard.exists() else Run(card, files)
        run.card.repeat = 2  # It only makes the views number the trials.
        for result in run.card.cases:
            self._last_numbers[result.id, arm] = max((trial.number for trial in result.trials), default=0)
        recorder = Recorder(run)
        self.callback(self._coordinator.emit, RunFinished(run))
        self.callback(recorder.finish)
        self._coordinator.emit(RunStarted(run, 0, role=role, mix=mix))
        self._arms[arm] = Plan(self.suite, [], conditions, run), recorder

    def run(
        self, choose: Callable[[], tuple[Case, Arm] | None], on_result: Callable[[Case, Arm, TrialResult], None]
    ) -> Reason | None:
        """Run the trials that `choose` names, until it names none. Returns why a fault or the budget ended that."""

        def next_job() -> Job | None:
            chosen = choose()
            return self._job(*chosen, on_result) if chosen else None

        halt = self._coordinator.run_chosen(next_job, self.jobs)
        return halt.reason if halt and halt.cause != "interrupted" else None

    def solution_failure(self, case: Case, conditions: Conditions) -> Reason | None:
        """Grade a case's solution, which is free, before its reruns are paid for. Returns why it fails, if it does."""
        return self._coordinator.executor.ask(partial(solution_failure, case=case, conditions=conditions))

    def _job(self, case: Case, arm: Arm, on_result: Callable[[Case, Arm, TrialResult], None]) -> Job:
        plan, recorder = self._arms[arm]
        recorder.include(case_result(case))
        self._last_numbers[case.id, arm] += 1
        self.pending[case.id, arm] += 1
        job = self._coordinator.recorded(plan.spec(case, self._last_numbers[case.id, arm]), recorder)

        def listen(message: TrialProgress | TrialResult) -> None:
            job.listen(message)
            if isinstance(message, TrialResult):
                self.pending[case.id, arm] -= 1
                on_result(case, arm, message)

        return Job(job.spec, listen)


def stored_conditions(
    coordinator: Coordinator, suite: Suite, cases: Sequence[Case], run: Run, other: Run, consent: Consent
) -> Conditions:
    """Rebuild the conditions of a stored run, or raise a `BenchError` that says why not. `other` is its counterpart."""
    project, setup = coordinator.project, run.card.setup
    if not setup.bench_version:
        raise refuse(run.card.run_id, _("its scorecard does not record its target"))
    require_trust(project, run, _trusted(coordinator, suite, other), consent)
    require_whole_snapshot(run.card, _("run the baseline again, and pin that run"))
    if (shared := setup.snapshot.by_name.get(WORKING_FOLDER)) and shared.digest != shared_fixture_hash(cases):
        raise refuse(run.card.run_id, _("the files in the working folder changed"))
    _borrow_secrets(coordinator, setup)
    Recovery(project, coordinator.contents, redactor(project), setup).gather(setup)
    return conditions_for(project, suite, cases, setup.target, setup.snapshot, reviewed=False)


def require_whole_snapshot(card: Scorecard, hint: str) -> None:
    """Refuse a run whose record has only a hash for some of its agent's files, as format 1 has."""
    for part in card.setup.snapshot.parts:
        if part.kind == "summary" and part.name != WORKING_FOLDER:
            cause = _("an earlier release recorded too little of {name} to run it again", name=part.name)
            raise refuse(card.run_id, cause, hint)


def _borrow_secrets(coordinator: Coordinator, setup: Setup) -> None:
    """Give a setting that was stored redacted its secret, from today's target of the same name."""
    if any(MARK in str(part.value) for part in setup.snapshot.parts):
        with suppress(BenchError):
            flags = validate(TargetSpec, {k: v for k, v in setup.flags.items() if MARK not in str(v)}, setup.target)
            coordinator.snapshot(resolve_target(coordinator.project, setup.target, flags))


def _trusted(coordinator: Coordinator, suite: Suite, other: Run) -> Iterator[Snapshot]:
    """Yield the snapshots that this project vouches for. Its pin is trusted as its settings are."""
    project = coordinator.project
    with suppress(BenchError):
        yield read_run(project.pin_file(suite.id)).card.setup.snapshot
    if is_local(project, other):
        yield other.card.setup.snapshot
    for name in target_names(project):
        with suppress(BenchError):
            yield coordinator.snapshot(resolve_target(project, name), for_history=suite.has_history)
