"""Choosing a lane's judge, and refusing a run that needs one and has none."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dsh_bench.cases.model import Case
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.judge.asking import Judge, JudgeModel
from dsh_bench.judge.routes import borrowed_judge, named_judge
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.confinement import Confinement
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import DshTarget, Target


def make_judge(
    project: Project,
    cases: Sequence[Case],
    target: Target | None,
    scratch: Scratch,
    redact: Redactor,
    confine: Callable[[list[Path]], Confinement],
    *,
    wanted: bool,
) -> Judge | None:
    """None when no case has a question for it, when it is not `wanted`, or when there is none to ask."""
    deciding = [(case, each.kind) for case in cases for each in case.assertions if each.judged]
    reviews = project.settings.llm_review_enabled and any(case.review for case in cases)
    named = named_judge(project) if wanted and (deciding or reviews) else None
    if deciding and not named:
        case, kind = deciding[0]
        cause = _("{kind} in the case {id} needs a judge", kind=kind, id=case.id)
        hint = _("set JUDGE_BASE_URL, JUDGE_MODEL_NAME and JUDGE_API_KEY, or `judge` in bench.yaml")
        raise refuse(case.source, cause, hint if wanted else _("drop --no-judge, or leave the case out with --case"))
    model: JudgeModel
    if route := named:
        from dsh_bench.judge.endpoint import EndpointJudge

        model = EndpointJudge(route, project.settings.judge.timeout_seconds, scratch.stop)
    elif wanted and reviews and isinstance(target, DshTarget) and (route := borrowed_judge(project, target)):
        from dsh_bench.judge.session import SessionJudge

        model = SessionJudge(project, route, target, scratch, redact, confine)
    else:
        return None
    where = route.base_url if named else route.provider
    return Judge(redact(f"{route.model} at {where}"), model, project.price(route.model), redact, scratch.stop)
