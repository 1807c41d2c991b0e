"""Pins the run that others are compared with, in a file that can be committed."""

import json
from contextlib import suppress
from dataclasses import dataclass

from dsh_bench import limits
from dsh_bench.cases.model import Suite
from dsh_bench.cases.selection import catalog
from dsh_bench.compare.model import Strength
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import BenchError, refuse
from dsh_bench.files.contents import Contents
from dsh_bench.files.git import ignored_files, tracked_files
from dsh_bench.i18n import _
from dsh_bench.reasons import NO_REASON
from dsh_bench.redaction import MARK
from dsh_bench.results.history import read_outline
from dsh_bench.results.pool import Pool
from dsh_bench.results.pooling import StoredTrials
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import ENV
from dsh_bench.results.store import Run, read_run
from dsh_bench.settings.project import Project, settings_file
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.recovery import Recovery


@dataclass(frozen=True)
class Pinned:
    run: Run
    runs: int
    trials: int
    """Of the snapshot, that the pin holds."""
    strength: Strength | None
    """None for a scripted model, whose every trial is proof."""
    not_carried: list[str]
    """The parts whose text the pin lacks. Once one of them changes, a fresh clone cannot rerun the baseline."""
    not_cloned: list[str]
    """The files and folders of cases that git will not carry."""


def pin(project: Project, suite_id: str, run_name: str = "latest") -> Pinned:
    run = project.store.find(run_name, suite_id)
    card = run.card
    if not card.complete or card.summary.errored_trials:
        cause = _("a baseline must be complete and free of errors")
        raise refuse(card.run_id, cause, _("finish it with `bench run {suite} --resume`", suite=suite_id))
    if card.filtered:
        raise refuse(
            card.run_id, _("a baseline must cover the whole suite"), _("run it without --case, --tag or --shard")
        )
    small = _without_output(card)
    _pool(project, small)
    gate_strength = _strength(small)
    not_carried = _carry_texts(project, small.setup)
    head = {"schema": card.schema_name, "version": card.version}
    body = small.model_dump(mode="json", exclude_defaults=True, exclude_computed_fields=True)
    project.suites_root.mkdir(parents=True, exist_ok=True)
    text = json.dumps(head | body, indent=1, ensure_ascii=False) + "\n"
    write_atomically(project.pin_file(suite_id), text, durable=True)
    found = catalog(project)
    not_cloned = _not_cloned(project, found.find(suite_id)) if suite_id in found.project_ids else []
    runs = 1 + sum("/" not in source for source in small.pooled_runs)
    trials = sum(case.pool.measured for case in small.cases)
    return Pinned(run, runs, trials, gate_strength, not_carried, not_cloned)


def _pool(project: Project, card: Scorecard) -> None:
    """Add the trials of the snapshot's other runs, and those that only the present pin still has."""
    with suppress(BenchError):
        _keep_pinned_trials(card, read_run(project.pin_file(card.suite_id)).card)
    found = StoredTrials(project.store, card.suite_id).of(card)
    card.pooled_runs += found.sources
    for case in card.cases:
        if case.id in found.cases:
            case.pooled = (case.pooled or Pool()) + found.cases[case.id]


def _keep_pinned_trials(card: Scorecard, old: Scorecard) -> None:
    """Carry each unchanged case's trials over from an old pin of the same agent and judge."""
    same_agent = (card.setup.snapshot.id, card.setup.judge) == (old.setup.snapshot.id, old.setup.judge)
    sources = [old.run_id, *old.derived_from, *old.pooled_runs]
    is_in_it = card.run_id in (old.run_id, *old.pooled_runs)
    # Otherwise a run that was merged or regraded from the pin's would be counted twice.
    if not same_agent or card.pooled_runs or not (is_in_it or {card.run_id, *card.derived_from}.isdisjoint(sources)):
        return
    card.pooled_runs = [source for source in sources if source not in (card.run_id, *card.derived_from)]
    results = {(case.id, case.fingerprint): case for case in old.cases}
    for case in card.cases:
        if kept := results.get((case.id, case.fingerprint)):
            pool = kept.pool.without(case.pool) if is_in_it else kept.pool
            case.pooled = pool if pool.measured else None


