"""Adds cases that are made from the project's own past fixes to a suite."""

import os
import re
import textwrap
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

from dsh_bench.cases.selection import repository_of
from dsh_bench.documents.yaml_values import scalar
from dsh_bench.errors import BenchError, Interrupted, refuse
from dsh_bench.files.git import is_shallow
from dsh_bench.history.candidates import Candidate, candidates, named_candidate
from dsh_bench.history.layouts import Layout
from dsh_bench.history.proving import CommitRejected, ProofOptions, Proven, Prover
from dsh_bench.history.tasks import WrittenTask, bare_subject
from dsh_bench.i18n import _
from dsh_bench.judge.asking import Judge
from dsh_bench.judge.choice import JudgeChoice, choose_judge, named_judge
from dsh_bench.results.record import Record
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import resolve_target
from dsh_bench.trial.spec import Conditions
from dsh_bench.workflows.new import NewCase, SuiteWriter, split_name

MACHINE_TROUBLES_IN_A_ROW = 12
_SLUG_CHARS = 40
MUST_PASS = "must-pass.txt"
AGENT_SECONDS = 900
_NOT_IN_YAML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class TriedCommit(Record):
    commit: str
    subject: str
    case_id: str | None = None
    """None if it was turned down."""
    fixed_tests: int = 0
    kept_tests: int = 0
    reason: str = ""
    """In English. It is translated where it is shown."""
    detail: str = ""
    """More of the reason, or why a case has no drafted task."""
    by_machine: bool = False
    """It could not be run here, which may be no fault of the commit's."""


class HistoryResult(Record):
    suite_id: str
    commits: list[TriedCommit]
    gave_up: bool = False
    """Commit after commit could not be run here."""
    interrupted: bool = False
    shallow: bool = False
    """The clone lacks the older commits."""

    @property
    def kept(self) -> int:
        return sum(each.case_id is not None for each in self.commits)


@dataclass(frozen=True)
class HistoryRequest:
    test: str | None = None
    prepare: str | None = None
    draft: bool = False
    count: int = 25
    jobs: int | None = None


def case_from_commit(
    project: Project, name: str, revision: str, request: HistoryRequest, stop: threading.Event | None = None
) -> NewCase:
    suite_id, case_id = split_name(name)
    suite = SuiteWriter(project, suite_id)
    suite.require_unused_id(case_id)
    candidate = named_candidate(project.root, revision)
    with Coordinator(project, stop=stop) as coordinator:
        prover = _prover(coordinator, suite, request)
        try:
            proven = replace(prover, options=replace(prover.options, is_chosen=True)).prove(candidate)
        except CommitRejected as refusal:
            cause = "\n".join(filter(None, [_(refusal.reason), refusal.detail]))
            hint = _("name a commit that holds a fix and its tests, or correct --test and --prepare")
            raise refuse(candidate.id[:12], cause, hint) from None
    notes = (
        []
        if proven.fixed
        else [_("The command reports no tests, so only its exit code counts. Have it write JUnit XML.")]
    )
    if proven.draft_failure:
        notes.append(_("The task was not drafted: {reason}", reason=proven.draft_failure))
    return replace(suite.add(case_id, _files(proven)), notes=notes)


def cases_from_history(
    project: Project,
    suite_id: str,
    request: HistoryRequest,
    on_commit: Callable[[TriedCommit], None] = lambda _tried: None,
    stop: threading.Event | None = None,
) -> HistoryResult:
    """Add `count` cases, from the newest commits that the suite does not have. Each is saved once it is proven."""
    suite = SuiteWriter(project, suite_id)
    result, troubles = HistoryResult(suite_id=suite_id, commits=[], shallow=is_shallow(project.root)), 0
    waiting, jobs = _untried(project, suite), request.jobs or os.cpu_count() or 1
    working: deque[tuple[Candidate, Future[Proven]]] = deque()
    with Coordinator(project, stop=stop) as coordinator, ThreadPoolExecutor(jobs) as pool, ExitStack() as on_leaving:
        on_leaving.callback(lambda: coordinator.stop.set() if working else None)
        prover = _prover(coordinator, suite, request)
        while not result.gave_up:
            # Never more than are still wanted, so that the cases do not depend on which proof ends first.
            while len(working) < min(2 * jobs, request.count - result.kept) and (candidate := next(waiting, None)):
                working.append((candidate, pool.submit(prover.prove, candidate)))
            if not working:
                break
            candidate, proof = working[0]
            tried = TriedCommit(commit=candidate.id, subject=candidate.subject)
            try:
                proven = proof.result()
            except Interrupted:
                result.interrupted = True
                break
            except CommitRejected as refusal:
                tried.reason, tried.detail, tried.by_machine = refusal.reason, refusal.detail, refusal.by_machine
                troubles += refusal.by_machine
            else:
                tried.case_id = suite.add(_case_id(candidate), _files(proven)).case_id
                tried.fixed_tests, tried.kept_tests = len(proven.fixed), len(proven.kept)
                tried.detail, troubles = proven.draft_failure or "", 0
            working.popleft()
            result.commits.append(tried)
            result.gave_up = troubles >= MACHINE_TROUBLES_IN_A_ROW
            on_commit(tried)
    return result


