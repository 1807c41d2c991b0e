"""Reads our own format, a superset of dsh-agent-bench's: a folder for each suite and for each case."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from dsh_bench.agents.base import Play, Script
from dsh_bench.cases.commits import Repository, find_commits
from dsh_bench.cases.model import Case, Suite
from dsh_bench.checks.command import ShellLine
from dsh_bench.checks.files import AllowedPaths, FileEqualsExpect, FileUnchanged, Globs
from dsh_bench.checks.judged import ReviewRequest
from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.checks.tests import Tests
from dsh_bench.documents.reading import SUFFIXES, find_document, read_document
from dsh_bench.documents.schema import Document, Names, Seconds, Text, invalid, validate
from dsh_bench.documents.text import read_text
from dsh_bench.errors import BenchError, Problem, refuse, suggest
from dsh_bench.files.tree import Tree
from dsh_bench.files.writer import is_inside
from dsh_bench.i18n import _

_FOLDERS = ("fixture", "expect", "hidden", "solution", "mistake")
_NAMED_LIKE_A_CASE = re.compile(r"([^.].*\.)?case\.(ya?ml|json)", re.IGNORECASE)


def is_id(text: str) -> bool:
    return re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,119}", text) is not None


def _id(text: str) -> str:
    if not is_id(text):
        raise invalid(_('"{id}" is not a valid id', id=text), _("use lowercase letters and digits, then also . _ -"))
    return text


def _commit_id(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,64}", text):
        raise invalid(_("must be a commit's id, since a branch or a tag can move"), _("`git rev-parse` gives it"))
    return text


Id = Annotated[str, AfterValidator(_id)]


class Defaults(Document):
    assertions: tuple[AnyAssertion, ...] = ()
    allowed_paths: Globs = ()
    """Globs for the files that the agent may add, change or delete. Without any, it may touch all."""
    llm_review: ReviewRequest | None = None
    timeout_seconds: Seconds | None = None
    """How long the agent may work."""
    prepare: ShellLine | None = None
    """A shell line that installs dependencies. It runs once for each set of lock files."""
    setup: ShellLine | None = None
    """A shell line that prepares the workspace before the agent starts."""
    tags: Names = ()


class CaseFile(Defaults):
    """A case of dsh-bench."""

    id: Id
    title: Text = ""
    task: Annotated[Names, Field(min_length=1)]
    """What the agent is asked. A list is several turns of one conversation."""
    commit: Annotated[str, AfterValidator(_commit_id)] | None = None
    """A fix in the project's history. The fixture, the hidden tests and the solution come from it."""
    idle_passes: bool = False
    """Doing nothing is the right behaviour."""
    replies: Names = ()
    """Answers to the agent's questions, in order."""
    approve: bool = False
    """Grant each request for approval."""
    solution: Script | None = None
    mistake: Script | None = None


class SuiteFile(Document):
    """A suite of dsh-bench."""

    id: Id
    title: Text = ""
    defaults: Defaults = Field(default_factory=Defaults)
    """For every case. Assertions and tags are added to a case's own; the rest give way to them."""


@contextmanager
def collect_problems(problems: list[Problem]) -> Iterator[None]:
    """Note what is wrong and go on, so that all of a suite's problems come at once."""
    try:
        yield
    except BenchError as error:
        problems += error.problems


def read_suite_head(folder: Path) -> tuple[Suite, Defaults]:
    """Read a suite and its defaults, without its cases."""
    suite = Suite(folder.name, folder.name, folder)
    with collect_problems(suite.problems):
        if path := find_document(folder, "suite"):
            data = read_document(path)
            if isinstance(data, dict) and isinstance(data.get("id"), str):
                suite.id = str(data["id"])
            head = validate(SuiteFile, data, path)
            suite.title = head.title or head.id
            return suite, head.defaults
        if not is_id(folder.name):
            cause = _('"{id}" is not a valid id', id=folder.name)
            suite.problems.append(Problem(str(folder), cause, _("rename the folder, or give an id in suite.yaml")))
    return suite, Defaults()


def case_folders(suite_folder: Path) -> list[Path]:
    return sorted(Path(entry.path) for entry in os.scandir(suite_folder) if entry.is_dir(follow_symlinks=False))


def is_suite(folder: Path) -> bool:
    if any((folder / f"suite{suffix}").exists() for suffix in SUFFIXES):
        return True
    if misplaced_cases(folder):
        return True
    return any((case / f"case{suffix}").exists() for case in case_folders(folder) for suffix in SUFFIXES)


def misplaced_cases(folder: Path) -> list[Problem]:
    """Report the files here that are named like cases. Only a case's own folder may hold one."""
    hint = _("move it to <suite>/<case>/case.yaml")
    misplaced = (
        path for path in sorted(folder.iterdir()) if _NAMED_LIKE_A_CASE.fullmatch(path.name) and path.is_file()
    )
    return [Problem(str(path), _("a case is not read from this place"), hint) for path in misplaced]


