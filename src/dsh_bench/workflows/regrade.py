"""Applies today's assertions and judge to a stored run, with no agent call."""

import threading
from contextlib import suppress
from dataclasses import replace

from dsh_bench.cases.model import Case, Suite, shared_fixture_hash
from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _, worded
from dsh_bench.reasons import NO_REASON, Reason
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import CaseResult, Trial
from dsh_bench.results.snapshot import WORKING_FOLDER, Snapshot
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.dispatch import INTERRUPTED
from dsh_bench.runner.events import Emit, RunFinished, RunStarted, TrialFinished, ignore
from dsh_bench.runner.plans import conditions_for, new_scorecard
from dsh_bench.runner.runs import finish
from dsh_bench.settings.project import Project
from dsh_bench.targets.trust import is_local
from dsh_bench.trial.spec import Conditions, RestoreStored, TrialSpec
from dsh_bench.workflows.run import RunResult

_LOADED_AT_ONCE = 100


def regrade(
    project: Project, run_name: str, emit: Emit = ignore, stop: threading.Event | None = None, *, judge: bool = True
) -> RunResult:
    """Grade a stored run again, as a new run. A trial that cannot be graded again becomes an error that says why."""
    old = project.store.find(run_name)
    with Coordinator(project, emit, stop) as coordinator:
        suite = coordinator.catalog.load(old.card.suite_id)
        results = {result.id: result for result in old.card.cases}
        cases = [case for case in suite.cases if case.id in results]
        recorded = old.card.setup.snapshot.by_name.get(WORKING_FOLDER)
        workdir_changed = shared_fixture_hash(cases) != (recorded.digest if recorded else None)
        work = [
            (case, trial, _refusal(old, case, results[case.id], trial, workdir_changed))
            for case in cases
            for trial in results[case.id].trials
        ]
        if all(refusal for _case, _trial, refusal in work):
            raise _nothing_to_grade(
                old, suite, [Problem(case.id, worded(str(refusal))) for case, _trial, refusal in work]
            )

        conditions = _conditions(coordinator, suite, cases, old, judge)
        grader = coordinator.worker.context(conditions).judge
        setup = old.card.setup.model_copy(update={"judge": grader.name if grader else None})
        card = new_scorecard(suite, cases, new_run_id(), setup)
        card.repeat, card.derived_from, card.imported = old.card.repeat, [old.card.run_id], not is_local(project, old)
        project.store.create()
        recorder = Recorder(run := Run(card, project.store.files(card.run_id, suite.id)))
        emit(RunStarted(run, len(work)))
        halt = None
        try:
            while work and not halt:
                jobs = []
                for case, trial, refusal in work[:_LOADED_AT_ONCE]:
                    artifacts = old.artifacts(case.id, trial.number)
                    if artifacts and not refusal:
                        spec = TrialSpec(case, conditions, RestoreStored(trial, artifacts), trial.number)
                        jobs.append(coordinator.recorded(spec, recorder))
                    else:
                        recorder.save(case.id, refused := trial.ungraded(refusal or NO_REASON), artifacts)
                        emit(TrialFinished(run, case.id, trial.number, refused))
                halt, work = coordinator.run(jobs), work[_LOADED_AT_ONCE:]
        finally:
            finish(recorder, halt.reason if halt else old.card.stop_reason)
        emit(RunFinished(run))
        return RunResult([run], interrupted=halt == INTERRUPTED)


def _conditions(coordinator: Coordinator, suite: Suite, cases: list[Case], old: Run, judged: bool) -> Conditions:
    """Choose conditions with no agent. The judge borrows the key of a local run, where that is still at hand."""
    project, setup = coordinator.project, old.card.setup

    def lent_by(snapshot: Snapshot) -> Conditions:
        return replace(conditions_for(project, suite, cases, setup.target, snapshot, judged=judged), snapshot=None)

    if is_local(project, old):
        with suppress(BenchError):
            coordinator.worker.context(conditions := lent_by(setup.snapshot))
            return conditions
    return lent_by(Snapshot())


def _nothing_to_grade(old: Run, suite: Suite, problems: list[Problem]) -> BenchError:
    reasons = dict.fromkeys(problems) or [Problem(suite.id, _("the suite no longer has any case of this run"))]
    return BenchError(*reasons, Problem(old.card.run_id, _("no trial can be graded again"), f"bench run {suite.id}"))


def _refusal(old: Run, case: Case, result: CaseResult, trial: Trial, workdir_changed: bool) -> Reason | None:
    """Say why a trial cannot be graded again, if it cannot."""
    if trial.outcome == "error" and not trial.assertions:
        return trial.reason
    if not (artifacts := old.artifacts(case.id, trial.number)):
        return Reason("not-regraded-no-files")
    if result.input_fingerprint != case.input_fingerprint or (case.shares_fixture and workdir_changed):
        return Reason("not-regraded-input-changed")
    limit_s = old.card.setup.snapshot.timeout_s(case.timeout_s)
    if result.fingerprint != case.fingerprint and _meets_another_deadline(trial, limit_s):
        return Reason("not-regraded-timeout-changed")
    needed = {"files", *(assertion.reads for assertion in case.assertions)}
    if artifacts.lacks_only_ignored_files:  # Each check that needs those says so itself.
        needed.remove("files")
    elif case.commit and artifacts.altered.get("files", NO_REASON).code == "git-not-stored":
        # Agents stash and commit there as a matter of course, which the project's tests do not look at.
        needed = {assertion.reads for assertion in case.assertions if assertion.kind != "tests"}
    how = next((how for part, how in artifacts.altered.items() if part in needed), None)
    return None if how is None else Reason("not-regraded", reason=how)


def _meets_another_deadline(trial: Trial, limit_s: float) -> bool:
    """Tell whether today's timeout would have cut the trial short, or have let it go on."""
    if trial.timed_out_after_seconds is not None:
        return trial.timed_out_after_seconds != limit_s
    return trial.duration_ms > limit_s * 1000
