"""Pinning the run that others are compared with, in a file that can be committed."""

import json
from contextlib import suppress
from pathlib import Path

from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.store import Run, read_run
from dsh_bench.settings.project import Project

SUFFIX = ".baseline.json"


def baseline_file(project: Project, suite_id: str) -> Path:
    return project.suites_root / f"{suite_id}{SUFFIX}"


def pin(project: Project, suite_id: str, run_name: str = "latest") -> Run:
    run = project.store.find(run_name, suite_id)
    card = run.card
    if not card.complete or card.summary.errored_trials:
        cause = _("a baseline must be complete and free of errors")
        raise refuse(card.run_id, cause, _("finish it with `bench run {suite} --resume`", suite=suite_id))
    if card.filtered:
        raise refuse(
            card.run_id, _("a baseline must cover the whole suite"), _("run it without --case, --tag or --shard")
        )
    project.suites_root.mkdir(parents=True, exist_ok=True)
    write_atomically(baseline_file(project, suite_id), _pinned_text(card), durable=True)
    return run


def pinned(project: Project, suite_id: str) -> Run | None:
    """The stored run itself where this clone has it, since that one has its traces."""
    path = baseline_file(project, suite_id)
    if not path.exists():
        return None
    run = project.store.find(str(path), suite_id)
    stored = project.store.files(run.card.run_id, suite_id).scorecard
    with suppress(BenchError):  # The pin is enough, if the stored run is gone or damaged.
        if _pinned_text((whole := read_run(stored)).card) == _pinned_text(run.card):
            return whole
    return run


def _pinned_text(card: Scorecard) -> str:
    """Without output, answers and paths, except what a judge needs to grade an answer again."""
    small = card.model_copy(deep=True)
    small.setup.flags = {}
    for trial in (trial for case in small.cases for trial in case.trials):
        judged = any(result.judged for result in trial.assertions)
        trial.assertions = trial.assertions if judged else []
        trial.answer = trial.answer if judged else ""
        for result in (result for result in trial.assertions if not result.judged):
            result.detail = ""
        trial.reason, trial.retries, trial.sandbox_dir = trial.reason.partition("\n")[0], [], None
        trial.metrics = {name: value for name, value in trial.metrics.items() if name == "dsh.tree.steps"}
    body = small.model_dump(mode="json", exclude_defaults=True)
    return (
        json.dumps({"schema": card.schema_name, "version": card.version, **body}, indent=1, ensure_ascii=False) + "\n"
    )
