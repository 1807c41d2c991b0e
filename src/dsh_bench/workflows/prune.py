"""Deletes old runs, to free their space."""

import contextlib
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from dsh_bench.errors import BenchError
from dsh_bench.files.contents import Contents
from dsh_bench.files.writer import remove
from dsh_bench.results.history import read_outline
from dsh_bench.results.recorder import is_running
from dsh_bench.results.snapshot import Snapshot
from dsh_bench.results.store import RunFiles, read_run
from dsh_bench.sandbox.scratch import kept_folder
from dsh_bench.settings.project import Project
from dsh_bench.targets.parts import package_files

# `scorecardRoot` can be a folder whose runs/ holds other things too, and those are not ours to delete.
_RUN_ID = re.compile(r"\d{14}-[0-9a-f]+")


@dataclass
class Pruned:
    runs: list[tuple[str, str]] = field(default_factory=list)
    """Run id and suite id."""
    freed_bytes: int = 0


def prune(project: Project, keep: int, *, dry_run: bool = False) -> Pruned:
    """Delete all but each suite's `keep` newest runs. A pinned run stays, as does one that is still going."""
    pins = [read_run(path).card for path in project.suites_root.glob(project.pin_file("*").name)]
    pinned = {(card.run_id, card.suite_id) for card in pins}
    seen: Counter[str] = Counter()
    result, sandboxes = Pruned(), project.sandbox_root
    for files in map(RunFiles, project.store.paths()):
        folder, suite_id = files.scorecard.parent, files.scorecard.stem
        if not _RUN_ID.fullmatch(folder.name):
            continue
        seen[suite_id] += 1
        confirming = any(is_running(RunFiles(path)) for path in files.confirmations.glob("*/candidate.json"))
        if seen[suite_id] <= keep or (folder.name, suite_id) in pinned or is_running(files) or confirming:
            continue
        result.runs.append((folder.name, suite_id))
        workspaces = kept_folder(sandboxes, folder.name)
        # The scorecard goes last, so that a prune that is stopped can be finished by the next.
        for path in (
            workspaces / suite_id,
            files.trials,
            files.confirmations,
            files.html,
            files.markdown,
            files.scorecard,
        ):
            result.freed_bytes += _size(path)
            if not dry_run:
                remove(str(path))
        if not dry_run:
            for emptied in (folder, workspaces):
                with contextlib.suppress(OSError):
                    emptied.rmdir()
    result.freed_bytes += _free_contents(project, [card.setup.snapshot for card in pins], set(result.runs), dry_run)
    return result


def _free_contents(project: Project, pinned: list[Snapshot], gone: set[tuple[str, str]], dry_run: bool) -> int:
    """Delete the stored files that no pin and no remaining run needs. A damaged scorecard may need any."""
    contents = Contents(project.store.contents_folder)
    staying = (path for path in project.store.paths() if (path.parent.name, path.stem) not in gone)
    try:
        snapshots = {
            *pinned,
            *(read_outline(path).setup.snapshot for path in staying if _RUN_ID.fullmatch(path.parent.name)),
        }
    except BenchError:
        return 0
    parts = {part for snapshot in snapshots for part in snapshot.parts}
    needed = {part.digest for part in parts}
    for part in parts:
        if part.kind == "package" and (listing := contents.whole(part.digest)):
            needed.update(file.digest for file in package_files(part, listing))
    return contents.sweep(needed, dry_run=dry_run)


def _size(path: Path) -> int:
    if path.is_dir() and not path.is_symlink():
        return sum(
            os.lstat(os.path.join(folder, name)).st_size for folder, _folders, names in os.walk(path) for name in names
        )
    return path.lstat().st_size if os.path.lexists(path) else 0
