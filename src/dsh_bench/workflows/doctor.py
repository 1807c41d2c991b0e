"""Finds out whether a target could run here, without a model call."""

from dataclasses import dataclass
from shlex import quote
from typing import Literal

from dsh_bench.agents.base import Task
from dsh_bench.agents.dsh.own_sandbox import NO_BACKEND, is_relied_on, lacks_backend
from dsh_bench.agents.factory import take_snapshot
from dsh_bench.cases.selection import list_suites
from dsh_bench.errors import BenchError
from dsh_bench.i18n import N_, _, worded
from dsh_bench.reports.phrases import loaded_lines, route_phrase, setup_line
from dsh_bench.runner.plans import check_on_worker
from dsh_bench.runner.request import RunRequest
from dsh_bench.sandbox.confinement import GUARDS_SIGNALS, GUARDS_TRUNCATION, landlock_abi
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.routes import PUBLIC_URL, NoCredentials
from dsh_bench.targets.target import Target, resolve_target
from dsh_bench.trial.spec import Conditions
from dsh_bench.trial.worker import Worker
from dsh_bench.workflows.own_agent import left_out_notices

_TMP = {
    "private": N_("Each trial has its own /tmp."),
    "shared": N_("Trials share the machine's /tmp, since it gives them no mounts of their own."),
    "append-only": N_(
        "Trials can add files to /tmp but not read them, as it holds the answers. Move the project and sandboxRoot out."
    ),
    "closed": N_("Trials cannot use /tmp, since it holds the answers. Move the project and sandboxRoot out."),
}


@dataclass(frozen=True)
class Diagnosis:
    topic: Literal["credentials", "runtime", "loaded", "confinement", "suites"]
    ok: bool
    detail: str


def doctor(project: Project, target_name: str | None = None, flags: TargetSpec | None = None) -> list[Diagnosis]:
    lacks_key = None
    try:
        target = resolve_target(project, target_name, flags)
    except NoCredentials as error:
        lacks_key, target = error, resolve_target(project, target_name, flags, keyless=True)
    with Worker(project) as worker:
        url, findings = _try_target(worker, target)
    if lacks_key:
        credentials = Diagnosis("credentials", False, str(lacks_key))
    elif route := target.route:
        url = url or route.base_url or (PUBLIC_URL if route.is_deepseek else "")
        credentials = Diagnosis("credentials", True, route_phrase(route.source, route.key_env, redactor(project)(url)))
    else:
        credentials = Diagnosis("credentials", True, _("a command brings its own"))
    findings.insert(0, credentials)
    request = RunRequest(targets=[target.name], flags=flags)
    findings[2:2] = [Diagnosis("loaded", True, notice) for notice in left_out_notices(project, request, [target])]
    suites = list_suites(project)
    if broken := [suite.id for suite in suites if suite.problems]:
        return [
            *findings,
            Diagnosis("suites", False, _("`bench suites` shows what is wrong with {names}", names=", ".join(broken))),
        ]
    return [*findings, Diagnosis("suites", True, ", ".join(suite.id for suite in suites))]


def _try_target(worker: Worker, target: Target) -> tuple[str | None, list[Diagnosis]]:
    """Boot a target. Returns the URL that its model would be reached at, and how that went."""
    try:
        snapshot = take_snapshot(worker.project, target, worker.contents, worker.scratch)
        conditions = Conditions(worker.project.suites_root, target.name, snapshot)
        context, setup = worker.context(conditions), check_on_worker(worker, conditions, {})
        with Sandbox(context.confinement, None) as sandbox:
            assert context.agent
            fault = context.agent.start(sandbox, Task("doctor", (), 0)).boot_fault
            detail = worded(context.redact(fault.reason)) if fault else setup_line(setup, route=False)
            env = context.agent.stage.env
            lacks_shell = not target.spec.command and is_relied_on(env, scripted=setup.scripted) and lacks_backend()
            detail = f"{detail}. {NO_BACKEND.worded()}" if lacks_shell else detail
            runtime = Diagnosis("runtime", not (fault or lacks_shell), detail)
            loaded = [Diagnosis("loaded", True, line) for line in loaded_lines(setup, 1000)]
            return setup.base_url, [runtime, *loaded, _try_confinement(sandbox)]
    except BenchError as error:
        return None, [Diagnosis("runtime", False, redactor(worker.project)(str(error)))]


def _try_confinement(sandbox: Sandbox) -> Diagnosis:
    confinement = sandbox.confinement
    if not confinement.policy:
        return Diagnosis(
            "confinement",
            False,
            _("Landlock is not available here, so the bench cannot confine the agent or hide the answers."),
        )
    outside = confinement.scratch.new_folder() / "probe"
    outside.touch()
    line = f"touch inside && ! cat {quote(str(outside))} && ! rm {quote(str(outside))}"
    if not sandbox.slash_tmp.is_restricted:
        line += ' && file=$(mktemp /tmp/dsh-bench-XXXXXX) && cat "$file" && rm "$file"'
    if sandbox.run(line, 30).exit_code:
        return Diagnosis("confinement", False, _("Landlock is on, but did not behave as expected"))
    sentences = [_("Landlock: a read and a write outside the sandbox were refused."), _(_TMP[confinement.tmp])]
    if landlock_abi() < GUARDS_TRUNCATION:
        sentences.append(_("Before Linux 6.2, `truncate` can still empty your files."))
    if landlock_abi() < GUARDS_SIGNALS:
        sentences.append(_("Before Linux 6.12, signals are not confined."))
    return Diagnosis(
        "confinement", not sandbox.slash_tmp.is_restricted and landlock_abi() >= GUARDS_TRUNCATION, " ".join(sentences)
    )
