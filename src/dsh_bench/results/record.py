"""Defines the base of every stored model, and how a reason is stored."""

from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    OnErrorOmit,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from dsh_bench import limits
from dsh_bench.i18n import FIELD
from dsh_bench.reason_codes import TEMPLATES
from dsh_bench.reasons import COMPOSED, TEXT, Reason

VERSION = 3
"""The format of scorecards, pins, journals, artifacts and confirmations."""


class Record(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class StoredReason(Record):
    """A reason as its code, from which it can be worded in any language."""

    code: str
    template: str = ""
    """Only where the code is `composed`."""
    args: dict[str, "str | StoredReason"] = Field(default_factory=dict)
    output: str = ""

    def read(self, text: str | None = None) -> Reason:
        """Rebuild the reason. Raises a `LookupError` for a code that a later release added, or for a damaged one."""
        template = {TEXT: "", COMPOSED: self.template}.get(self.code)
        template = TEMPLATES[self.code] if template is None else template
        args = {name: arg if isinstance(arg, str) else arg.read() for name, arg in self.args.items()}
        # A template can name an argument many times, at each level.
        if sum(len(args.get(name, "")) for name in FIELD.findall(template)) > limits.MB:
            raise LookupError(self.code)
        return Reason.of(self.code, template, args, self.output, text)


def stored_reason(reason: Reason) -> dict[str, Any]:
    """Return the JSON of a `StoredReason`, without its empty fields."""
    fields = {
        "code": reason.code,
        "template": reason.template if reason.code == COMPOSED else "",
        "args": {name: stored_reason(arg) if isinstance(arg, Reason) else arg for name, arg in reason.args.items()},
        "output": reason.output,
    }
    return {name: value for name, value in fields.items() if value}


class RecordWithReasons(Record):
    """A record that stores each reason twice: as English under its own key, and as a code under `codes`."""

    reason_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that hold a reason, or a mapping to reasons."""

    codes: dict[str, OnErrorOmit[StoredReason]] | None = Field(
        default=None, exclude_if=lambda codes: codes is None, repr=False
    )
    """The code of each reason in this record, by its key, such as `reason` or `altered.files`."""

    @model_validator(mode="after")
    def _read_codes(self) -> Self:
        codes, self.codes = self.codes or {}, None
        for name in self.reason_fields if codes else ():
            key, value = to_camel(name), getattr(self, name)
            if isinstance(value, dict):
                value.update({part: _with_code(text, codes, f"{key}.{part}") for part, text in value.items()})
            elif value:
                setattr(self, name, _with_code(value, codes, key))
        return self

    @model_serializer(mode="wrap")
    def _write_codes(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would take the place of the record's JSON schema.
        data = serialize(self)
        reasons: dict[str, Reason] = {}
        for name in self.reason_fields:
            if (value := getattr(self, name)) and (key := to_camel(name)) in data:
                is_mapping = isinstance(value, dict)
                reasons |= {f"{key}.{part}": each for part, each in value.items()} if is_mapping else {key: value}
        if codes := {key: stored_reason(each) for key, each in reasons.items() if each.code != TEXT}:
            data["codes"] = codes
        return data


def _with_code(text: Reason, codes: dict[str, StoredReason], key: str) -> Reason:
    """Give stored English its code. It stays plain text if the code is unknown, or holds what was edited out of it."""
    try:
        reason = codes[key].read(text)
    except LookupError:
        return text
    return reason if all(piece in text for piece in reason.pieces) else text
