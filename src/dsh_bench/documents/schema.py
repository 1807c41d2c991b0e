"""Defines the base of every model that people write by hand, and puts its errors in plain words."""

import posixpath
import re
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, PydanticCustomError

from dsh_bench import limits
from dsh_bench.documents.yaml_values import Unquoted, typed
from dsh_bench.errors import BenchError, Problem, suggest
from dsh_bench.i18n import _

REMARKS = ("description", "comment", "notes")
REMARK_PREFIXES = ("$", "_", "x-", "//")


def invalid(cause: str, hint: str) -> PydanticCustomError:
    """Build an error with a cause and a hint, for validators to raise."""
    return PydanticCustomError("bench", "{cause}", {"cause": cause, "hint": hint})


class Document(BaseModel):
    """Keys are camelCase. An unknown key is an error, since a typo must not switch a check off."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True, use_attribute_docstrings=False)

    @classmethod
    @cache
    def keys(cls) -> dict[str, bool]:
        """Map each key to whether it is required."""
        return {field.alias or name: field.is_required() for name, field in cls.model_fields.items()}

    @model_validator(mode="wrap")
    @classmethod
    def _known_keys(cls, data: Any, handler: Any) -> Any:
        if not isinstance(data, dict):
            return handler(data)
        keys = cls.keys()
        unknown = [key for key in data if not (key in keys or key in REMARKS or key.startswith(REMARK_PREFIXES))]
        errors: list[Any] = [
            {"type": invalid(_("unknown key"), suggest(key, keys)), "loc": (key,), "input": None}
            for key in map(_printable, unknown[: limits.DOCUMENT_PROBLEMS])
        ]
        given = {key: value for key, value in data.items() if keys.get(key) or not _is_null(value)}
        try:
            result = handler(given)
        except ValidationError as error:
            if not errors:
                raise
            errors += [{"type": invalid(*_explain(e)), "loc": e["loc"], "input": None} for e in error.errors()]
        if errors:
            raise ValidationError.from_exception_data(cls.__name__, errors)
        return result


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Unquoted) and value in ("null", "~"))


def _well_formed(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise invalid(_("holds half of a surrogate pair"), _("write the character itself")) from None
    return text


def _not_empty(text: str) -> str:
    if not text:
        raise invalid(_("is empty, so it would check nothing"), _("give some text"))
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise invalid(_("is blank"), _("give some text"))
    return text


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def confined_path(path: str) -> str:
    """Normalize a relative path, and refuse one that leaves its folder."""
    clean = posixpath.normpath(path.replace("\\", "/"))
    if clean.startswith("/") or clean.split("/")[0] == ".." or re.match("[A-Za-z]:", clean) or "\0" in clean:
        raise invalid(_('"{path}" leaves its folder', path=path), _("use a relative path, such as src/main.py"))
    return clean


Text = Annotated[str, AfterValidator(_well_formed)]
NonEmptyText = Annotated[Text, AfterValidator(_not_empty)]
NonBlankText = Annotated[Text, AfterValidator(_not_blank)]
OneOrMore = BeforeValidator(_as_list)
Names = Annotated[tuple[NonBlankText, ...], OneOrMore]
RelativePath = Annotated[NonBlankText, AfterValidator(confined_path)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
AnyJson = Annotated[Any, BeforeValidator(typed)]

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: Any, file: object, within: str = "") -> Model:
    """Build the model, or raise a `BenchError` with every problem in the data."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        causes = _root_causes(error.errors(include_url=False, include_input=False))[: limits.DOCUMENT_PROBLEMS]
        raise BenchError(*(Problem(_place(file, within, data, e), *_explain(e)) for e in causes)) from None


def _root_causes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Keep only the innermost errors.

    A list whose only item is bad is also reported as too short, which would mislead.
    """
    parents = {error["loc"][:depth] for error in errors for depth in range(len(error["loc"]))}
    return [error for error in errors if error["loc"] not in parents]


def _place(file: object, path: str, data: Any, error: ErrorDetails) -> str:
    for part in error["loc"]:
        if isinstance(part, int):
            path += f"[{part}]"
            data = data[part] if isinstance(data, list) else None
        elif not (isinstance(data, dict) and data.get("kind") == part):  # Pydantic adds a union's tag.
            path += f".{part}"
            data = data.get(part) if isinstance(data, dict) else None
    if error["type"].startswith("union_tag"):
        path += ".kind"
    return f"{file}: {path.lstrip('.')}" if path else str(file)


def _explain(error: ErrorDetails) -> tuple[str, str]:
    context = error.get("ctx", {})
    match error["type"]:
        case "bench":
            return context["cause"], context["hint"]
        case "missing":
            return _("is missing"), _("add this key")
        case "union_tag_invalid":
            kinds = context["expected_tags"].replace("'", "").split(", ")
            return _('unknown kind "{kind}"', kind=context["tag"]), suggest(context["tag"], kinds)
        case "union_tag_not_found":
            return _("is missing"), _('an assertion starts with "kind", such as kind: file-exists')
        case "string_type":
            return _("must be text"), _("put it in quotes")
        case "model_type" | "dict_type" | "model_attributes_type":
            return _("must be a mapping of keys to values"), _("check the indentation and brackets")
        case "tuple_type" | "list_type":
            return _("must be a list"), _("write it as [first, second]")
        case "too_short":
            return _("is empty, so it would check nothing"), _("add at least one item")
        case "int_parsing" | "int_type" | "int_from_float" | "float_parsing" | "float_type":
            return _("must be a number, and a whole one for counts"), _("write digits only, with a point for decimals")
        case _:
            return error["msg"].replace("Input should", "must"), _("correct the value")
