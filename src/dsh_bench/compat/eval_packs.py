"""Reads the eval packs of dsh-eval-pack."""

import re
from pathlib import Path
from typing import Any

from dsh_bench.cases.model import Case, Suite
from dsh_bench.cases.native import collect_problems
from dsh_bench.checks.answer import AnswerJsonEquals
from dsh_bench.checks.json_values import difference
from dsh_bench.documents.reading import read_document
from dsh_bench.documents.schema import Document, NonBlankText, validate
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.i18n import N_, _

MANIFEST = "pack.json"
_MEANINGS = {
    "E_PACK_NOT_OBJECT": N_("the pack must be a JSON object"),
    "E_PACK_NAME": N_("`name` must be text that is not empty"),
    "E_PACK_VERSION": N_("`version` must be text that is not empty"),
    "E_PACK_TASKS_EMPTY": N_("`tasks` must be a list that is not empty"),
    "E_TASK_ID": N_("a task has no id"),
    "E_TASK_DUPLICATE": N_("a task's id is repeated"),
}


class _Prompt(Document):
    prompt: NonBlankText


def lint(pack: Any) -> list[str]:
    """List a pack's faults as that tool's error codes, in its order."""
    if not isinstance(pack, dict | list):
        return ["E_PACK_NOT_OBJECT"]
    fields = pack if isinstance(pack, dict) else {}
    codes = [f"E_PACK_{key.upper()}" for key in ("name", "version") if not _is_text(fields.get(key))]
    if not (isinstance(fields.get("tasks"), list) and fields["tasks"]):
        return [*codes, "E_PACK_TASKS_EMPTY"]
    seen = set()
    for task_id in map(_task_id, fields["tasks"]):
        if not _is_text(task_id):
            codes.append("E_TASK_ID")
        elif task_id in seen:
            codes.append(f"E_TASK_DUPLICATE:{task_id}")
        else:
            seen.add(task_id)
    return codes


def meaning(code: str) -> str:
    """Explain an error code of `lint`."""
    return _(_MEANINGS[code.partition(":")[0]])


def manifest_of(path: Path) -> Path:
    return path / MANIFEST if path.is_dir() else path


def read_tasks(manifest: Path) -> dict[str, dict[str, Any]]:
    """Read each task, with what its file in cases/ adds. Every one has an `expected`."""
    pack = read_document(manifest)
    if codes := lint(pack):
        raise BenchError(*(Problem(str(manifest), code, meaning(code)) for code in codes))
    tasks, problems = {}, list[Problem]()
    for task in pack["tasks"]:
        with collect_problems(problems):
            tasks[_task_id(task)] = _with_case_file(manifest, _task_id(task), task if isinstance(task, dict) else {})
    if problems:
        raise BenchError(*problems)
    return tasks


def pack_suite(folder: Path) -> Suite:
    """Make a pack's suite, without its cases. It is named after its folder, since a pack's name can be any text."""
    suite = Suite(folder.name, folder.name, folder)
    if not re.fullmatch(r"\w[\w.-]*", suite.id):
        suite.problems.append(Problem(str(folder), _('"{id}" is not a valid id', id=suite.id), _("rename the folder")))
    return suite


def read_pack(suite: Suite) -> None:
    """Add a pack's tasks to its suite as cases."""
    for task_id, task in read_tasks(suite.folder / MANIFEST).items():
        with collect_problems(suite.problems):
            source = suite.folder / "cases" / f"{task_id}.json"
            prompt = validate(_Prompt, {"prompt": task.get("prompt", "")}, source).prompt
            fields = {"kind": "answer-json-equals", "value": task["expected"], "allowBareText": True}
            suite.cases.append(Case(task_id, task_id, source, (prompt,), (AnswerJsonEquals.model_validate(fields),)))


def _with_case_file(manifest: Path, task_id: str, task: dict[str, Any]) -> dict[str, Any]:
    folder = manifest.parent / "cases"
    file = folder / f"{task_id}.json"
    if "\0" in task_id or not file.resolve().is_relative_to(folder.resolve()):
        raise refuse(manifest, _('"{id}" is not a valid id', id=task_id), _("use the name of a file in cases/"))
    case = read_document(file) if file.exists() else {}
    if not isinstance(case, dict) or case.get("id", task_id) != task_id:
        raise refuse(file, _('this is not the case "{id}"', id=task_id), _("write it as {id, prompt, expected}"))
    if "expected" in task and "expected" in case and difference(task["expected"], case["expected"]):
        raise refuse(f"{file}: expected", _("pack.json expects something else"), _("keep one of the two"))
    if "expected" not in task | case:
        raise refuse(f"{file}: expected", _("is missing"), _("add this key"))
    return task | case


def _task_id(task: Any) -> Any:
    return task.get("id") if isinstance(task, dict) else task


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""
