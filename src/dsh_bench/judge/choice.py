"""Chooses which model judges, and makes the judge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_bench.errors import refuse
from dsh_bench.files.contents import Contents
from dsh_bench.i18n import _
from dsh_bench.judge.asking import Judge, JudgeModel
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import (
    ACCOUNT,
    DEEPSEEK,
    OPENAI_COMPATIBLE,
    Route,
    deepseek_routes,
    pair_in,
    required_key,
    restore_route,
)
from dsh_bench.targets.stage import spec_of
from dsh_bench.targets.target import DEFAULT_MODEL


@dataclass(frozen=True)
class JudgeChoice:
    lender: Snapshot | None = None
    """The agent whose key or login the judge borrows. Without one, it is the judge that the settings name."""


def choose_judge(project: Project, snapshot: Snapshot) -> JudgeChoice | None:
    """Choose the judge that the settings name, or else one that borrows the agent's key or login.

    A key is borrowed only where the code goes to DeepSeek already.
    """
    if named_judge(project):
        return JudgeChoice()
    lends = snapshot.value("provider") in (DEEPSEEK, ACCOUNT) and not snapshot.value("script")
    return JudgeChoice(snapshot) if lends else None


def named_judge(project: Project) -> Route | None:
    """Return the route to the judge that `judge:` names, or else to the one that JUDGE_* names."""
    spec = project.settings.judge
    url: str | None
    if spec.base_url:
        url, key_env, key, model = spec.base_url, spec.api_key_env, required_key(project, spec.api_key_env), spec.model
    else:
        key_env = spec.api_key_env or "JUDGE_API_KEY"
        url, key = pair_in(project, "JUDGE_BASE_URL", key_env)
        model = spec.model or project.variable("JUDGE_MODEL_NAME")
    if not (url or key or model):
        return None
    if not (url and model):
        hint = _("set JUDGE_BASE_URL, JUDGE_MODEL_NAME and JUDGE_API_KEY, or `judge` in bench.yaml")
        raise refuse("JUDGE_MODEL_NAME" if url else "JUDGE_BASE_URL", _("the judge needs both a URL and a model"), hint)
    return Route("target", OPENAI_COMPATIBLE, url, key_env, key, model=model)


def make_judge(
    project: Project,
    choice: JudgeChoice,
    target: str,
    contents: Contents,
    scratch: Scratch,
    redact: Redactor,
    confine: Callable[[list[Path]], Confinement],
) -> Judge:
    model: JudgeModel
    if choice.lender:
        from dsh_bench.judge.session import SessionJudge  # It loads the DSH SDK, which is slow.

        spec = spec_of(project, target, choice.lender, contents)
        route = _borrowed(project, restore_route(project, spec, keyless=bool(choice.lender.value("keyless"))))
        model, where = SessionJudge(project, route, choice.lender, contents, scratch, redact, confine), route.provider
    else:
        from dsh_bench.judge.endpoint import EndpointJudge  # It loads `openai`, which takes 0.3 s.

        named = named_judge(project)
        assert named
        route = named
        model, where = EndpointJudge(route, project.settings.judge.timeout_seconds, scratch.stop), route.base_url or ""
    return Judge(redact(f"{route.model} at {where}"), model, project.price(route.model), redact, scratch.stop)


def _borrowed(project: Project, lent: Route) -> Route:
    """Return the judge's route on the agent's key or login, after applying `llmProvider` and `llmModel`."""
    route: Route | None = lent
    provider = project.settings.llm_provider or lent.provider
    if provider != lent.provider:
        routes = deepseek_routes(project, TargetSpec(provider=provider))
        route = next((each for each in routes if each.provider == provider), None)
    if not route:
        cause = _("there is no key or login for the provider {provider}", provider=provider)
        raise refuse("llmProvider", cause, _("remove it, or name another judge with JUDGE_*"))
    return replace(route, model=project.settings.llm_model or DEFAULT_MODEL)
