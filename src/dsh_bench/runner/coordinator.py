"""Holds what one command owns: its suites, its budget, its stop signal and its store."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.util import find_spec

from dsh_bench.agents.factory import take_snapshot
from dsh_bench.cases.discovery import Catalog
from dsh_bench.cases.selection import catalog
from dsh_bench.errors import Interrupted, refuse
from dsh_bench.files.contents import Contents
from dsh_bench.i18n import _
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import Retry, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.runner import events
from dsh_bench.runner.dispatch import Budget, Dispatch, Halt, Job
from dsh_bench.runner.executor import Executor, ThreadExecutor
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import Target
from dsh_bench.trial.progress import Activity, Graded, Preparing, Retried, Started, TrialProgress
from dsh_bench.trial.spec import TrialResult, TrialSpec
from dsh_bench.trial.worker import Worker


class Coordinator(ExitStack):
    """Runs the trials that a workflow asks for, saves their results and emits their events."""

    def __init__(
        self,
        project: Project,
        emit: events.Emit = events.ignore,
        stop: threading.Event | None = None,
        budget: Budget | None = None,
    ) -> None:
        super().__init__()
        self.project, self.emit = project, emit
        self.stop, self.budget = stop or threading.Event(), budget or Budget()
        self.contents = Contents(project.store.contents_folder)
        self._snapshots: dict[str, Snapshot] = {}

    @cached_property
    def catalog(self) -> Catalog:
        return catalog(self.project)

    @cached_property
    def worker(self) -> Worker:
        return self.enter_context(Worker(self.project, self.contents, self.stop, self._tell_of_download))

    @cached_property
    def executor(self) -> Executor:
        if not self.project.cluster:
            return ThreadExecutor(self.worker)
        if not find_spec("distributed"):
            hint = _("install dsh-bench with the extra `cluster`, here and on the workers")
            raise refuse("--cluster", _("Dask is not installed"), hint)
        from dsh_bench.cluster.executor import ClusterExecutor  # Dask is an optional extra.

        executor = ClusterExecutor(self.project.cluster, self.worker, lambda text: self.emit(events.Notice(text)))
        return self.enter_context(executor)

    def width(self, jobs: int | None) -> int:
        return jobs or self.executor.slots

    def snapshot(self, target: Target, *, for_history: bool = False) -> Snapshot:
        """Take a target's snapshot, once, so that all of a command's suites test the same agent."""
        key = f"{target.name} {for_history} {target.spec.model_dump_json()}"
        if key not in self._snapshots:
            if not self._snapshots:
                self.project.store.create()
                self.enter_context(self.contents.in_use())
            scratch = self.worker.scratch
            self._snapshots[key] = take_snapshot(self.project, target, self.contents, scratch, for_history=for_history)
        return self._snapshots[key]

    def require_price(self, setup: Setup) -> None:
        if self.budget.limit_usd is not None and not self.project.price(setup.model):
            cause = _("no price is known for {model}", model=setup.model or setup.target)
            raise refuse("--budget", cause, _("add the model under `prices` in bench.yaml, or drop --budget"))

    def run(self, jobs: Iterable[Job], width: int = 1) -> Halt | None:
        """Carry the jobs out, `width` at a time. Returns why it stopped early, if it did."""
        next_job = partial(next, iter(jobs), None)
        return Dispatch(self.executor, width, self.stop, self.budget).run(next_job, ahead=True)

    def run_chosen(self, next_job: Callable[[], Job | None], width: int) -> Halt | None:
        """Carry out jobs that are each chosen by the results of those before."""
        return Dispatch(self.executor, width, self.stop, self.budget).run(next_job, ahead=False)

    def trial(self, spec: TrialSpec) -> Trial:
        """Run one trial, without recording it."""
        messages: list[TrialProgress | TrialResult] = []
        self.run([Job(spec, messages.append)])
        if not (messages and isinstance(messages[-1], TrialResult)):
            raise Interrupted
        return messages[-1].trial

    def recorded(self, spec: TrialSpec, recorder: Recorder, earlier: Trial | None = None) -> Job:
        """Make a job whose result is saved, and whose progress is emitted. It replaces an `earlier` error."""
        key = recorder.run, spec.case.id, spec.number
        retries = [*earlier.retries, Retry(reason=earlier.reason, cost_usd=earlier.cost_usd)] if earlier else []

        def save(result: TrialResult) -> Trial:
            trial = result.trial.model_copy(update={"retries": retries + result.trial.retries})
            setup, reported = recorder.run.card.setup, result.reported
            is_news = reported.tools is not None and setup.system_prompt is None
            as_sent = (reported.system_prompt or "") + (setup.loaded.text if setup.loaded else "")
            told = {"system_prompt": as_sent, "effort": reported.effort, "tools": reported.tools}
            recorder.save(spec.case.id, trial, result.artifacts, setup.model_copy(update=told) if is_news else None)
            return trial

        def listen(message: TrialProgress | TrialResult) -> None:
            match message:
                case Preparing():
                    self.emit(events.Notice(_("Preparing the dependencies of {case}, once.", case=spec.case.id)))
                case Started():
                    self.emit(events.TrialStarted(*key))
                case Activity():
                    self.emit(events.AgentActivity(*key, message.entry, message.usage, message.cost_usd))
                case Retried(pause=pause):
                    self.emit(events.TrialRetried(*key, message.reason, pause.seconds, pause.patience_s))
                case Graded():
                    save(message.result)
                case TrialResult():
                    self.emit(events.TrialFinished(*key, save(message)))

        return Job(spec, listen)

    def _tell_of_download(self, release: str) -> None:
        self.emit(events.Notice(_("Installing DSH {release} into the cache. This happens once.", release=release)))
