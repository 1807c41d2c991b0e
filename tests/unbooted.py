"""A DSH target, as far as the bench takes it before booting. `keys` are a target's, laid over the default one."""

import threading
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

from dsh_bench.agents.dsh.rows import ProfileRows
from dsh_bench.agents.factory import make_agent, take_snapshot
from dsh_bench.files.contents import Contents
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.model import TargetSpec
from dsh_bench.targets.difference import changed_parts
from dsh_bench.targets.recovery import Recovery
from dsh_bench.targets.stage import Stage
from dsh_bench.targets.target import resolve_target


def resolved(place, name=None, **keys):
    return resolve_target(place.project, name, TargetSpec.model_validate(keys))


def snapshot_of(place, name=None, **keys):
    with _scratch(place) as scratch:
        return take_snapshot(place.project, resolved(place, name, **keys), _contents(place), scratch)


def diffs_between(place, before, after):
    """The diff of each part that differs between two snapshots, by its name."""
    texts = Recovery(place.project, _contents(place), Redactor([]))
    return {change.field: change.diff for change in changed_parts(before, after, texts)}


def composed(place, name=None, **keys):
    """The `url` of its model, the `runtime`'s label, and the `rows` of the patch that the bench lays over its own.

    The real runtime lists the target's rows for this, which takes a tenth as long as booting it.
    """
    project, target, contents = place.project, resolved(place, name, **keys), _contents(place)
    with _scratch(place) as scratch, mock.patch("dsh_bench.agents.dsh.agent.native_cache", return_value=None):
        snapshot = take_snapshot(project, target, contents, scratch)
        stage = Stage(project, target.name, snapshot, contents, scratch.new_folder(), Redactor([]))
        with closing(make_agent(stage, target.route, scratch, Redactor([]), print)) as agent:
            rows = ProfileRows((stage.folder / "bench.yml").read_text(encoding="utf-8"))
            return SimpleNamespace(url=agent.url, runtime=agent.runtime, rows=rows)


def _scratch(place):
    return closing(Scratch(place.project.sandbox_root, threading.Event()))


def _contents(place):
    return Contents(place.base / "contents")
