"""Makes a run ready: its snapshot, its conditions, its scorecard, and the spec of each trial."""

import json
import platform
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from dsh_bench import __version__
from dsh_bench.agents.scripted.player import scripted_play
from dsh_bench.cases.model import Case, Suite, shared_fixture_hash
from dsh_bench.cases.selection import shard_of
from dsh_bench.checks.tool_behavior import ToolBehavior
from dsh_bench.checks.tool_names import DSH_TOOLS, closest_tool
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.judge.choice import JudgeChoice, choose_judge, named_judge
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import CaseResult, Scorecard, Shard
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import WORKING_FOLDER, Part, Snapshot
from dsh_bench.results.store import Run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import Target
from dsh_bench.trial.inspection import has_parts_to_load, inspect
from dsh_bench.trial.spec import Conditions, RunAgent, TrialSpec
from dsh_bench.trial.worker import Worker

_RUNS_REMEMBERED = 20


@dataclass(frozen=True)
class Plan:
    """A run that is ready to start or to go on."""

    suite: Suite
    cases: list[Case]
    conditions: Conditions
    run: Run
    keep: bool = False

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case.id: position for position, case in enumerate(self.suite.cases)}

    def spec(self, case: Case, number: int) -> TrialSpec:
        play, keep_as = None, None
        if script := self.run.card.setup.snapshot.text("script"):
            play = scripted_play(script, case.solution, case.mistake, self._positions[case.id])
        if self.keep:
            keep_as = self.run.card.run_id, self.suite.id, self.run.files.artifacts(case.id, number).stem
        return TrialSpec(case, self.conditions, RunAgent(play), number, keep_as)


def plan_run(
    coordinator: Coordinator, suite: Suite, cases: list[Case], target: Target, run_id: str, request: RunRequest
) -> Plan:
    """Plan a run of some cases on a target. All that can be found wrong without a model call is raised here."""
    project = coordinator.project
    snapshot = coordinator.snapshot(target, for_history=suite.has_history)
    snapshot = snapshot.with_parts(_run_parts(project, cases, request.timeout_s))
    conditions = conditions_for(project, suite, cases, target.name, snapshot, judged=request.judge)
    setup = check_on_workers(coordinator, conditions, target.flags, request.jobs)
    own = shard_of(cases, *request.shard) if request.shard else cases
    card = new_scorecard(suite, own, run_id, setup)
    card.repeat = request.repeat
    if request.shard:
        whole = {case.id: case.fingerprint for case in cases}
        filtered = len(cases) < len(suite.cases)
        card.shard = Shard(index=request.shard[0], count=request.shard[1], filtered=filtered, cases=whole)
    run = Run(card, project.store.files(run_id, suite.id))
    return Plan(suite, own, conditions, run, request.keep or project.settings.keep_sandboxes)


def _run_parts(project: Project, cases: list[Case], timeout_s: float | None) -> list[Part]:
    """Return the parts that the run gives the agent, besides its target's."""
    parts = [Part.setting("defaultTimeoutSeconds", project.settings.case_timeout_ms / 1000)]
    if timeout_s:
        parts.append(Part.setting("timeoutSeconds", float(timeout_s)))
    if shared := shared_fixture_hash(cases):
        parts.append(Part(name=WORKING_FOLDER, kind="summary", digest=shared))
    return parts


def conditions_for(
    project: Project,
    suite: Suite,
    cases: Sequence[Case],
    target: str,
    snapshot: Snapshot,
    *,
    judged: bool = True,
    reviewed: bool = True,
) -> Conditions:
    """Choose the conditions of some cases.

    A judge is chosen only if a case has a question for it. A run that needs one and has none is refused.
    """
    deciding = [(case, each.kind) for case in cases for each in case.assertions if each.judged]
    if deciding and not (judged and named_judge(project)):
        case, kind = deciding[0]
        cause = _("{kind} in the case {id} needs a judge", kind=kind, id=case.id)
        hint = _("set JUDGE_BASE_URL, JUDGE_MODEL_NAME and JUDGE_API_KEY, or `judge` in bench.yaml")
        raise refuse(case.source, cause, hint if judged else _("drop --no-judge, or leave the case out with --case"))
    reviews = judged and reviewed and project.settings.llm_review_enabled and any(case.review for case in cases)
    judge: JudgeChoice | None = choose_judge(project, snapshot) if deciding or reviews else None
    inherits_env = project.promptfoo.inherit_env or not any(case.shares_fixture for case in cases)
    return Conditions(suite.folder, target, snapshot, judge, reviews, inherits_env, suite.has_history)


