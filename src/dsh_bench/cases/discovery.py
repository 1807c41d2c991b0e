"""Finds the suites of a project, and the built-in ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dsh_bench.cases import native
from dsh_bench.cases.commits import Repository
from dsh_bench.cases.model import Suite
from dsh_bench.compat import eval_packs, promptfoo_datasets
from dsh_bench.errors import BenchError, Problem, refuse, suggest
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _
from dsh_bench.settings.project import BUILT_IN


@dataclass
class _LazySuite:
    """A suite whose cases are read only when they are needed."""

    suite: Suite
    read_cases: Callable[[], None] | None

    def load(self) -> Suite:
        suite = self.suite
        if self.read_cases:
            with native.collect_problems(suite.problems):
                self.read_cases()
            self.read_cases = None
            counts = Counter(case.id for case in suite.cases)
            for case in suite.cases:
                if counts[case.id] > 1:
                    cause = _('another case also has the id "{id}"', id=case.id)
                    suite.problems.append(Problem(str(case.source), cause, _("give each its own id")))
            if not suite.cases and not suite.problems:
                hint = _("add one with `bench new {suite}/my-case`", suite=suite.id)
                suite.problems.append(Problem(str(suite.folder), _("the suite has no cases"), hint))
        return suite


class Catalog:
    """The suites that a project can run. One of its own shadows a built-in one with the same id."""

    def __init__(
        self,
        suites_root: Path,
        datasets_root: Path,
        shared_fixture: Callable[[set[Path]], Tree | None],
        repository: Repository,
    ) -> None:
        """Find the suites. `shared_fixture` gives the datasets' fixture, without the files that it is told of."""
        self._found: dict[str, _LazySuite] = {}
        for found in [*_folder_suites(suites_root, repository), *_dataset_suites(datasets_root, shared_fixture)]:
            if first := self._found.get(found.suite.id):
                cause = _("{other} has the same id", other=found.suite.folder)
                first.suite.problems.append(Problem(str(first.suite.folder), cause, _("give each its own id")))
            else:
                self._found[found.suite.id] = found
        self.project_ids = sorted(self._found)
        for found in _folder_suites(BUILT_IN, repository):
            found.suite.built_in = True
            self._found.setdefault(found.suite.id, found)
        self.ids = sorted(self._found)

    def find(self, suite_id: str) -> Suite:
        """Return a suite, broken or not."""
        if suite_id not in self._found:
            raise refuse(suite_id, _("there is no such suite"), suggest(suite_id, self._found))
        return self._found[suite_id].load()

    def load(self, suite_id: str) -> Suite:
        """Return a suite, or raise a `BenchError` with all of its problems."""
        suite = self.find(suite_id)
        if suite.problems:
            raise BenchError(*suite.problems)
        return suite


def _folder_suites(root: Path, repository: Repository) -> Iterator[_LazySuite]:
    if not root.is_dir():
        return
    for problem in native.misplaced_cases(root):
        name = Path(problem.place).name
        yield _LazySuite(Suite(name, name, root, problems=[problem]), None)
    for folder in native.case_folders(root):
        if (folder / eval_packs.MANIFEST).exists():
            pack = eval_packs.pack_suite(folder)
            yield _LazySuite(pack, partial(eval_packs.read_pack, pack))
        elif native.is_suite(folder):
            suite, defaults = native.read_suite_head(folder)
            yield _LazySuite(suite, partial(native.read_cases, suite, defaults, repository))


def _dataset_suites(root: Path, shared_fixture: Callable[[set[Path]], Tree | None]) -> Iterator[_LazySuite]:
    if root.is_dir():
        yield from (
            _LazySuite(each, partial(promptfoo_datasets.read_domain, each, shared_fixture))
            for each in promptfoo_datasets.find_domains(root)
        )
