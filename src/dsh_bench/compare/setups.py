"""Lists the differences between two setups: their snapshots, what the runtime reported, and how they were run."""

from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import PLUGINS, Snapshot
from dsh_bench.targets.difference import SetupChange, Texts, changed_parts, text_diff

AS_SENT = "systemPrompt"
JOBS = "jobs"


def setup_changes(before: Setup, after: Setup, texts: Texts | None = None) -> list[SetupChange]:
    if bool(before.bench_version) != bool(after.bench_version):  # dsh-agent-bench recorded no setup.
        return _differing(
            "recordedBy", *("dsh-bench" if each.bench_version else each.target for each in (before, after))
        )
    one, other = before.snapshot, after.snapshot
    changes = changed_parts(_with_shared_plugins(one, other), _with_shared_plugins(other, one), texts)
    if before.tools and after.tools:
        changes = [change for change in changes if change.field != "effort"]
        changes += _differing("effort", before.effort, after.effort)
        removed, added = set(before.tools) - set(after.tools), set(after.tools) - set(before.tools)
        changes += _differing("tools", ", ".join(sorted(removed)) or None, ", ".join(sorted(added)) or None)
    old, new = before.system_prompt, after.system_prompt
    if old is not None and new is not None and old != new:
        changes.append(SetupChange(field=AS_SENT, change="edited", before=old, after=new, diff=text_diff(old, new)))
    changes += _differing("confinement", before.confinement, after.confinement)
    changes += _differing("judge", before.judge, after.judge)
    return changes + _differing(JOBS, str(before.jobs), str(after.jobs))


def _differing(field: str, before: str | None, after: str | None) -> list[SetupChange]:
    return [] if before == after else [SetupChange(field=field, before=before, after=after)]


def _with_shared_plugins(snapshot: Snapshot, other: Snapshot) -> Snapshot:
    """Drop the files of each plugin that `other` lacks. They would bury the setting `plugins`, which names it."""
    folders = tuple(f"{PLUGINS}/{name}/" for name in _plugins(snapshot) - _plugins(other))
    if not folders:
        return snapshot
    return Snapshot(parts=tuple(part for part in snapshot.parts if not part.name.startswith(folders)))


def _plugins(snapshot: Snapshot) -> set[str]:
    names = snapshot.value("plugins")
    return set(names) if isinstance(names, tuple) else set()
