"""Defines `Reason`: why something happened, as a code with arguments."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, Self

from dsh_bench.i18n import FIELD, Message, fill, language
from dsh_bench.reason_codes import TEMPLATES

TEXT = "text"
"""The code of outside text, such as a judge's opinion, which is never translated."""
COMPOSED = "composed"
"""The code of a reason that carries its own template: several reasons joined, or an error's message."""


class Reason(Message):
    """A code from `reason_codes.py`, its arguments, and any output that goes with it.

    Logic reads only `code`, and views call `worded`. As a string it is the English wording, which is what JSON and the
    Python API give. Outside text, such as a path or a program's output, must be an argument or the `output`.
    """

    code: str
    output: str

    def __new__(cls, code: str, /, **args: object) -> Self:
        return cls.of(code, TEMPLATES[code], _in_english(args))

    @classmethod
    def of(cls, code: str, template: str, args: Mapping[str, str], output: str = "", text: str | None = None) -> Self:
        """Make a reason from all of its fields. By default its text is the English wording."""
        reason = str.__new__(cls, _lines(fill(template, args), output) if text is None else text)
        reason.code, reason.template, reason.args, reason.output = code, template, dict(args), output
        return reason

    @classmethod
    def text(cls, text: str) -> "Reason":
        """Make a reason of any text. A message that was translated goes back into English."""
        if isinstance(text, Reason):
            return text
        if isinstance(text, Message):
            return cls.of(COMPOSED, text.template, _in_english(text.args))
        return cls.plain(text)

    @classmethod
    def plain(cls, text: str) -> Self:
        return cls.of(TEXT, "", {}, text)

    def with_output(self, output: str) -> Self:
        """Add a program's output, which is shown on the lines below the reason."""
        return self.of(self.code, self.template, self.args, _lines(self.output, output))

    @property
    def pieces(self) -> list[str]:
        """Each text in it that is not the bench's own wording: the arguments, at any depth, and the output."""
        nested = (arg.pieces if isinstance(arg, Reason) else [arg] for arg in self.args.values())
        return list(filter(None, chain(*nested, [self.output])))

    @property
    def outside_text(self) -> str:
        """Its pieces, each on lines of its own."""
        return _lines(*self.pieces)

    def first_line(self) -> "Reason":
        """Return the reason without anything that follows its first line, in any language."""
        line, template = self.partition("\n")[0], self.template.partition("\n")[0]
        args = {
            name: arg.first_line() if isinstance(arg, Reason) else arg.partition("\n")[0]
            for name, arg in self.args.items()
            if name in FIELD.findall(template)
        }
        shortened = self.of(self.code, template, args)
        return shortened if shortened == line else self.text(line)

    def worded(self) -> str:
        if self.code == TEXT or language() == "en":
            return self[:]
        return _lines(super().worded(), self.output)

    def map_pieces(self, change: Callable[[str], str]) -> Self:
        return self.of(self.code, self.template, self._mapped_args(change), self.output and change(self.output))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return type(self).of, (self.code, self.template, self.args, self.output, self[:])

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, _handler: object) -> Any:
        """Make it a field that is English text in JSON, and that takes any text."""
        from pydantic_core import core_schema  # `bench --help` loads this module, and must not load pydantic.

        def validate(value: object, as_text: Callable[[object], str]) -> Reason:
            return value if isinstance(value, Reason) else cls.text(as_text(value))

        return core_schema.no_info_wrap_validator_function(validate, core_schema.str_schema())


def joined(separator: str, parts: Iterable[str]) -> Reason:
    """Join reasons and plain texts into one reason, without the empty ones."""
    kept = [Reason.text(part) if isinstance(part, Message) else part for part in parts if part]
    if len(kept) == 1:
        return Reason.text(kept[0])
    if not any(isinstance(part, Reason) for part in kept):
        return Reason.text(separator.join(kept))
    args = {str(place): part for place, part in enumerate(kept)}
    return Reason.of(COMPOSED, separator.join(f"{{{name}}}" for name in args), args)


class ReasonError(Exception):
    """The base of exceptions whose cause will be stored."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def _in_english(args: Mapping[str, object]) -> dict[str, str]:
    return {name: Reason.text(arg) if isinstance(arg, Message) else str(arg) for name, arg in args.items()}


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


NO_REASON = Reason.text("")
