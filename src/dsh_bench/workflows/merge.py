"""Joins the shards of a run."""

import shutil
from collections import defaultdict
from collections.abc import Sequence

from dsh_bench.compare.setups import setup_changes
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.results.recorder import Recorder
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.results.store import Run, new_run_id
from dsh_bench.runner.runs import finish
from dsh_bench.settings.project import Project
from dsh_bench.targets.trust import is_local
from dsh_bench.workflows.run import RunResult


def merge(project: Project, names: Sequence[str]) -> RunResult:
    """Write one new run for each suite among the parts.

    The cases of a missing part are `not-run`, and the run is incomplete.
    """
    by_suite = defaultdict(list)
    for part in map(project.store.find, names):
        by_suite[part.card.suite_id].append(part)
    for parts in by_suite.values():
        _require_one_run(parts)
    project.store.create()
    run_id = new_run_id()
    return RunResult([_join(project, parts, run_id) for parts in by_suite.values()])


def _require_one_run(parts: list[Run]) -> None:
    first, seen = _best_described(parts).card, set()
    for part in parts:
        card, place = part.card, part.files.scorecard
        if not (card.shard and first.shard):
            raise refuse(
                place if first.shard else first.run_id,
                _("this run is not a shard"),
                _("make the parts with --shard I/N"),
            )
        hint = _("run every part with the same files, settings and flags")
        differing = [change.field for change in setup_changes(first.setup, card.setup)]
        if card.repeat != first.repeat:
            differing.append("repeat")
        if differing:
            raise refuse(
                place, _("its setup differs from the other parts': {fields}", fields=", ".join(differing)), hint
            )
        if (card.shard.count, card.shard.cases) != (first.shard.count, first.shard.cases):
            raise refuse(place, _("it was split from other cases, or into another number of parts"), hint)
        if card.shard.index in seen:
            raise refuse(place, _("part {shard} is given twice", shard=card.shard), _("keep one of the two"))
        seen.add(card.shard.index)


def _best_described(parts: list[Run]) -> Run:
    """Pick a part that recorded its system prompt, which one that never reached its model has not."""
    return max(parts, key=lambda part: part.card.setup.system_prompt is not None)


def _join(project: Project, parts: list[Run], run_id: str) -> Run:
    first = _best_described(parts).card
    assert first.shard
    results = {case.id: case for part in parts for case in part.card.cases}
    card = first.model_copy(
        update={
            "run_id": run_id,
            "started_at": min(part.card.started_at for part in parts),
            "filtered": first.shard.filtered,
            "shard": None,
            "derived_from": [part.card.run_id for part in parts],
            "imported": not all(is_local(project, part) for part in parts),
            "cases": [
                results.get(name) or CaseResult(id=name, fingerprint=mark) for name, mark in first.shard.cases.items()
            ],
        }
    )
    recorder = Recorder(run := Run(card, project.store.files(run_id, card.suite_id)))
    for part in parts:
        for key in ((case.id, trial.number) for case in part.card.cases for trial in case.trials):
            if (stored := part.files.artifacts(*key)).is_file() and not stored.is_symlink():
                shutil.copyfile(stored, run.files.artifacts(*key))
    given = {part.card.shard.index for part in parts if part.card.shard and part.card.complete}
    lacking = [f"{index}/{first.shard.count}" for index in range(1, first.shard.count + 1) if index not in given]
    finish(recorder, Reason("shards-missing", parts=", ".join(lacking)))
    return run
