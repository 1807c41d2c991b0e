"""Reads the Promptfoo datasets of dsh-evals-promptfoo. Each domain is a suite."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.native import collect_problems
from dsh_bench.checks.health import ExecutionHealth, Limits
from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.compat.promptfoo_assertions import convert
from dsh_bench.compat.promptfoo_text import Variables
from dsh_bench.documents.reading import SUFFIXES, find_document, read_document
from dsh_bench.documents.schema import Document, Names, NonBlankText, Text, validate
from dsh_bench.documents.text import read_text
from dsh_bench.documents.yaml_values import typed
from dsh_bench.errors import BenchError, Problem, refuse, suggest
from dsh_bench.files.digest import digest
from dsh_bench.files.ignore_rules import ignored_on_disk
from dsh_bench.files.tree import Tree
from dsh_bench.i18n import _

_YAML = (".yaml", ".yml")
_KEYS = ("description", "metadata", "vars", "assert", "options")
_UNSUPPORTED_KEYS = ("threshold", "provider", "providers", "providerOutput", "prompts", "assertScoringFunction")
_NEVER_COPIED = (".git", ".env", ".envrc", ".credentials.yaml", ".agent-bench", "bench.yaml")


class _Metadata(Document):
    case_id: NonBlankText | None = None
    domain: Text | None = None
    category: Names = ()


class _Vars(Document):
    prompt: NonBlankText


class _Options(Document):
    disable_default_asserts: bool = False


class _Test(Document):
    title: Text = Field(default="", alias="description")
    metadata: _Metadata = _Metadata.model_construct()
    vars: _Vars
    assertions: list[Any] = Field(default=[], alias="assert")
    options: _Options = _Options.model_construct()


class _Defaults(Document):
    assertions: list[Any] = Field(default=[], alias="assert")


def find_domains(root: Path) -> list[Suite]:
    """Find the suites, without their cases. A folder that holds no YAML is no dataset."""
    names = set()
    for path in root.iterdir():
        if _is_yaml(path) or (path.is_dir() and not path.is_symlink() and any(map(_is_yaml, path.rglob("*")))):
            names.add(path.name if path.is_dir() else path.stem)
    suites = [Suite(name, name, root) for name in sorted(names)]
    for suite in suites:
        if not re.fullmatch(r"[^\W_][\w.-]*", suite.id):
            hint = _("start the name with a letter or digit; _defaults.yaml belongs in a domain's folder")
            suite.problems.append(Problem(str(root / suite.id), _("not a valid domain name"), hint))
    return suites


def read_domain(suite: Suite, shared_fixture: Callable[[set[Path]], Tree | None]) -> None:
    """Add a domain's cases to its suite. `shared_fixture` gives their fixture, without the files that hold answers."""
    folder = suite.folder / suite.id
    files = sorted(filter(_is_yaml, folder.rglob("*"))) if folder.is_dir() and not folder.is_symlink() else []
    for path in files:
        if path.parent != folder:
            hint = _("move it to {path}", path=folder)
            suite.problems.append(Problem(str(path), _("datasets cannot be nested this deep"), hint))
    reader = _Reader(suite)
    if files and (defaults := find_document(folder, "_defaults")):
        reader.defaults = defaults, validate(_Defaults, read_document(defaults), defaults).assertions
    at_root = [path for suffix in _YAML if _is_yaml(path := suite.folder / (suite.id + suffix))]
    for path in [*at_root, *(path for path in files if path.parent == folder and path.stem != "_defaults")]:
        with collect_problems(suite.problems):
            reader.read_file(path)
    suite.problems[:] = dict.fromkeys(suite.problems)  # A bad default is found again with each case.
    fixture = shared_fixture(reader.referenced)
    counts = Counter(case.id for case in suite.cases)
    for index, case in enumerate(suite.cases):
        clashes = counts[case.id] > 1 and index in reader.unnamed
        case_id = f"{case.id}-{digest(case.turns[0])[:6]}" if clashes else case.id
        suite.cases[index] = replace(case, id=case_id, fixture=fixture, shares_fixture=True)