def _untried(project: Project, suite: SuiteWriter) -> Iterator[Candidate]:
    """Yield the commits that the suite lacks. A fix that was also picked onto another branch is tried once."""
    taken = {case.commit.id for case in suite.cases if case.commit}
    seen: set[tuple[str, tuple[str, ...]]] = set()
    for candidate in candidates(project.root):
        is_new = candidate.id not in taken and not (suite.folder / _case_id(candidate)).exists()
        if is_new and (candidate.message, candidate.paths) not in seen:
            yield candidate
        seen.add((candidate.message, candidate.paths))


def _prover(coordinator: Coordinator, suite: SuiteWriter, request: HistoryRequest) -> Prover:
    conditions = Conditions(suite.folder, has_history=True)
    options = ProofOptions(request.test, request.prepare, _drafter(coordinator, conditions) if request.draft else None)
    coordinator.worker.context(conditions)
    return Prover(coordinator, repository_of(coordinator.project), conditions, options)


def _drafter(coordinator: Coordinator, conditions: Conditions) -> Judge:
    """Return the judge that is named, or else the one that borrows the default target's key."""
    project, choice = coordinator.project, None
    if named_judge(project):
        choice = JudgeChoice()
    else:
        try:
            target = resolve_target(project)
            conditions, choice = (
                replace(conditions, target=target.name),
                choose_judge(project, coordinator.snapshot(target)),
            )
        except BenchError:
            choice = None
    if not (choice and (judge := coordinator.worker.context(replace(conditions, judge=choice)).judge)):
        hint = _("set JUDGE_BASE_URL, JUDGE_MODEL_NAME and JUDGE_API_KEY, or `judge` in bench.yaml")
        raise refuse("--draft", _("there is no judge to write the tasks"), hint)
    return judge


def _files(proven: Proven) -> dict[str, str]:
    return case_files(proven.candidate, proven.layout, proven.task, proven.fixed, proven.kept)


def _case_id(candidate: Candidate) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", re.sub(r"#\d+", "", bare_subject(candidate).lower())))
    slug = words if len(words) <= _SLUG_CHARS else words[: _SLUG_CHARS + 1].rpartition("-")[0]
    return "-".join(filter(None, [slug, candidate.id[:7]]))


def case_files(
    candidate: Candidate, layout: Layout, task: WrittenTask, fixed: Sequence[str], kept: Sequence[str]
) -> dict[str, str]:
    """Return the files of a case that names a commit. Its case file is given its `id` later."""
    lines = [f"title: {scalar(candidate.subject)}", f"commit: {scalar(candidate.id)}"]
    if task.written_by:
        lines += ["tags: [model-written]", f"# The task was written by the model {' '.join(task.written_by.split())}."]
    text = _NOT_IN_YAML.sub("\ufffd", task.text.replace("\r\n", "\n"))
    lines += ["task: |2", textwrap.indent(text, "  ").rstrip("\n"), f"timeoutSeconds: {AGENT_SECONDS}"]
    if layout.prepare:
        lines.append(f"prepare: {scalar(layout.prepare)}")
    lines += ["assertions:", f"  - kind: {'tests' if fixed else 'command'}", f"    run: {scalar(layout.test)}"]
    lines.append(f"    mustPass: {MUST_PASS}" if fixed else "    timeoutSeconds: 300")
    files = {"case.yaml": "\n".join(lines) + "\n"}
    if fixed:
        names = ["# These fail before the fix.", *fixed, "", "# These must go on passing.", *kept]
        files[MUST_PASS] = "\n".join(names) + "\n"
    return files
