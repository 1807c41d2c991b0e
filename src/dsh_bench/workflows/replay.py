"""Making a lane for the target that a run recorded, from its stored prompts and patches."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from dsh_bench.agents.dsh.releases import release_name
from dsh_bench.agents.dsh.runtime import find_runtime
from dsh_bench.agents.factory import missing_release
from dsh_bench.cases.model import Case, Suite
from dsh_bench.compare.setups import given_changes
from dsh_bench.documents.schema import validate
from dsh_bench.documents.text import read_text
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.record import digest
from dsh_bench.results.setup import Setup, StoredFile
from dsh_bench.results.store import Run
from dsh_bench.runner.lane import Lane
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project, anchored
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.routes import route_from
from dsh_bench.targets.target import DshTarget, SourceFile, Target, target_from
from dsh_bench.targets.trust import Consent, recorded_program, require_trust
from dsh_bench.workflows.workbench import LaneOptions, Workbench


def replay_lane(
    bench: Workbench,
    suite: Suite,
    cases: Sequence[Case],
    run: Run,
    other: Run,
    consent: Consent,
    installing: Callable[[str], None] = lambda _release: None,
) -> Lane:
    """Raises a `BenchError` that says why, if the recorded target cannot be had again."""
    project, recorded = bench.project, run.card.setup
    if not recorded.bench_version:
        raise refuse(run.card.run_id, _("its scorecard does not record its target"))
    require_trust(project, run, other, consent)
    target = _recorded_target(project, recorded)
    options = LaneOptions(timeout_s=recorded.timeout_seconds, reviews=False)
    if isinstance(target, DshTarget):
        target = replace(target, dsh=_recorded_runtime(bench, recorded))
    if release := missing_release(target):
        installing(release)
    lane = bench.lane(suite, target, options, cases)
    lane.agent.setup.default_timeout_seconds = recorded.default_timeout_seconds
    if changed := [
        change.field for change in given_changes(recorded, lane.agent.setup) if change.field != "confinement"
    ]:
        raise refuse(
            run.card.run_id, _("the target has changed since this run began: {fields}", fields=", ".join(changed))
        )
    return lane


def _recorded_runtime(bench: Workbench, setup: Setup) -> str:
    """The recorded program while it is still that version, else that release. A version is never taken as a path.

    The version is asked first, since an upgraded DSH may refuse the very patches that are to be replayed.
    """
    project, version = bench.project, setup.dsh_version or ""
    if program := recorded_program(project, setup):
        with suppress(BenchError):
            runtime = find_runtime(project, str(program), prefer_own=False)
            reply = runtime.ask(["--version"], bench.scratch.new_folder(), redactor(project))
            if re.findall(r"\d+\.\d+\S*", reply.stdout)[:1] == [version]:
                return str(program)
    return release_name(version)


def _recorded_target(project: Project, setup: Setup) -> Target:
    """Values that scorecards never hold, such as `env`, come from today's target of the same name."""
    recorded = {
        "command": setup.command,
        "profile": setup.profile,
        "home": setup.home,
        "model": setup.model,
        "effort": setup.effort_asked,
        "maxTokens": setup.max_tokens,
        "readable": setup.readable,
        "writable": setup.writable,
    }
    if setup.route == "target":
        recorded |= {"provider": setup.provider, "baseUrl": setup.base_url, "apiKeyEnv": setup.api_key_env}
    today = project.settings.targets.get(setup.target, TargetSpec.model_construct())
    known = today.model_dump(by_alias=True)
    recorded = {
        key: known[key] if isinstance(value, str) and MARK in value else value for key, value in recorded.items()
    }
    if setup.agent == "command":
        if not recorded["command"]:
            raise refuse(setup.target, _("its command held a secret, so it was not stored"))
        recorded["apiKeyEnv"] = today.api_key_env
    spec = anchored(validate(TargetSpec, recorded | {"env": today.env}, setup.target), project.root)
    route = (
        route_from(project, setup.route, spec, setup.provider) if setup.agent == "dsh" and not setup.scripted else None
    )
    target = target_from(project, setup.target, spec, route)
    if not isinstance(target, DshTarget):
        return target
    return replace(
        target,
        persona=_restored(project, setup.persona) if setup.persona else None,
        patches=tuple(_restored(project, patch) for patch in setup.patches),
    )


def _restored(project: Project, file: StoredFile) -> SourceFile:
    """The stored text. If a secret was taken out of that, the file on disk, while it is still the same."""
    path = project.path(file.path)
    if digest(file.content) == file.hash:
        return SourceFile(path, file.content)
    if path.is_file() and digest(text := read_text(path)) == file.hash:
        return SourceFile(path, text)
    raise refuse(file.path, _("it has been edited, and its stored copy lacks a secret that it held"))