def check_on_workers(
    coordinator: Coordinator, conditions: Conditions, flags: dict[str, str | list[str]], jobs: int | None
) -> Setup:
    """Have every worker make the conditions ready, and return the setup of the least confined one."""
    setups = coordinator.executor.ask_each(partial(check_on_worker, conditions=conditions, flags=flags))
    setup = min(setups, key=lambda setup: setup.confinement == "landlock")
    return setup.model_copy(update={"jobs": coordinator.width(jobs), "on_cluster": bool(coordinator.project.cluster)})


def check_on_worker(worker: Worker, conditions: Conditions, flags: dict[str, str | list[str]]) -> Setup:
    """Make the conditions ready on one worker, and describe how its trials would be run."""
    context = worker.context(conditions)
    ready, redact = context.agent, context.redact.for_configuration()
    assert ready
    loaded = inspect(worker, conditions).loaded if has_parts_to_load(ready.stage.snapshot) else None
    return Setup(
        loaded=loaded,
        target=conditions.target,
        flags=json.loads(redact.json(json.dumps(flags))),
        snapshot=ready.stage.snapshot,
        runtime=ready.runner.runtime,
        route=ready.route.source if ready.route else None,
        api_key_env=ready.route.key_env if ready.route else None,
        base_url=redact(ready.runner.url) if ready.runner.url else None,
        effort=ready.stage.spec.effort,
        judge=context.judge.name if context.judge else None,
        confinement=context.confinement.kind,
        platform=f"{sys.platform}-{platform.machine()}",
        bench_version=__version__,
    )


def new_scorecard(suite: Suite, cases: Sequence[Case], run_id: str, setup: Setup) -> Scorecard:
    return Scorecard(
        run_id=run_id,
        suite_id=suite.id,
        suite_title=suite.title,
        started_at=now(),
        filtered=len(cases) < len(suite.cases),
        setup=setup,
        cases=list(map(case_result, cases)),
    )


def case_result(case: Case) -> CaseResult:
    return CaseResult(
        id=case.id, title=case.title, fingerprint=case.fingerprint, input_fingerprint=case.input_fingerprint
    )


def require_real_tools(coordinator: Coordinator, plans: Sequence[Plan], baselines: Iterable[Setup]) -> None:
    """Refuse a rule about a tool that neither DSH, a target, a baseline nor a recent run of this suite has.

    So a case can outlive the plugin that it is about, and show what removing the plugin does.
    """
    plans = [plan for plan in plans if plan.run.card.setup.agent == "dsh"]
    cases = [case for plan in plans for case in plan.cases]
    unknown = {name for _place, rules in _rules(cases) for name in rules.named_tools} - DSH_TOOLS
    if not unknown:
        return
    real: set[str] = set()
    recent = islice(coordinator.project.store.runs(plans[0].suite.id), _RUNS_REMEMBERED)
    for setup in [*baselines, *(run.card.setup for run in recent)]:
        real |= set(setup.tools)
    for plan in plans:
        if unknown <= real:
            return
        reported = coordinator.executor.ask(partial(inspect, conditions=plan.conditions))
        real |= set(reported.tools or ())
    if problems := dict.fromkeys(_problems(cases, real | DSH_TOOLS)):
        raise BenchError(*problems)


def _rules(cases: Iterable[Case]) -> Iterator[tuple[str, ToolBehavior]]:
    for case in cases:
        for assertion in case.assertions:
            if isinstance(assertion, ToolBehavior):
                yield f"{case.source}: {case.id}: {assertion.kind}", assertion


def _problems(cases: Iterable[Case], real: set[str]) -> Iterator[Problem]:
    """Yield the rules that are misspelt or check nothing. A missing required tool just fails its trials."""
    for place, rules in _rules(cases):
        for name in sorted(rules.named_tools - real):
            cause = _('neither DSH, the target nor its baseline has a tool "{name}"', name=name)
            if meant := closest_tool(name, real):
                yield Problem(place, cause, _('did you mean "{name}"?', name=meant))
            elif name in rules.limited_tools:
                hint = _("its rule would check nothing: correct it, or also give a --target that has the tool")
                yield Problem(place, cause, hint)
