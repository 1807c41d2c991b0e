"""Whether a target could run here, found out without a model call."""

from collections.abc import Iterator
from dataclasses import dataclass
from shlex import quote
from typing import Literal

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.selection import list_suites
from dsh_bench.errors import BenchError
from dsh_bench.i18n import _
from dsh_bench.reports.phrases import route_phrase, setup_line
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import NoCredentials
from dsh_bench.targets.target import DshTarget, Target, resolve_target
from dsh_bench.workflows.workbench import LaneOptions, Workbench


@dataclass(frozen=True)
class Finding:
    topic: Literal["credentials", "runtime", "confinement", "suites"]
    ok: bool
    detail: str


def doctor(project: Project, target_name: str | None = None, flags: TargetSpec | None = None) -> list[Finding]:
    findings = []
    try:
        target = resolve_target(project, target_name, flags)
        route = target.route if isinstance(target, DshTarget) else None
        detail = route_phrase(route.source, route.key_env, None) if route else _("a command brings its own")
        findings.append(Finding("credentials", True, detail))
    except NoCredentials as error:
        findings.append(Finding("credentials", False, str(error)))
        target = resolve_target(project, target_name, flags, keyless=True)
    with Workbench(project) as bench:
        findings += _try_target(bench, target)
    suites = list_suites(project)
    if broken := [suite.id for suite in suites if suite.problems]:
        return [
            *findings,
            Finding("suites", False, _("`bench suites` shows what is wrong with {names}", names=", ".join(broken))),
        ]
    return [*findings, Finding("suites", True, ", ".join(suite.id for suite in suites))]


def _try_target(bench: Workbench, target: Target) -> Iterator[Finding]:
    suite = Suite("doctor", "doctor", bench.project.suites_root)
    try:
        lane = bench.lane(suite, target, LaneOptions(judge=False))
        with Sandbox(lane.confinement, None) as sandbox:
            fault = lane.agent.start(sandbox, Case("doctor", "doctor", suite.folder, ("",), ())).boot_fault
            yield Finding(
                "runtime", not fault, lane.redact(fault.reason) if fault else setup_line(lane.agent.setup, route=False)
            )
            yield _try_confinement(sandbox)
    except BenchError as error:
        yield Finding("runtime", False, str(error))


def _try_confinement(sandbox: Sandbox) -> Finding:
    if not sandbox.confinement.policy:
        detail = _("Landlock is not available here, so the bench cannot confine the agent or hide the answers.")
        return Finding("confinement", False, detail)
    outside = sandbox.confinement.scratch.new_folder() / "probe"
    outside.touch()
    line = f"touch inside && ! cat {quote(str(outside))} && ! rm {quote(str(outside))}"
    if sandbox.run(line, 30).exit_code == 0:
        return Finding("confinement", True, _("Landlock: a read and a write outside the sandbox were refused"))
    return Finding("confinement", False, _("Landlock is on, but did not behave as expected"))
