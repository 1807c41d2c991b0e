"""Applying today's assertions and judge to a stored run, with no agent call."""

import threading
from functools import partial

from dsh_bench import limits
from dsh_bench.agents.base import Attempt, timed_out
from dsh_bench.cases.model import Case, workdir_hash
from dsh_bench.cases.selection import catalog
from dsh_bench.errors import BenchError, Interrupted, Problem
from dsh_bench.i18n import _
from dsh_bench.judge.asking import Judge
from dsh_bench.redaction import Redactor
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.events import Emit, RunFinished, RunStarted, TrialFinished, TrialStarted, ignore
from dsh_bench.runner.fenced import fenced
from dsh_bench.runner.grading import grade, review, submission_of
from dsh_bench.runner.restore import restore_changes
from dsh_bench.runner.scheduler import INTERRUPTED
from dsh_bench.runner.trial import prepare
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.routes import deepseek_route
from dsh_bench.targets.target import DshTarget
from dsh_bench.targets.trust import is_local
from dsh_bench.workflows.execution import finish
from dsh_bench.workflows.request import RunResult
from dsh_bench.workflows.run import new_scorecard
from dsh_bench.workflows.workbench import Workbench


def regrade(
    project: Project, run_name: str, emit: Emit = ignore, stop: threading.Event | None = None, *, judge: bool = True
) -> RunResult:
    """Writes a new run. A trial that cannot be graded again becomes an error that says why."""
    old = project.store.find(run_name)
    suite = catalog(project).load(old.card.suite_id)
    results = {result.id: result for result in old.card.cases}
    cases = [case for case in suite.cases if case.id in results]
    work = [(case, trial) for case in cases for trial in results[case.id].trials]
    workdir_changed = workdir_hash(cases) != old.card.setup.workdir_hash
    refusals = [_refusal(old, case, results[case.id], trial, workdir_changed) for case, trial in work]
    if all(refusals):
        reasons = dict.fromkeys((case.id, refusal) for (case, _trial), refusal in zip(work, refusals, strict=True))
        problems = [Problem(case_id, str(reason)) for case_id, reason in reasons]
        if not cases:
            problems.append(Problem(suite.id, _("the suite no longer has any case of this run")))
        raise BenchError(
            *problems, Problem(old.card.run_id, _("no trial can be graded again"), f"bench run {suite.id}")
        )

    redact = redactor(project)
    with Workbench(project, stop) as bench:
        grader = bench.judge(suite, cases, _lender(project, old), redact, wanted=judge)
        confinement = bench.confinement(suite, redact, [])
        setup = old.card.setup.model_copy(update={"judge": grader.name if grader else None})
        card = new_scorecard(suite, cases, new_run_id(), setup)
        card.repeat, card.derived_from, card.imported = old.card.repeat, [old.card.run_id], not is_local(project, old)
        project.store.create()
        recorder = Recorder(run := Run(card, project.store.files(card.run_id, suite.id)))
        emit(RunStarted(run, len(work)))
        try:
            for (case, before), refusal in zip(work, refusals, strict=True):
                emit(TrialStarted(run, case.id, before.number))
                artifacts = old.artifacts(case.id, before.number)
                kept: dict[str, object] = {
                    "assertions": [],
                    "metrics": {},
                    "review": None,
                    "judge_cost_usd": 0.0,
                    "sandbox_dir": None,
                }
                trial = before.model_copy(update=kept | {"outcome": "error", "reason": refusal or ""})
                if artifacts and not refusal:
                    trespasses = [result for result in before.assertions if result.kind == "stays-in-sandbox"]
                    again = partial(_grade_again, confinement, case, trial, artifacts, redact, grader, trespasses)
                    fenced(confinement, again)
                    if project.settings.llm_review_enabled:
                        review(case, grader, trial, artifacts)
                recorder.save(case.id, trial, artifacts)
                emit(TrialFinished(run, case.id, trial.number, trial))
        except Interrupted:
            bench.stop.set()
        finally:
            finish(recorder, INTERRUPTED if bench.stop.is_set() else old.card.stop_reason)
        emit(RunFinished(run))
        return RunResult([run], interrupted=bench.stop.is_set())


def _refusal(old: Run, case: Case, result: CaseResult, trial: Trial, workdir_changed: bool) -> str | None:
    if trial.outcome == "error" and not trial.assertions:
        return trial.reason
    if not (artifacts := old.artifacts(case.id, trial.number)):
        return "not regraded: the trial's files were not stored"
    if result.input_fingerprint != case.input_fingerprint or (case.shares_fixture and workdir_changed):
        return "not regraded: the case's task or fixture has changed"
    if result.fingerprint != case.fingerprint and _meets_another_deadline(old.card.setup, case, trial):
        return "not regraded: the case's timeout has changed, and the trial would have ended differently"
    needed = {"files", *(assertion.reads for assertion in case.assertions)}
    return next((f"not regraded: {how}" for part, how in artifacts.altered.items() if part in needed), None)


def _meets_another_deadline(setup: Setup, case: Case, trial: Trial) -> bool:
    """Today's timeout would have cut the trial short, or have let it go on."""
    if not (limit_s := setup.timeout_seconds or case.timeout_s or setup.default_timeout_seconds):
        return False
    if (trial.agent_failure or "").startswith(timed_out(limit_s)):
        return False
    return "timed out after" in (trial.agent_failure or "") or trial.duration_ms > limit_s * 1000


def _grade_again(
    confinement: Confinement,
    case: Case,
    trial: Trial,
    artifacts: Artifacts,
    redact: Redactor,
    judge: Judge | None,
    trespasses: list[AssertionResult],
) -> None:
    with Sandbox(confinement, case.fixture) as sandbox:
        if fault := prepare(sandbox, case):
            trial.reason = redact.clip(fault.reason, limits.DETAIL_CHARS)
            return
        try:
            restore_changes(sandbox.workspace.root, artifacts.files)
        except ValueError as error:
            trial.reason = f"not regraded: {error}"
            return
        sandbox.settle()
        submission = submission_of(
            case, sandbox, redact, judge, Attempt(artifacts.answer, trace=artifacts.trace), trial
        )
        grade(case, submission, trial, trespasses)


def _lender(project: Project, old: Run) -> DshTarget | None:
    """A run that talked to DeepSeek with no patch or home of its own can borrow today's key for its judge."""
    setup = old.card.setup
    plain = setup.route in ("deepseek-key", "login") and not (setup.patches or setup.home)
    route = deepseek_route(project, setup.provider) if plain else None
    return DshTarget(name=setup.target, route=route, model=setup.model or "") if route else None
