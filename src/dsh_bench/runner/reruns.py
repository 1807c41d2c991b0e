"""Making the snapshot that a stored run recorded ready to run again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from dsh_bench.cases.model import Case, Suite, workdir_hash
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import WORKING_FOLDER, Snapshot
from dsh_bench.results.store import Run, read_run
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.plans import check_on_workers, conditions_for
from dsh_bench.runner.version_1 import with_files_listed
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.recovery import Recovery
from dsh_bench.targets.target import resolve_target, target_names
from dsh_bench.targets.trust import Consent, is_local, require_trust
from dsh_bench.trial.spec import Conditions


def conditions_again(
    coordinator: Coordinator, suite: Suite, cases: Sequence[Case], run: Run, other: Run, consent: Consent
) -> Conditions:
    """Raises a `BenchError` that says why, if the snapshot cannot be had again. `other` is the run's counterpart."""
    project = coordinator.project
    if not run.card.setup.bench_version:
        raise refuse(run.card.run_id, _("its scorecard does not record its target"))
    require_trust(project, run, _trusted(coordinator, suite, other), consent)
    setup = with_files_listed(project, coordinator.contents, run.card.setup)
    for part in setup.snapshot.parts:
        if part.name == WORKING_FOLDER and part.digest != workdir_hash(cases):
            raise refuse(run.card.run_id, _("the files in the working folder changed"))
        if part.kind == "summary" and part.name != WORKING_FOLDER:
            cause = _("an earlier release recorded too little of {name} to run it again", name=part.name)
            raise refuse(run.card.run_id, cause, _("run the baseline again, and pin that run"))
    borrow_secrets(coordinator, setup)
    Recovery(project, coordinator.contents, redactor(project), setup).gather(setup)
    conditions = conditions_for(project, suite, cases, setup.target, setup.snapshot, reviewed=False)
    check_on_workers(coordinator, conditions, {}, None)
    return conditions


def borrow_secrets(coordinator: Coordinator, setup: Setup) -> None:
    """A setting that was stored redacted gets its secret from today's target of the same name."""
    if any(MARK in str(part.value) for part in setup.snapshot.parts):
        with suppress(BenchError):
            flags = validate(TargetSpec, {k: v for k, v in setup.flags.items() if MARK not in str(v)}, setup.target)
            coordinator.snapshot(resolve_target(coordinator.project, setup.target, flags))


def _trusted(coordinator: Coordinator, suite: Suite, other: Run) -> Iterator[Snapshot]:
    """The project's pin is trusted as its settings are."""
    project = coordinator.project
    with suppress(BenchError):
        yield read_run(project.pin_file(suite.id)).card.setup.snapshot
    if is_local(project, other):
        yield other.card.setup.snapshot
    for name in target_names(project):
        with suppress(BenchError):
            yield coordinator.snapshot(resolve_target(project, name), for_history=suite.has_history)