def _strength(card: Scorecard) -> Strength | None:
    """Simulate gates against a pin, and refuse one that would guard no case."""
    # These load NumPy, which a plain run does not need.
    from dsh_bench.compare.likelihood import TrialCounts
    from dsh_bench.compare.simulation import strength

    pools = {case.id: case.pool for case in card.cases}
    found = None
    if any(pool.passed for pool in pools.values()):
        if card.setup.scripted:
            return None
        found = strength({case_id: TrialCounts(pool.passed, pool.failed) for case_id, pool in pools.items()})
    if not found or (len(found.unguarded) == len(pools) and not found.drop_found):
        cause = _("no case passes often enough for a gate to see it break")
        raise refuse(card.run_id, cause, _("pin an agent that passes some cases, or add cases that this one passes"))
    return found


def is_pinned(project: Project, card: Scorecard) -> bool:
    with suppress(BenchError):
        head = read_outline(project.pin_file(card.suite_id))
        return (head.run_id, head.setup.snapshot.id) == (card.run_id, card.setup.snapshot.id)
    return False


def read_pin(project: Project, suite_id: str) -> Run | None:
    """Read a suite's pin. Where this clone has the run itself, that is returned, since it has its traces."""
    path = project.pin_file(suite_id)
    if not path.exists():
        return None
    run = project.store.find(str(path), suite_id)
    run.card.is_pin = True
    with suppress(BenchError):  # The pin is enough, if the stored run is gone or damaged.
        whole = read_run(project.store.files(run.card.run_id, suite_id).scorecard)
        if _outcomes(whole.card) == _outcomes(run.card) and whole.card.setup.snapshot.id == run.card.setup.snapshot.id:
            whole.card.setup.texts |= run.card.setup.texts
            whole.card.is_pin, whole.card.pooled_runs = True, run.card.pooled_runs
            for case, as_pinned in zip(whole.card.cases, run.card.cases, strict=True):
                case.pooled = as_pinned.pooled
            return whole
    return run


def _outcomes(card: Scorecard) -> list[object]:
    return [(case.id, case.fingerprint, [trial.outcome for trial in case.trials]) for case in card.cases]


def _without_output(card: Scorecard) -> Scorecard:
    """Copy a scorecard without output, answers and paths, except what a judge needs to grade an answer again."""
    small = card.model_copy(deep=True)
    small.setup.flags = {}
    for trial in (trial for case in small.cases for trial in case.trials):
        if not any(result.judged for result in trial.assertions):
            trial.assertions, trial.answer = [each for each in trial.assertions if each.tests and not each.passed], ""
        for result in trial.assertions:
            if not result.judged:
                result.detail = NO_REASON
            if result.tests:
                for test in result.tests.failing:
                    test.message = NO_REASON
        trial.reason = trial.reason.first_line()
        trial.retries, trial.sandbox_dir = [], None
        trial.metrics = {name: value for name, value in trial.metrics.items() if name == "dsh.tree.steps"}
    return small


def _carry_texts(project: Project, setup: Setup) -> list[str]:
    """Give the setup the texts of the parts that git tracks, and no other. Returns the names of the rest."""
    tracked = tracked_files(project.root)
    recovery = Recovery(project, Contents(project.store.contents_folder), redactor(project), setup)
    setup.texts, left, room = {}, [], limits.PINNED_BYTES
    for part in setup.snapshot.parts:
        if part.kind not in ("file", "package"):
            continue
        # Git tracks a link, and not the file that it leads to.
        is_tracked = project.relative(project.path(part.label).resolve()) in tracked
        text = recovery.text(part) if part.kind == "file" and is_tracked else None
        if text is not None and (size := len(text.encode())) <= min(limits.PINNED_PART_BYTES, room):
            setup.texts[part.digest], room = text, room - size
        else:
            left.append(part.label)
    if left:
        setup.system_prompt = None  # It may quote them.
    settings = settings_file(project.root)
    if not (settings and settings.name in tracked and setup.target in project.own_targets):
        variables = setup.snapshot.named(ENV)
        hidden = (part.model_copy(update={"value": MARK}) for part in variables if part.kind == "setting")
        setup.snapshot = setup.snapshot.with_parts(hidden)
    return list(dict.fromkeys(left))


def _not_cloned(project: Project, suite: Suite) -> list[str]:
    """List what cases need and git will not carry: ignored files, which a fingerprint counts, and empty folders."""
    own = (case for case in suite.cases if not case.shares_fixture)
    trees = [tree for case in own for tree in (case.fixture, case.expect, case.hidden) if tree]
    files = [project.relative(tree.root / member.path) for tree in trees for member in tree.files]
    folders = [project.relative(tree.root / path) + "/" for tree in trees for path in tree.empty_folders]
    return [*ignored_files(project.root, files), *folders]
