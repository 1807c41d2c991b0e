"""Generates JSON Schemas for editors, from the models that read and write the files."""

import ast
import inspect
import json
import os
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from dsh_bench.cases.native import CaseFile, SuiteFile
from dsh_bench.documents.schema import REMARK_PREFIXES, REMARKS, Document, OneOrMore
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.settings.model import Settings
from dsh_bench.settings.project import Project

MODELS: dict[str, type[BaseModel]] = {
    "case": CaseFile,
    "suite": SuiteFile,
    "settings": Settings,
    "scorecard": Scorecard,
}


class _Generator(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> JsonSchemaValue:
        result, model = super().model_schema(schema), schema["cls"]
        for name, text in _field_docstrings(model).items():
            result.get("properties", {}).get(model.model_fields[name].alias, {})["description"] = text
        if issubclass(model, Document):
            remark = "|".join(
                [*(f"^{key}$" for key in REMARKS), *(f"^{start.replace('$', '[$]')}" for start in REMARK_PREFIXES)]
            )
            result |= {"additionalProperties": False, "patternProperties": {remark: {}}}
        return result

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().function_before_schema(schema)
        return {"anyOf": [{"type": "string"}, result]} if schema["function"]["function"] is OneOrMore.func else result


def json_schema(name: str) -> dict[str, Any]:
    if name not in MODELS:
        raise refuse(name, _("there is no such schema"), suggest(name, MODELS))
    mode: Any = "serialization" if name == "scorecard" else "validation"
    return {
        "$schema": _Generator.schema_dialect,
        **MODELS[name].model_json_schema(schema_generator=_Generator, mode=mode),
    }


def write_schemas(project: Project) -> None:
    """Write the schemas beside the results, out of git. They are renewed each time, to follow the release."""
    project.store.create()
    _folder(project).mkdir(exist_ok=True)
    for name in MODELS:
        write_atomically(_folder(project) / f"{name}.json", json.dumps(json_schema(name), indent=2) + "\n")


def schema_line(project: Project, name: str, folder: Path) -> str:
    """Return the first line of a YAML file in `folder`, which tells an editor its schema."""
    return f"# yaml-language-server: $schema={Path(os.path.relpath(_folder(project), folder)).as_posix()}/{name}.json\n"


def _folder(project: Project) -> Path:
    return project.store.root / "schemas"


def _field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Read the docstrings of a model's fields. Pydantic does that only at start-up, which is too slow."""
    found: dict[str, str] = {}
    for cls in reversed(model.__mro__):
        if cls.__module__.startswith("dsh_bench"):
            found |= _own_docstrings(cls)
    return {name: text for name, text in found.items() if name in model.model_fields}


@cache
def _own_docstrings(cls: type) -> dict[str, str]:
    definition: Any = ast.parse(inspect.getsource(cls)).body[0]
    return {
        ast.unparse(field.target): ast.literal_eval(note.value)
        for field, note in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr)
    }
