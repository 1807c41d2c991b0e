"""Compares two snapshots, part by part."""

from collections.abc import Iterable, Iterator
from typing import Literal, Protocol

from dsh_bench.errors import listed
from dsh_bench.results.artifacts import hunks
from dsh_bench.results.record import Record
from dsh_bench.results.snapshot import ENV, HOME, PATCH, PERSONA, WORKING_FOLDER, Part, Snapshot, is_under

_MOST_DIFFS = 50


class SetupChange(Record):
    field: str
    """A setting's name, or the path of a file."""
    change: Literal["set", "added", "removed", "edited", "run-bit", "unlisted"] = "set"
    """`set` has the values before and after. `unlisted` files were recorded only as a whole, or not at all."""
    before: str | None = None
    after: str | None = None
    diff: str | None = None


class Texts(Protocol):
    """A source of the contents of parts."""

    def text(self, part: Part) -> str | None: ...

    def files_of(self, package: Part) -> list[Part] | None: ...


def changed_parts(before: Snapshot, after: Snapshot, texts: Texts | None = None) -> list[SetupChange]:
    """List the parts that differ. With `texts`, each changed file has its diff, where both versions can be found."""
    if before.id == after.id:
        return []
    pairs = list(_differing(_comparable(before, after), _comparable(after, before), texts))
    changes = (_change(old, new, texts if index < _MOST_DIFFS else None) for index, (old, new) in enumerate(pairs))
    # One file can be two parts, such as a persona that lies in a readable folder.
    return list({(change.field, change.change): change for change in changes}.values())


def labels(changes: Iterable[SetupChange]) -> str:
    """Name the first few changes in one line."""
    return listed([change.field for change in changes], 10)


def text_diff(before: str, after: str) -> str:
    return "\n".join(hunks(before, after, context=0))


def _comparable(snapshot: Snapshot, other: Snapshot) -> list[Part]:
    """List a snapshot's parts, without those for which the other side has only a summary."""
    summaries = [part.name for part in other.parts if part.kind == "summary" and part.name not in snapshot.by_name]
    return [part for part in snapshot.parts if not any(_summarises(name, part) for name in summaries)]


def _summarises(summary: str, part: Part) -> bool:
    if summary.startswith(ENV):
        return part.name.startswith(ENV)
    if summary == HOME:
        return is_under(part.name, HOME)
    has_role = part.name == PERSONA or part.name.startswith((PATCH, HOME))
    return summary != WORKING_FOLDER and part.kind in ("file", "link", "package") and not has_role


def _differing(before: list[Part], after: list[Part], texts: Texts | None) -> Iterator[tuple[Part | None, Part | None]]:
    old, new = ({part.name: part for part in parts} for parts in (before, after))
    for name in old | new:
        one, other = old.get(name), new.get(name)
        if one and other and one.identity == other.identity:
            continue
        if texts and one and other and one.kind == other.kind == "package" and one.value == other.value:
            old_files, new_files = texts.files_of(one), texts.files_of(other)
            if old_files and new_files:  # It was edited where it is installed.
                yield from _differing(old_files, new_files, None)
                continue
        yield one, other


def _change(old: Part | None, new: Part | None, texts: Texts | None) -> SetupChange:
    part = new or old
    assert part
    if part.kind == "summary":
        return SetupChange(field=part.label, change="edited" if old and new else "unlisted")
    if part.kind != "file":
        before, after = _shown(old), _shown(new)
        return SetupChange(field=part.label, change="edited" if before == after else "set", before=before, after=after)
    change = SetupChange(field=part.label, before=old.label if old else None, after=new.label if new else None)
    if old and new:
        change.change = "run-bit" if old.digest == new.digest else "edited"
    else:
        change.change = "added" if new else "removed"
    if texts and change.change != "run-bit":
        before, after = (texts.text(side) if side else "" for side in (old, new))
        change.diff = None if before is None or after is None else text_diff(before, after)
    return change


def _shown(part: Part | None) -> str | None:
    if part is None:
        return None
    if part.value is None:
        return part.path
    if isinstance(part.value, tuple):
        return ", ".join(part.value)
    return f"{part.value:g}" if isinstance(part.value, float) else str(part.value)
