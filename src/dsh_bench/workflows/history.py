"""Lists past runs, and where their setup changed."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from itertools import pairwise

from dsh_bench.cases.selection import catalog
from dsh_bench.compare.setups import setup_changes
from dsh_bench.errors import BenchError, Problem
from dsh_bench.results.history import PastRun, read_outline
from dsh_bench.settings.project import Project


@dataclass
class History:
    suites: dict[str, list[PastRun]] = field(default_factory=dict)
    """Oldest first."""
    left_out: int = 0
    unreadable: list[Problem] = field(default_factory=list)

    def document(self, *, with_cases: bool = True) -> dict[str, object]:
        runs = [run.document(with_cases=with_cases) for runs in self.suites.values() for run in runs]
        return {"runs": runs, "leftOut": self.left_out, "unreadable": list(map(asdict, self.unreadable))}


def history(project: Project, suite_id: str | None = None, last: int | None = None) -> History:
    """List the `last` runs of each suite, or all. A damaged scorecard hides no other."""
    paths = defaultdict(list)
    for path in project.store.paths(suite_id):
        paths[path.stem].append(path)
    if suite_id and not paths:
        catalog(project).find(suite_id)  # A misspelt name gets its suggestion.
    result = History()
    for name, newest_first in sorted(paths.items()):
        runs = []
        for path in reversed(newest_first[: last and last + 1]):  # One more, to tell whether the first differs.
            try:
                runs.append(PastRun(read_outline(path), path, []))
            except BenchError as error:
                result.unreadable += error.problems
        for before, after in pairwise(runs):
            if before.outline.setup != after.outline.setup:
                after.setup_changes = [each.field for each in setup_changes(before.outline.setup, after.outline.setup)]
        if runs:
            result.suites[name] = runs[-last:] if last else runs
        result.left_out += max(len(newest_first) - last, 0) if last else 0
    return result
