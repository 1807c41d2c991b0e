"""Selects the suites and cases that a command is about."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dsh_bench.cases.commits import Repository
from dsh_bench.cases.discovery import Catalog
from dsh_bench.cases.model import Case, Suite
from dsh_bench.compat.promptfoo_datasets import read_shared_fixture
from dsh_bench.errors import BenchError, Problem, refuse, suggest
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _
from dsh_bench.settings.project import Project, absolute


def catalog(project: Project) -> Catalog:
    """Find the suites that a project can run."""

    def shared_fixture(answers: set[Path]) -> Tree | None:
        if not project.promptfoo.cwd:
            return None
        # What makes up a target is stored with each run. Here, editing it would keep the baseline from running again.
        config, targets = project.promptfoo_folder, project.settings.targets.values()
        left_out = {*config.glob("candidate.*"), *(absolute(patch, config) for patch in project.promptfoo.patches)}
        left_out |= {Path(file) for target in targets for file in (*target.patches, target.system_prompt) if file}
        folder = absolute(project.promptfoo.cwd, config)
        return read_shared_fixture(folder, project.root, answers | left_out | project.private_paths)

    return Catalog(project.suites_root, project.datasets_root, shared_fixture, repository_of(project))


def repository_of(project: Project) -> Repository:
    """Describe the project's repository, with the paths that no agent may see."""
    private = (path for path in project.private_paths | {project.store.root} if project.root in path.parents)
    return Repository(project.root, tuple(sorted(map(project.relative, private))))


def list_suites(project: Project) -> list[Suite]:
    """List every suite, with its problems if it has any."""
    found = catalog(project)
    return [found.find(suite_id) for suite_id in found.ids]


def choose_suites(project: Project, found: Catalog, ids: Sequence[str]) -> tuple[list[Suite], list[Problem]]:
    """Choose the named suites, or all of the project's own. Of the latter, a broken one does not block the others."""
    if not (ids or found.project_ids):
        raise refuse(project.suites_root, _("the project has no suites"), _("try `bench run core`, or `bench init`"))
    suites = [found.find(suite_id) for suite_id in dict.fromkeys(ids or found.project_ids)]
    sound, problems = [suite for suite in suites if not suite.problems], [p for suite in suites for p in suite.problems]
    if problems and (ids or not sound):
        raise BenchError(*problems)
    return sound, problems


def choose_cases(suites: list[Suite], globs: Sequence[str], tags: Sequence[str]) -> dict[str, list[Case]]:
    """Choose each suite's cases that match any of the globs and any of the tags. Each filter must match something."""
    everything = [case for suite in suites for case in suite.cases]
    for glob in globs:
        if not any(_matches(case, glob) for case in everything):
            raise refuse(f"--case {glob}", _("no case fits"), suggest(glob, {case.id for case in everything}))
    known_tags = {tag for case in everything for tag in case.tags}
    for tag in tags:
        if tag not in known_tags:
            raise refuse(f"--tag {tag}", _("no case fits"), suggest(tag, known_tags) or _("give cases `tags` first"))

    def wanted(case: Case) -> bool:
        return (not globs or any(_matches(case, glob) for glob in globs)) and (
            not tags or bool(set(tags) & set(case.tags))
        )

    chosen = {suite.id: cases for suite in suites if (cases := list(filter(wanted, suite.cases)))}
    if not chosen:
        raise refuse("--case, --tag", _("no case fits"), _("drop one of the filters"))
    return chosen


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise refuse(f"--shard {text}", _("this is not I/N with I from 1 to N"), _("write it like 2/4"))
    return int(match[1]), int(match[2])


def shard_of(cases: list[Case], index: int, count: int) -> list[Case]:
    """Take one shard of the cases, dealt out in the order of their ids, which is the same on every machine."""
    dealt = set(sorted(case.id for case in cases)[index - 1 :: count])
    return [case for case in cases if case.id in dealt]


def _matches(case: Case, glob: str) -> bool:
    return case.id == glob or fnmatchcase(case.id, glob)
