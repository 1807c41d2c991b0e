"""Finds out what a target really loads. DSH says so only in a request, so the target plays one free turn."""

import logging
from dataclasses import replace
from functools import partial

from dsh_bench.agents.base import RuntimeReport, Task
from dsh_bench.cases.model import Case
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import PATCH, WORKSPACE, Part, Snapshot
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.targets.routes import DEEPSEEK
from dsh_bench.targets.target import DEFAULT_MODEL
from dsh_bench.trial.run import run_trial
from dsh_bench.trial.spec import Conditions, RunAgent, TrialSpec
from dsh_bench.trial.worker import Worker

log = logging.getLogger(__name__)

_OF_THE_MODEL = ("baseUrl", "apiKeyEnv", "keyless", "effort", "maxTokens", "contextWindow")


def has_parts_to_load(snapshot: Snapshot) -> bool:
    is_stock = snapshot.value("profile") == "sdk" and not snapshot.named(PATCH) and not snapshot.named(WORKSPACE)
    return "dsh" in snapshot.by_name and not (is_stock and {"home", "plugins"}.isdisjoint(snapshot.by_name))


def inspect(worker: Worker, conditions: Conditions) -> RuntimeReport:
    """Return what the target loads. Raises a `BenchError`, with DSH's own words, if a declared part did not load."""
    reported = worker.once(("inspection", conditions), partial(_play_one_turn, worker, conditions))
    if reported.not_loaded:
        hint = _("repair it or take it out. List any other files that it needs under `readable`")
        raise BenchError(*(Problem(conditions.target, words, hint) for words in dict.fromkeys(reported.not_loaded)))
    return reported


def boot(worker: Worker, conditions: Conditions) -> None:
    """Start the agent once. Raises a `BenchError` if it refuses its settings, which it does only as it starts."""
    context = worker.context(conditions)
    assert context.agent
    with Sandbox(context.confinement, None) as sandbox:
        context.agent.start(sandbox, Task("", (), 0))


def _play_one_turn(worker: Worker, conditions: Conditions) -> RuntimeReport:
    snapshot = conditions.snapshot
    assert snapshot
    scripted = snapshot if snapshot.value("script") else _scripted(snapshot)
    case = Case("inspection", "", conditions.suite_folder, ("Do nothing.",), (), is_inspection=True)
    spec = TrialSpec(case, replace(conditions, snapshot=scripted, judge=None, reviews=False), RunAgent())
    result = run_trial(spec, worker)
    log.info("%s offers %s %s", conditions.target, result.reported.tools, result.trial.reason)
    if result.fault and result.reported.tools is None:
        place = f"{conditions.target}, DSH {snapshot.value('dsh')}, profile {snapshot.value('profile')}"
        hint = _("check the target's `profile`, `home` and `patches`, or try --dsh bundled")
        raise refuse(place, result.trial.reason, hint)
    return result.reported


def _scripted(snapshot: Snapshot) -> Snapshot:
    kept = tuple(part for part in snapshot.parts if part.name not in _OF_THE_MODEL)
    settings = {"script": "scripted-idle", "provider": DEEPSEEK, "model": DEFAULT_MODEL}
    without_model = Snapshot(parts=kept, roots=snapshot.roots, linked=snapshot.linked)
    return without_model.with_parts(Part.setting(name, value) for name, value in settings.items())
