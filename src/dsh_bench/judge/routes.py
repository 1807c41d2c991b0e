"""Which model judges."""

from dataclasses import replace

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.settings.project import Project
from dsh_bench.targets.routes import (
    ACCOUNT,
    DEEPSEEK,
    OPENAI_COMPATIBLE,
    Route,
    deepseek_route,
    key_in,
    required_key,
    url_in,
)
from dsh_bench.targets.target import DEFAULT_MODEL, DshTarget, Target


def named_judge(project: Project) -> Route | None:
    """The one in `judge:`, else the one in JUDGE_*."""
    spec = project.settings.judge
    if spec.base_url:
        url, key_env, key, model = spec.base_url, spec.api_key_env, required_key(project, spec.api_key_env), spec.model
    else:
        key_env = spec.api_key_env or "JUDGE_API_KEY"
        url, key = url_in(project, "JUDGE_BASE_URL") or "", key_in(project, key_env)
        model = spec.model or project.variable("JUDGE_MODEL_NAME")
    if not (url or key or model):
        return None
    if not (url and model):
        hint = _("set JUDGE_BASE_URL, JUDGE_MODEL_NAME and JUDGE_API_KEY, or `judge` in bench.yaml")
        raise refuse("JUDGE_MODEL_NAME" if url else "JUDGE_BASE_URL", _("the judge needs both a URL and a model"), hint)
    return Route("target", OPENAI_COMPATIBLE, url, key_env, key, model=model)


def borrowed_judge(project: Project, target: Target) -> Route | None:
    """The target's own key or login, only where the code goes to DeepSeek already."""
    if not (isinstance(target, DshTarget) and target.route.is_deepseek):
        return None
    route: Route | None = target.route
    provider = project.settings.llm_provider or target.route.provider
    if provider != target.route.provider:
        route = deepseek_route(project, provider) if provider in (DEEPSEEK, ACCOUNT) else None
    if not route:
        cause = _("there is no key or login for the provider {provider}", provider=provider)
        raise refuse("llmProvider", cause, _("remove it, or name another judge with JUDGE_*"))
    return replace(route, model=project.settings.llm_model or DEFAULT_MODEL)
