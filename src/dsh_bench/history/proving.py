"""Makes a case of one commit, and proves it: its tests fail before the fix and pass after it, twice."""

import posixpath
import shlex
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

from dsh_bench.agents.base import Play, Script
from dsh_bench.cases.commits import Changes, Repository, find_commits
from dsh_bench.cases.model import Case
from dsh_bench.checks.command import Command
from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.checks.test_files import is_code, is_source
from dsh_bench.checks.tests import Tests, without_parameters
from dsh_bench.errors import BenchError, Interrupted, listed
from dsh_bench.history.candidates import Candidate
from dsh_bench.history.fix import Fix
from dsh_bench.history.layouts import Files, Layout, commands_for
from dsh_bench.history.needs import needs
from dsh_bench.history.tasks import WrittenTask, drafted_task, failure_text, plain_task
from dsh_bench.i18n import N_
from dsh_bench.judge.asking import Judge
from dsh_bench.results.scorecard import Tally, Trial
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.targets.installed import node_manifest
from dsh_bench.trial.prepare.installed import Installed
from dsh_bench.trial.spec import Conditions, PlaySolution, TrialSpec

TESTS_PLACEHOLDER = "{tests}"
MOST_CHANGED_LINES, MOST_CHANGED_FILES = 400, 12
TEST_SECONDS = 300
_MIN_TIMEOUT_SECONDS = 30
_MOST_SAME_NAMED_TESTS = 8
_SKIPPED = ("test-skipped", "test-skipped-because")


@dataclass(frozen=True)
class ProofOptions:
    """The user's options for how cases are made."""

    test: str | None = None
    prepare: str | None = None
    judge: Judge | None = None
    is_chosen: bool = False
    """The user named the commit, so it is tried whatever it looks like."""


@dataclass(frozen=True)
class Proven:
    """A commit that makes a sound case, with all that is needed to write the case."""

    candidate: Candidate
    layout: Layout
    task: WrittenTask
    fixed: list[str]
    """The tests that fail before the fix. There are none if the command has only its exit code."""
    kept: list[str]
    """Those that must go on passing."""
    draft_failure: str | None = None


class CommitRejected(Exception):
    """A commit makes no sound case."""

    def __init__(self, reason: str, detail: str = "", *, by_machine: bool = False) -> None:
        """Take the reason in English. It is translated where it is shown."""
        super().__init__(reason)
        self.reason, self.detail, self.by_machine = reason, detail, by_machine


class _EveryTest(Tests):
    lists_passes: ClassVar[bool] = True


