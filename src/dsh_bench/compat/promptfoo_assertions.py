"""Converts Promptfoo's assertions into ours."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, RootModel

from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.compat.promptfoo_text import split_at_commas
from dsh_bench.documents.schema import Document, NonBlankText, validate
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _

_ANSWER_ASSERTIONS: dict[str, dict[str, Any]] = {
    "equals": {"kind": "answer-equals"},
    "contains": {"kind": "answer-contains"},
    "icontains": {"kind": "answer-contains", "ignoreCase": True},
    "contains-any": {"kind": "answer-contains", "match": "any"},
    "contains-all": {"kind": "answer-contains"},
    "icontains-any": {"kind": "answer-contains", "match": "any", "ignoreCase": True},
    "icontains-all": {"kind": "answer-contains", "ignoreCase": True},
    "starts-with": {"kind": "answer-starts-with"},
    "regex": {"kind": "answer-matches"},
    "is-json": {"kind": "answer-is-json"},
}
_LIMITS = {"latency": "maxLatencyMs", "cost": "maxCostUsd"}
_JUDGED = ("llm-rubric", "factuality")
_FUNCTIONS = {
    "executionHealth": {"kind": "execution-health"},
    "toolBehavior": {"kind": "tool-behavior", "scope": "root"},
}


class _PromptfooAssertion(Document):
    type: NonBlankText
    value: Any = None
    threshold: float | None = None
    metric: NonBlankText | None = None
    config: dict[str, Any] | None = None
    weight: float = 1


class _AnyAssertionModel(RootModel[Any]):
    model_config = ConfigDict(defer_build=True)

    root: AnyAssertion  # As the base's parameter, it would have every assertion's schema built at start-up.


def convert(data: Any, file: object, within: str, expand: Callable[[Any], Any]) -> AnyAssertion | None:
    """Convert an assertion, with `expand` to fill in variables and files.

    Returns None for `rootMetrics`, whose figures every trial publishes.
    """
    place = f"{file}: {within}"
    if isinstance(data, dict) and isinstance(data.get("type"), str):
        _require_known(data["type"], data.get("value"), place)
    written = validate(_PromptfooAssertion, data, file, within)
    if written.weight == 0:
        raise refuse(f"{place}.weight", _("an assertion with weight 0 would check nothing"), _("remove it"))
    name = written.type.removeprefix("not-")
    fields: dict[str, Any]
    if name == "javascript":
        if (function := written.value.rpartition(":")[2]) == "rootMetrics":
            return None
        fields, within = _FUNCTIONS[function] | (written.config or {}), f"{within}.config"
    elif name in _LIMITS:
        if written.threshold is None:
            raise refuse(f"{place}.threshold", _("is missing"), _("add this key"))
        fields = {"kind": "limits", _LIMITS[name]: written.threshold}
    else:
        fields = {"kind": name} if name in _JUDGED else _ANSWER_ASSERTIONS[name] | {"negate": name != written.type}
        fields |= _value_fields(name, expand(data.get("value")), place)
        fields |= {"threshold": written.threshold} if name == "llm-rubric" else {}
    return validate(_AnyAssertionModel, fields | {"metric": written.metric}, file, within).root


def _require_known(name: str, value: Any, place: str) -> None:
    known = [*_ANSWER_ASSERTIONS, *(f"not-{each}" for each in _ANSWER_ASSERTIONS), *_LIMITS, *_JUDGED]
    if name == "javascript":
        if not re.fullmatch(r"file://.*:(executionHealth|toolBehavior|rootMetrics)", str(value)):
            cause = _('the type "javascript" is supported only for executionHealth, toolBehavior and rootMetrics')
            raise refuse(f"{place}.value", cause, _("use a built-in type, or a case with a `command` assertion"))
    elif name not in known:
        raise refuse(f"{place}.type", _('the type "{name}" is not supported', name=name), suggest(name, known))


def _value_fields(name: str, value: Any, place: str) -> dict[str, Any]:
    if value is None:
        return {}
    if name == "is-json":
        raise refuse(
            f"{place}.value", _("a JSON Schema is not supported here"), _("use `equals` with the value itself")
        )
    if name == "equals" and isinstance(value, dict | list):
        return {"kind": "answer-json-equals", "value": value}
    if name.endswith(("-any", "-all")) and isinstance(value, str):
        return {"value": split_at_commas(value, f"{place}.value")}
    if isinstance(value, list) and not name.endswith(("-any", "-all")):
        raise refuse(f"{place}.value", _("must be text"), _("for a list, use contains-any or contains-all"))
    return {"value": value}
