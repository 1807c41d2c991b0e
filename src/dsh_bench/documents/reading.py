"""Reads JSON, YAML and .env files as plain values."""

import io
import json
from pathlib import Path
from typing import Any

import yaml
from dotenv import dotenv_values
from dotenv.parser import parse_stream

from dsh_bench import limits
from dsh_bench.documents.text import read_text
from dsh_bench.documents.yaml_values import YamlError, parse_yaml
from dsh_bench.errors import refuse
from dsh_bench.i18n import _

SUFFIXES = (".json", ".yaml", ".yml")


def read_document(path: Path) -> Any:
    text = read_text(path)
    if path.suffix not in SUFFIXES[1:]:
        return parse_json(text, str(path))
    try:
        return parse_yaml(text)
    except YamlError as error:
        raise refuse(f"{path}:{error.line}", str(error), error.hint) from None
    except yaml.YAMLError as error:
        place, cause, hint = describe_yaml_error(path, error)
        raise refuse(place, cause, _paste_hint(text, error) or hint) from None


def _paste_hint(text: str, error: yaml.YAMLError) -> str | None:
    """Give a hint for what pasting leaves behind, which the parser's own message does not name."""
    lines = text.split("\n")
    at = getattr(getattr(error, "problem_mark", None), "line", 0)
    near = "\n".join(lines[max(at - 1, 0) : at + 1])
    if "\xa0" in near:
        return _("replace the no-break space on this line or the one above with an ordinary space")
    return _("remove the ``` lines around the text") if near.lstrip().startswith("```") else None


def describe_yaml_error(path: object, error: yaml.YAMLError) -> tuple[str, str, str]:
    """Return an error's place, cause and hint. The line itself is left out, since it may hold a secret."""
    mark = getattr(error, "problem_mark", None)
    place = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else str(path)
    cause = _("not valid YAML: {problem}", problem=getattr(error, "problem", None) or getattr(error, "reason", ""))
    return place, cause, _("save as UTF-8, indent with spaces, and quote text that holds a colon or a #")


def parse_json(text: str, place: str) -> Any:
    """Parse JSON, and refuse repeated keys and documents that are too deep or too large."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, item in pairs:
            if key in result:
                raise refuse(place, _('the key "{key}" is repeated', key=key), _("keep one of the two"))
            result[key] = item
        return result

    try:
        value = json.loads(text, object_pairs_hook=mapping)
        level, count = [value], 0
        for _depth in range(limits.DOCUMENT_DEPTH):
            nested = (item.values() if isinstance(item, dict) else item for item in level if type(item) in (dict, list))
            if not (level := [child for children in nested for child in children]):
                return value
            if (count := count + len(level)) > limits.DOCUMENT_VALUES:
                raise refuse(place, _("more than {count} values", count=limits.DOCUMENT_VALUES), _("split the file"))
    except json.JSONDecodeError as error:
        hint = _("JSON needs straight double quotes, and allows no comments or trailing commas")
        cause = _("not valid JSON: {problem}", problem=error.msg)
        raise refuse(f"{place}:{error.lineno}:{error.colno}", cause, hint) from None
    except ValueError:
        raise refuse(place, _("a number has too many digits"), _("put it in quotes")) from None
    except RecursionError:
        pass
    raise refuse(place, _("nested more than {depth} levels deep", depth=limits.DOCUMENT_DEPTH), _("flatten it"))


def find_document(folder: Path, stem: str) -> Path | None:
    """Find `stem.json`, `stem.yaml` or `stem.yml`, whichever is there."""
    found = [path for suffix in SUFFIXES if (path := folder / (stem + suffix)).exists()]
    if len(found) > 1:
        raise refuse(found[0], _("{name} is here too", name=found[1].name), _("keep one of the two"))
    return found[0] if found else None


def read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    text = read_text(path)
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and not binding.key.isascii()) or "\0" in binding.original.string:
            source = binding.original.string
            line = binding.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise refuse(f"{path}:{line}", _("this line is not NAME=value"), _("correct it, or start it with #"))
    return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value is not None}