@dataclass
class Prover:
    coordinator: Coordinator
    repository: Repository
    conditions: Conditions
    options: ProofOptions

    def prove(self, candidate: Candidate) -> Proven:
        """Prove a commit as a case, or raise `CommitRejected`. Several threads may call it."""
        try:
            commit = find_commits(self.repository, [candidate.id], candidate.id[:12])[candidate.id]
            source = Path(self.conditions.suite_folder, commit.id)
            named = Case(commit.id, "", source, ("",), (), commit=commit, solution=Play(None, Script()))
            with self.coordinator.worker.checkouts.opened(named) as case:
                return self._prove(candidate, case, Changes(commit))
        except BenchError as error:
            if self.coordinator.stop.is_set():  # Ctrl-C reaches git too.
                raise Interrupted from None
            if self.options.is_chosen:
                raise
            raise CommitRejected(N_("its files cannot be had"), str(error), by_machine=True) from None

    def _prove(self, candidate: Candidate, case: Case, changes: Changes) -> Proven:
        fix = Fix(case)
        self._require_suitable(fix, changes)
        layout = self._layout(fix, changes)
        tests = _EveryTest.model_construct(kind="tests", run=layout.test, timeout_seconds=TEST_SECONDS)
        case = replace(case, prepare_line=layout.prepare)
        started = time.monotonic()
        after = self._trial(case, tests, solved=True)
        if _tally(after).silent and self.options.is_chosen:
            return self._prove_by_exit_code(candidate, case, layout, fix)
        if not _tally(after).passed:
            raise CommitRejected(N_("no test passes with its fix"), after.reason, by_machine=True)
        self._require_no_fixed_release(case, fix)
        # The fault may be a hang.
        timeout_s = min(max(_MIN_TIMEOUT_SECONDS, 5 * (time.monotonic() - started)), TEST_SECONDS)
        time_limited = tests.model_copy(
            update={"timeout_seconds": timeout_s, "must_pass": tuple(_tally(after).passing)}
        )
        before = self._trial(case, time_limited, solved=False)
        if set(_tally(after).passing) <= set(_tally(before).passing):
            still_failing = [test for test in _tally(after).failing if test.message.code not in _SKIPPED]
            raise CommitRejected(N_("no test fails before it and passes after it"), failure_text(still_failing[:1]))
        afters = [_tally(after), _tally(self._trial(case, tests, solved=True))]
        befores = [_tally(before), _tally(self._trial(case, time_limited, solved=False))]
        fixed, kept = _stable_tests(befores, afters)
        if not fixed:
            raise CommitRejected(N_("its tests give other results each time"))
        failing = befores[0].failing
        task = plain_task(candidate, fix, failing)
        if not self.options.judge:
            return Proven(candidate, layout, task, fixed, kept)
        draft = drafted_task(self.options.judge, candidate, fix, task, failing)
        if isinstance(draft, str):
            return Proven(candidate, layout, task, fixed, kept, draft)
        return Proven(candidate, layout, draft, fixed, kept)

    def _require_suitable(self, fix: Fix, changes: Changes) -> None:
        """Reject a commit whose diff alone shows that it would make no good case."""
        only_rust_tests = not fix.sources and all(path.endswith(".rs") for path in changes.solution)
        if not changes.deleted and (only_rust_tests if self.options.is_chosen else not fix.sources):
            raise CommitRejected(N_("it changes no source code"))
        if self.options.is_chosen:
            return
        if not (fix.tests or changes.hidden) or (fix.tests and all(test.path.endswith("-d.ts") for test in fix.tests)):
            raise CommitRejected(N_("it changes no test that can be run"))
        size = sum(edit.size for edit in fix.sources)
        if size > MOST_CHANGED_LINES or len(fix.sources) > MOST_CHANGED_FILES:
            raise CommitRejected(N_("it is too large for one task"), f"{size} lines in {len(fix.sources)} files")
        if private := [need.words for need in needs(fix) if need.is_private]:
            raise CommitRejected(N_("its tests rely on private names that only this fix would have"), listed(private))

    def _require_no_fixed_release(self, case: Case, fix: Fix) -> None:
        """Reject a Node project whose own tools depend on a release of it with the fix, which cannot be hidden."""
        installed = self.coordinator.worker.context(self.conditions).dependencies.installed(case)
        name = node_manifest(case.fixture.root).get("name") if case.fixture else None
        if not (isinstance(installed, Installed) and isinstance(name, str)):
            return
        packages = installed.folder / "workspace/node_modules"
        for edit in fix.sources:
            new = [line for line in map(str.strip, edit.added_text.splitlines()) if line not in edit.before]
            for copy in (folder / name / edit.path for folder in (packages, *packages.glob("*/node_modules"))):
                text = copy.read_text(encoding="utf-8", errors="replace") if copy.is_file() else ""
                if sum(line in text for line in new) > len(new) / 2:
                    raise CommitRejected(N_("a release among its dependencies already holds the fix"), name)

    def _layout(self, fix: Fix, changes: Changes) -> Layout:
        text = cache(lambda path: changes.texts({path: changes.after[path]})[path])
        tests = _tests_to_run(fix, changes)
        usual = commands_for(tests, Files(frozenset(changes.after), text))
        if self.options.test:
            test = self.options.test.replace(TESTS_PLACEHOLDER, shlex.join(tests))
        elif usual:
            test = usual.test
        else:
            raise CommitRejected(N_("its test command cannot be worked out, so give --test"))
        prepare = self.options.prepare if self.options.prepare is not None else usual and usual.prepare
        return Layout(test, prepare or None)

    def _trial(self, case: Case, assertion: AnyAssertion, *, solved: bool) -> Trial:
        work = PlaySolution(case.solution if solved else None)
        trial = self.coordinator.trial(TrialSpec(replace(case, assertions=(assertion,)), self.conditions, work))
        if trial.outcome == "error":
            raise CommitRejected(N_("it cannot be graded on this machine"), trial.reason, by_machine=True)
        return trial

    def _prove_by_exit_code(self, candidate: Candidate, case: Case, layout: Layout, fix: Fix) -> Proven:
        command = Command.model_construct(kind="command", run=layout.test, timeout_seconds=TEST_SECONDS)
        if any(self._trial(case, command, solved=False).outcome == "pass" for _twice in range(2)):
            raise CommitRejected(N_("no test fails before it and passes after it"))
        if self._trial(case, command, solved=True).outcome != "pass":
            raise CommitRejected(N_("its tests give other results each time"))
        return Proven(candidate, layout, plain_task(candidate, fix, []), [], [])


def _tally(trial: Trial) -> Tally:
    return trial.assertions[0].tests or Tally(passed=0, total=0)


def _tests_to_run(fix: Fix, changes: Changes) -> list[str]:
    """Choose the test files that the commit changes, and some that are named after a source that it changes."""

    def subject(path: str) -> str:
        stem = posixpath.basename(path).partition(".")[0]
        return stem.removeprefix("test_").removesuffix("_test").strip("_")

    def tests_among(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if is_source(path) and changes.test_files.is_test(path)]

    subjects = {subject(edit.path) for edit in fix.sources}
    same_named = tests_among(path for path in changes.after if subject(path) in subjects)
    tests = tests_among(changes.hidden) + same_named[:_MOST_SAME_NAMED_TESTS]
    tests += [edit.path for edit in (*fix.tests, *fix.sources) if edit.path.endswith(".rs")]
    if tests:
        return sorted(set(tests))
    # As with mocha, where any file in test/ is one; or the commit changes only the tests' data.
    own = [path for path in changes.hidden if is_code(path) and not path.endswith((".py", ".go"))]
    return own or [path for path in changes.after if is_code(path) and changes.test_files.is_test(path)]


def _stable_tests(befores: Sequence[Tally], afters: Sequence[Tally]) -> tuple[list[str], list[str]]:
    """Return the tests that the fix makes pass, and those that pass throughout.

    One name stands for all parameters where it can.
    """
    before, before_again, after, after_again = (set(tally.passing) for tally in (*befores, *afters))
    stable = (after & after_again) - (before ^ before_again)
    unstable = {test.name for tally in afters for test in tally.failing} | (before ^ before_again)
    unstable_groups = set(map(without_parameters, unstable))
    groups: dict[str, bool] = defaultdict(bool)
    for name in afters[0].passing:
        if name in stable:
            group = name if without_parameters(name) in unstable_groups else without_parameters(name)
            groups[group] |= name not in before
    return [name for name in groups if groups[name]], [name for name in groups if not groups[name]]