@dataclass
class _Reader:
    suite: Suite
    defaults: tuple[Path, list[Any]] | None = None
    referenced: set[Path] = field(default_factory=set)
    unnamed: set[int] = field(default_factory=set)
    """The cases whose id was made from their description."""

    def read_file(self, path: Path) -> None:
        data = read_document(path)
        if not data:
            raise refuse(path, _("the file has no cases"), _("add one"))
        for index, test in enumerate(data if isinstance(data, list) else [data]):
            with collect_problems(self.suite.problems):
                self._read_case(test, path, index, f"[{index}]" if isinstance(data, list) else "")

    def _read_case(self, data: Any, path: Path, index: int, within: str) -> None:
        test = validate(_Test, _known_part(data, f"{path}: {within}"), path, within)
        if test.metadata.domain not in (None, self.suite.id):
            cause = _('the file is in the domain "{domain}"', domain=self.suite.id)
            raise refuse(f"{path}: {within}.metadata.domain", cause, _("correct it, or move the case"))
        own = self._assertions(path, f"{within}.assert", test.assertions, data["vars"])
        inherits = self.defaults and not test.options.disable_default_asserts
        shared = (
            self._assertions(self.defaults[0], "assert", self.defaults[1], data["vars"])
            if self.defaults and inherits
            else []
        )
        if not own and all(isinstance(each, ExecutionHealth | Limits) for each in shared):
            hint = _("add one, such as {type: contains, value: Paris}, or executionHealth if any answer will do")
            raise refuse(f"{path}: {within}.assert", _("there are none, so any answer would pass"), hint)
        others = [each for each in shared + own if not isinstance(each, ExecutionHealth)]
        stock = ExecutionHealth.model_validate({"kind": "execution-health", "onlyIfTraced": bool(others)})
        health = next((each for each in own + shared if isinstance(each, ExecutionHealth)), stock)
        slug = "-".join(re.findall(r"[^\W_]+", test.title.lower()))[:60]
        if not test.metadata.case_id:
            self.unnamed.add(len(self.suite.cases))
        case_id = test.metadata.case_id or slug or f"{path.stem}-{index + 1}"
        read = partial(self._file, path=path, as_text=True, is_answer=False)
        task = Variables(data["vars"] | {"prompt": test.vars.prompt}, f"{path}: {within}.vars", read).text("prompt")
        case = Case(case_id, test.title or case_id, path, (task,), (health, *others), tags=test.metadata.category)
        self.suite.cases.append(case)

    def _assertions(self, path: Path, within: str, written: list[Any], variables: dict[str, Any]) -> list[AnyAssertion]:
        problems: list[Problem] = []
        found = []
        for index, data in enumerate(written):
            with collect_problems(problems):
                found.append(
                    convert(data, path, f"{within}[{index}]", lambda value: self._expand(value, path, variables))
                )
        if sum(isinstance(each, ExecutionHealth) for each in found) > 1:
            problems.append(
                Problem(f"{path}: {within}", _("there are two executionHealth assertions"), _("keep one of the two"))
            )
        if problems:
            raise BenchError(*problems)
        return list(filter(None, found))

    def _expand(self, value: Any, path: Path, variables: dict[str, Any]) -> Any:
        if isinstance(value, list):
            return [self._expand(item, path, variables) for item in value]
        if isinstance(value, str) and re.search(r"\{\{|\{%", value):
            return Variables(variables, path, partial(self._file, path=path, as_text=True)).fill(value, strict=True)
        return self._file(value, path, as_text=False)

    def _file(self, value: Any, path: Path, *, as_text: bool, is_answer: bool = True) -> Any:
        """Read what a `file://` reference holds. It can name only data inside the project."""
        if not (isinstance(value, str) and value.startswith("file://")):
            return value
        file, project = (path.parent / value.removeprefix("file://")).resolve(), self.suite.folder.parent.resolve()
        hidden = not file.is_relative_to(project) or any(part[0] == "." for part in file.relative_to(project).parts)
        if hidden or re.search(r"\.([cm]?[jt]s|py|rb)(:\w+)?$", file.name):
            cause = _("{reference} is a script, a hidden file or outside the project", reference=value)
            raise refuse(path, cause, _("refer to a text, JSON or YAML file in the project"))
        if is_answer:
            self.referenced.add(file)
        return read_text(file).strip() if as_text or file.suffix not in SUFFIXES else typed(read_document(file))


def _known_part(data: Any, place: str) -> Any:
    """Drop the keys that we do not use, since Promptfoo takes any.

    Those that would change the verdict, or look misspelt, are refused.
    """
    if not isinstance(data, dict):
        return data
    for key in data:
        if key in _UNSUPPORTED_KEYS:
            raise refuse(f"{place}.{key}", _("this Promptfoo feature is not supported"), _("remove it"))
        if key not in _KEYS and get_close_matches(key, _KEYS, cutoff=0.7):
            raise refuse(f"{place}.{key}", _("unknown key"), suggest(key, _KEYS))
    known = {key: data[key] for key in _KEYS if key in data}
    for key, model in (("metadata", _Metadata), ("vars", _Vars)):
        if isinstance(known.get(key), dict):
            known[key] = {name: value for name, value in known[key].items() if name in model.keys()}  # noqa: SIM118
    return known


def _is_yaml(path: Path) -> bool:
    return path.suffix in _YAML and path.is_file() and not path.is_symlink()


def read_shared_fixture(folder: Path, project_root: Path, answers: Collection[Path]) -> Tree:
    """List the fixture that all cases share, without what git ignores, secrets, virtual environments and `answers`."""
    if not folder.is_dir():
        raise refuse(folder, _("this path does not exist"), _("correct `cwd` in config/candidate.yaml"))
    folder = folder.resolve()
    left_out = {path.resolve() for path in answers}
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), project_root)
    is_ignored = ignored_on_disk(top)

    def skip(relative: str, is_folder: bool) -> bool:
        path = folder / relative
        if (
            path in left_out
            or path.name in _NEVER_COPIED
            or (path.name.startswith(".env.") and path.suffix != ".example")
        ):
            return True
        if is_folder and os.path.exists(path / "pyvenv.cfg"):
            return True
        return is_ignored(path, is_folder)

    return Tree.read(folder, skip)
