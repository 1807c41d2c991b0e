"""Checking the names in tool rules against the tools that exist, before any model call."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from dsh_bench.cases.model import Case
from dsh_bench.checks.behavior import ToolBehavior
from dsh_bench.checks.tool_names import DSH_TOOLS, nearly
from dsh_bench.errors import BenchError, Problem
from dsh_bench.i18n import _
from dsh_bench.results.setup import Setup
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.inspection import inspect
from dsh_bench.runner.plans import Plan

_RUNS_REMEMBERED = 20


def require_real_tools(coordinator: Coordinator, plans: Sequence[Plan], baselines: Iterable[Setup]) -> None:
    """`plans` are one suite's. A tool is real if DSH ships it, or a target, a baseline or a recent run has it.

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
    """A required tool that is missing is no problem here, since its trials fail for all to see."""
    for place, rules in _rules(cases):
        for name in sorted(rules.named_tools - real):
            cause = _('neither DSH, the target nor its baseline has a tool "{name}"', name=name)
            if meant := nearly(name, real):
                yield Problem(place, cause, _('did you mean "{name}"?', name=meant))
            elif name in rules.limited_tools:
                hint = _("its rule would check nothing: correct it, or also give a --target that has the tool")
                yield Problem(place, cause, hint)