def read_cases(suite: Suite, defaults: Defaults, repository: Repository) -> None:
    """Add a suite's cases to it, and the problems of those that cannot be read."""
    revisions: dict[Path, str] = {}
    suite.problems += misplaced_cases(suite.folder)
    for folder in case_folders(suite.folder):
        with collect_problems(suite.problems):
            names = os.listdir(folder)
            if path := find_document(folder, "case"):
                suite.problems += [each for each in misplaced_cases(folder) if each.place != str(path)]
                case, revision = _read_case(path, names, defaults)
                suite.cases.append(case)
                revisions |= {path: revision} if revision else {}
            elif "fixture" in names or any(name.lower().startswith("case.") for name in names):
                suite.problems.append(
                    Problem(str(folder), _("there is no case.yaml or case.json"), _("add or rename it"))
                )
            else:
                suite.problems += [
                    problem for each in [folder, *case_folders(folder)] for problem in misplaced_cases(each)
                ]
    if revisions:
        cases, suite.cases = suite.cases, [case for case in suite.cases if case.source not in revisions]
        commits = find_commits(repository, list(revisions.values()), suite.folder)
        suite.cases = [replace(case, commit=commits.get(revisions.get(case.source, ""))) for case in cases]


def _read_case(path: Path, names: list[str], defaults: Defaults) -> tuple[Case, str | None]:
    """Read a case, and the revision that it names."""
    problems: list[Problem] = []
    trees: dict[str, Tree] = {}
    for name in filter(names.__contains__, _FOLDERS):
        with collect_problems(problems):
            trees[name] = Tree.read(path.parent / name)
    if "fixtures" in names and "fixture" not in names:
        problems.append(
            Problem(str(path.parent / "fixtures"), _("this folder is not used"), suggest("fixtures", _FOLDERS))
        )
    with collect_problems(problems):
        file = validate(CaseFile, read_document(path), path)
        if file.commit and "fixture" in names:
            raise refuse(path.parent / "fixture", _("this folder is not used"), _("remove it, or the case's `commit`"))
        case = _assemble(file, path, trees, defaults)
        if not (problems := problems or list(_assertion_problems(case, has_fixture=not file.commit))):
            return case, file.commit
    raise BenchError(*problems)


def _assemble(file: CaseFile, path: Path, trees: dict[str, Tree], defaults: Defaults) -> Case:
    assertions: tuple[AnyAssertion, ...] = (*file.assertions, *defaults.assertions)
    assertions = tuple(_with_names_read(each, path.parent) if isinstance(each, Tests) else each for each in assertions)
    if allowed := file.allowed_paths if "allowed_paths" in file.model_fields_set else defaults.allowed_paths:
        assertions += (AllowedPaths(kind="allowed-paths", paths=allowed),)

    def play(name: str, script: Script | None) -> Play | None:
        return Play(trees.get(name), script or Script()) if script or name in trees else None

    return Case(
        id=file.id,
        title=file.title or file.id,
        source=path,
        turns=file.task,
        assertions=assertions,
        review=file.llm_review or defaults.llm_review,
        timeout_s=file.timeout_seconds or defaults.timeout_seconds,
        prepare_line=file.prepare or defaults.prepare,
        setup_line=file.setup or defaults.setup,
        tags=(*file.tags, *defaults.tags),
        idle_passes=file.idle_passes,
        replies=file.replies,
        approves=file.approve,
        fixture=trees.get("fixture"),
        expect=trees.get("expect"),
        hidden=trees.get("hidden"),
        solution=play("solution", file.solution or (Script() if file.commit else None)),
        mistake=play("mistake", file.mistake),
    )


def _with_names_read(tests: Tests, folder: Path) -> Tests:
    if not isinstance(tests.must_pass, str):
        return tests
    file = folder / tests.must_pass
    if not (is_inside(str(file), str(folder.resolve())) and os.path.isfile(file)):
        hint = _("name a file beside the case, or list the tests: mustPass: [{name}]", name=tests.must_pass)
        raise refuse(f"{folder}: mustPass", _("{path} does not exist", path=tests.must_pass), hint)
    lines = (line.strip() for line in read_text(file).split("\n"))
    if not (names := tuple(line for line in lines if line and not line.startswith("#"))):
        raise refuse(file, _("is empty, so it would check nothing"), _("add at least one item"))
    return tests.model_copy(update={"must_pass": names})


def _assertion_problems(case: Case, *, has_fixture: bool) -> Iterator[Problem]:
    """Report a case without assertions, and assertions that name files which it lacks."""
    if not case.assertions:
        hint = _("add one, such as {kind: file-exists, path: result.txt}")
        yield Problem(f"{case.source}: assertions", _("there are none, so the case would check nothing"), hint)
    for index, assertion in enumerate(case.assertions):
        if isinstance(assertion, FileEqualsExpect):
            key, wanted, name, tree = "expect", assertion.expect, "expect", case.expect
        elif isinstance(assertion, FileUnchanged) and has_fixture and not case.setup_line:
            key, wanted, name, tree = "path", assertion.path, "fixture", case.fixture
        else:
            continue
        if not (tree and ((tree.root / wanted).is_file() or (key == "path" and (tree.root / wanted).is_dir()))):
            hint = suggest(wanted, [member.path for member in tree.files] if tree else []) or _("add the file")
            cause = _("{path} does not exist", path=Path(name, wanted).as_posix())
            yield Problem(f"{case.source}: assertions[{index}].{key}", cause, hint)
