"""Defines each tool as a class: its arguments, and what it does. Tools take names, never a command line or a path."""

import threading
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from dsh_bench.cases.selection import list_suites
from dsh_bench.compat import eval_pack_grading as packs
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.run import run_report
from dsh_bench.reports.why import why_report
from dsh_bench.runner.dispatch import Budget
from dsh_bench.runner.events import Emit
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.targets.target import target_names
from dsh_bench.workflows.compare import compare
from dsh_bench.workflows.confirm import ConfirmOptions, confirm
from dsh_bench.workflows.history import history
from dsh_bench.workflows.init import init
from dsh_bench.workflows.run import run as run_suites
from dsh_bench.workflows.why import why

_REPORT_BYTES = 20_000
RunId = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$", description="A run id, its prefix, or latest.")]
Dollars = Annotated[float, Field(ge=0, description="Start no trial once this many US dollars are spent.")]


@dataclass(frozen=True)
class CallContext:
    project: Project
    emit: Emit
    stop: threading.Event


class Tool(BaseModel, extra="forbid"):
    def call(self, context: CallContext) -> dict[str, Any]:
        raise NotImplementedError


class BenchSuites(Tool):
    """List the suites with their cases, and the targets that they can run on."""

    def call(self, context: CallContext) -> dict[str, Any]:
        suites = [suite.document() for suite in list_suites(context.project)]
        return {"suites": suites, "targets": target_names(context.project)}


class BenchInit(Tool):
    """Copy built-in suites into the project and write bench.yaml. Never overwrites."""

    suites: list[str] = []

    def call(self, context: CallContext) -> dict[str, Any]:
        return {
            key: list(map(context.project.relative, paths))
            for key, paths in asdict(init(context.project, self.suites)).items()
        }


class BenchRun(Tool):
    """Run a suite on a target and score it. It can take many minutes, and a live target costs money."""

    suite: str
    target: str | None = Field(default=None, description="A name from bench_suites. The scripted ones need no key.")
    cases: list[str] = Field(default=[], description="Case ids or globs.")
    repeat: int = Field(default=1, ge=1, le=100)
    resume: bool = Field(default=False, description="Go on with the latest incomplete run.")
    budget: Dollars | None = None

    def call(self, context: CallContext) -> dict[str, Any]:
        targets = [self.target] if self.target else []
        request = RunRequest(
            [self.suite], targets, cases=self.cases, repeat=self.repeat, resume=self.resume, budget_usd=self.budget
        )
        result = run_suites(context.project, request, context.emit, context.stop)
        answer: dict[str, Any] = {"exitCode": int(result.exit_code)}
        for run in result.runs[:1]:
            answer |= run.card.model_dump(mode="json", include={"run_id", "suite_id", "complete", "summary"})
            answer["report"] = markdown(run_report(run.card), _REPORT_BYTES)
        return answer


class BenchCompare(Tool):
    """Tell what got worse between two runs of a suite: by default the newest, and the baseline before it."""

    suite: str
    baseline: RunId | None = None
    candidate: RunId | None = None
    confirm: bool = Field(default=False, description="Run more trials until there is a verdict. This costs money.")
    budget: Dollars | None = None

    def call(self, context: CallContext) -> dict[str, Any]:
        compared = compare(context.project, self.suite, self.baseline, self.candidate)
        if self.confirm:
            compared = confirm(
                context.project, compared, ConfirmOptions(Budget(self.budget)), context.emit, context.stop
            )
        comparison = compared.comparison
        changed = [case for case in comparison.cases if case.change != "unchanged"]
        return {
            "exitCode": int(comparison.exit_code),
            "verdict": comparison.verdict,
            "passRateChange": comparison.pass_rate_change and comparison.pass_rate_change.model_dump(),
            "cases": [case.model_dump(include={"id", "change", "confirmed"}) for case in changed],
            "report": markdown(comparison_report(comparison), _REPORT_BYTES),
        }


class BenchWhy(Tool):
    """Find the change that causes a regression, by running mixes of the baseline and the candidate. It costs money."""

    suite: str
    case: str | None = Field(default=None, description="By default the three cases that got worst.")
    baseline: RunId | None = None
    candidate: RunId | None = None
    budget: Dollars | None = None

    def call(self, context: CallContext) -> dict[str, Any]:
        compared = compare(context.project, self.suite, self.baseline, self.candidate)
        found = why(
            context.project, compared, self.case, ConfirmOptions(Budget(self.budget)), context.emit, context.stop
        )
        answer = found.model_dump(mode="json", include={"causes", "behaviour", "trials"})
        return {"exitCode": int(found.exit_code), **answer, "report": markdown(why_report(found), _REPORT_BYTES)}


class BenchHistory(Tool):
    """List past runs with their totals, oldest first."""

    suite: str | None = None
    last: int = Field(default=20, ge=1)

    def call(self, context: CallContext) -> dict[str, Any]:
        return history(context.project, self.suite, self.last).document(with_cases=False)


class EvalPackLint(Tool):
    """Check an eval pack's manifest: {name, version, tasks: [{id, expected?}]}."""

    pack: Any

    def call(self, context: CallContext) -> dict[str, Any]:
        return packs.lint(self.pack)


class EvalGrade(Tool):
    """Tell whether two JSON values are equal. Key order is ignored, and array order is not."""

    actual: Any
    expected: Any

    def call(self, context: CallContext) -> dict[str, Any]:
        return packs.grade(self.actual, self.expected)


class EvalSummary(Tool):
    """Grade results and sum them up."""

    results: list[dict[str, Any]] = Field(description="[{id, actual, expected}]. One without `actual` has failed.")

    def call(self, context: CallContext) -> dict[str, Any]:
        for index, result in enumerate(self.results):
            if "expected" not in result:
                raise refuse(f"results[{index}].expected", _("is missing"), _("add this key"))
        return packs.summary(
            {str(each.get("id")): each["expected"] for each in self.results}, self.results, "eval_summary"
        )


class EvalPassAtK(Tool):
    """Work out pass@k for each task, and the mean."""

    sampling: list[dict[str, Any]] = Field(description="[{task_id, samples, correct}]")
    k: Any = Field(description="A whole number, from 1 to the samples.")

    def call(self, context: CallContext) -> dict[str, Any]:
        return packs.pass_at_k(self.sampling, self.k, "eval_pass_at_k")


TOOLS: dict[str, type[Tool]] = {
    "bench_suites": BenchSuites,
    "bench_init": BenchInit,
    "bench_run": BenchRun,
    "bench_compare": BenchCompare,
    "bench_why": BenchWhy,
    "bench_history": BenchHistory,
    "eval_pack_lint": EvalPackLint,
    "eval_grade": EvalGrade,
    "eval_summary": EvalSummary,
    "eval_pass_at_k": EvalPassAtK,
}
