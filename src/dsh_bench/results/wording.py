"""Storing each English sentence of a record with its cause and values, so that it can be shown in any language."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from dsh_bench.i18n import Sentence, reworded
from dsh_bench.results.record import Record

_DEEPEST = 12


def _keep_sentence(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    return value if isinstance(value, Sentence) else validate(value)


Said = Annotated[str, WrapValidator(_keep_sentence)]
"""English text, which stays a `Sentence` if it is one."""


class WordedRecord(Record):
    sentences: ClassVar[tuple[str, ...]] = ()
    """The fields that hold a sentence, or a mapping to sentences."""

    wording: Any = Field(default=None, exclude_if=lambda wording: wording is None, repr=False)
    """The cause and values of each text that has values. It is set only in a file."""

    @model_validator(mode="after")
    def _read_wording(self) -> Self:
        if self.wording is not None:
            stored, self.wording = self.wording, None
            for name in self.sentences:
                setattr(self, name, _read(getattr(self, name), _item(stored, to_camel(name))))
        return self

    @model_serializer(mode="wrap")
    def _write_wording(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would take the place of the record's JSON schema.
        data = serialize(self)
        found = {to_camel(name): stored for name in self.sentences if (stored := _written(getattr(self, name)))}
        if wording := {key: stored for key, stored in found.items() if key in data}:
            data["wording"] = wording
        return data


def _written(value: object) -> dict[str, object] | None:
    """A sentence without values is its own cause."""
    if isinstance(value, dict):
        return {key: stored for key, item in value.items() if (stored := _written(item))}
    return _stored(value, is_last=True) if isinstance(value, Sentence) and value.values else None


def _stored(sentence: Sentence, *, is_last: bool) -> dict[str, object]:
    """The value that ends the text is left out: it is often long output, and the text has it."""
    values: dict[str, object] = {}
    for name, value in sentence.values.items():
        ends_text = is_last and sentence.cause.endswith(f"{{{name}}}") and sentence.cause.count(f"{{{name}}}") == 1
        if isinstance(value, Sentence):
            values[name] = _stored(value, is_last=ends_text)
        elif not ends_text:
            values[name] = value
    return {"cause": sentence.cause} | ({"values": values} if values else {})


def _read(value: object, stored: object) -> object:
    """The text decides. A cause that does not fit it is dropped, and each value is taken from it."""
    if isinstance(value, dict):
        return {key: _read(item, _item(stored, key)) for key, item in value.items()}
    return reworded(_sentence(stored, len(value), _DEEPEST), value) if isinstance(value, str) else value


def _sentence(stored: object, most_chars: int, depth: int) -> str:
    if not (depth and isinstance(cause := _item(stored, "cause"), str)):
        return stored if isinstance(stored, str) else ""
    names, given = Sentence.names_in(cause), _item(stored, "values")
    values = {name: _sentence(_item(given, name), most_chars, depth - 1) for name in set(names)}
    return Sentence.of(cause, values) if sum(len(values[name]) for name in names) <= most_chars else ""


def _item(stored: object, key: str) -> object:
    return stored.get(key) if isinstance(stored, dict) else None
